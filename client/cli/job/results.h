/* Delivers buffers to files (--out) and to stdout (--print), straight from their own pages.
 * Destinations are added while the options are parsed, checked before the launch, and written once
 * the job is done. A buffer is known only by its layout, so this serves any job's buffers and kept
 * ones alike. */
#pragma once

#include "data/data_file.h"
#include "data/picture.h"
#include "session.h"
#include "support/output_file.h"

struct result {
  char *name;
  heddle_buffer *buffer; /* the caller sets it before results_fetch() */
  bool printed;          /* else it goes to `file` */
  struct output_file file;
  enum data_format format;
  struct element element;
  struct array array;
  const heddle_format_info *pixels; /* of an image */
  struct picture picture;           /* for a PNG file */
};

struct results {
  enum output_format format; /* of stdout */
  struct result *items;
  size_t count;
};

/* These check the destination, and change nothing. */
bool results_add_file(struct results *results, const char *name, const char *file);
bool results_add_out_option(struct results *results, const char *name_and_file);
void results_add_print(struct results *results, const char *name);

/* Refuses a buffer that its file cannot hold, so that no job runs in vain. */
bool results_check(struct results *results);

/* Maps the buffers, until the session closes, and writes the files. */
bool results_fetch(struct results *results, const struct session *session);

/* Prints the fetched buffers; with --json, as the member "data" of `document`. */
void results_print(const struct results *results, const json_t *document);

void results_clear(struct results *results);
