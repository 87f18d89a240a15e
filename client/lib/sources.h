/* Gathering a program's files. The daemon opens no path of a client's, so the library reads the
 * source and every header that it may include, and sends them. Nothing here needs the lock. */
#pragma once

#include "client/lib/connection.h"

/* All zeros is empty. */
struct sources {
  Hd__Source message;
  const char **paths_read; /* as they were opened */
  size_t paths_read_count;
  size_t bytes;
  bool has_bundled_header;
  struct arena arena;
};

/* Follows every #include that spells out a file, whether or not a condition leaves it out. */
heddle_status sources_gather(struct sources *sources, const heddle_build_options *options);

/* Adds the header behind an #include that only the preprocessor could work out. `*added` is false
 * if there is no such file, or if it has been sent already. */
heddle_status sources_add_missing(struct sources *sources, const Hd__MissingHeader *missing,
                                  bool *added);

/* The model's files, which it borrows, with `macros` (NAME=VALUE) in place of its options about
 * them. */
heddle_status sources_redefine(struct sources *sources, const struct sources *model,
                               const char *const *macros, size_t count);
