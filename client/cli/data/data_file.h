/* The way into this folder: reads or writes a data file, choosing the format by its name.
 *
 * All formats share one model. An element (element.h) is the buffer's type as a flat list of
 * numbers. An array (array.h) is a shape and elements in memory. A reader is told the element,
 * works out the shape, asks a sink for that much memory, and converts the file's numbers into it.
 * None of this needs a daemon. */
#pragma once

#include <stdio.h>

#include "data/array.h"
#include "data/table_options.h"

enum data_format { DATA_UNNAMED, DATA_NPY, DATA_BIN, DATA_CSV, DATA_TSV, DATA_TXT, DATA_PNG };

struct data_file {
  const char *path; /* points into the name */
  enum data_format format;
  struct table_options table; /* for reading text */
};

/* The format comes from a prefix, as in "npy:/dev/stdin", or else from the extension. */
bool data_file_name(const char *name, struct data_file *file);

/* Pipes and devices have no extension, and carry CSV. Other files need to name a format. */
bool data_file_settle(struct data_file *file, bool is_stream);

/* Has `reader` read the file, and adds its name to any failure. The path "-" is stdin. */
typedef bool data_reader(FILE *stream, const struct data_file *file, void *context);
bool data_file_open(const char *name, const struct table_options *table, data_reader *reader,
                    void *context);

bool data_file_parse(FILE *stream, const struct data_file *file, const struct element *element,
                     const struct array_sink *sink);

/* Opens and parses. */
bool data_file_read(const char *name, const struct table_options *table,
                    const struct element *element, const struct array_sink *sink);

/* For any format but PNG, which needs a picture. A failed write shows in the stream's error flag.
 */
void data_file_write(FILE *stream, enum data_format format, const struct array *array);
