/* Gathers a program's files. The daemon opens no path of a client's, so the library reads each
 * source and every header that it may include, and sends them all.
 *
 * A program has one or more parts. A part is a translation unit: one source with its own headers
 * and options, which is compiled alone and then linked with the others. Nothing here needs the
 * lock. */
#pragma once

#include "client/lib/link/connection.h"

#include <sys/types.h>

/* Which file on disk a text was read from. Zeros if it was not. */
struct file_identity {
  dev_t device;
  ino_t inode;
};

/* One source of a program, with its headers and options. */
struct part {
  Hd__Part message;
  struct file_identity *identities; /* of the message's files */
  const char *header_directory;     /* or NULL */
  bool self_contained;
  bool has_bundled_header;
};

/* All zeros is empty. */
struct sources {
  struct part *parts;
  size_t part_count;
  char **link_options;
  size_t link_option_count;
  bool compile_only;
  bool instrumented;
  const char **paths_read; /* as they were opened */
  size_t paths_read_count;
  size_t bytes;
  struct arena arena;
};

/* Follows every #include that spells out a file, whether or not a condition leaves it out. */
heddle_status sources_gather(struct sources *sources, const heddle_build_options *options);

/* Adds the header behind an #include that only the preprocessor could work out. `*added` is false
 * if there is no such file, or if it has been sent already. */
heddle_status sources_add_missing(struct sources *sources, const Hd__MissingHeader *missing,
                                  bool *added);

/* The model's files, which it borrows, with `macros` (NAME=VALUE) in place of its first part's
 * options about them. */
heddle_status sources_redefine(struct sources *sources, const struct sources *model,
                               const char *const *macros, size_t count);

bool sources_allow_non_uniform_groups(const struct sources *sources);

/* These point into the sources, and hold until a header is added. */
heddle_status sources_message(struct sources *sources, Hd__Source *message);
heddle_status sources_snapshot(struct sources *sources, const heddle_build_options **snapshot);
