/* A program's "binary": the text, options and headers of each of its parts, which is all that it
 * takes to build it again. A driver's own binary is native code, which the daemon takes from no
 * client.
 *
 * It is a row of NUL-terminated strings. Version 2 has:
 *
 *   "heddle-program-2"; "TYPE PARTS LINK_OPTIONS"; the link options; and then for each part
 *   "SELF_CONTAINED OPTIONS HEADERS"; its options; each header's path and text; its source.
 *
 * Version 1 has one part, and of its headers only those that were given to clCompileProgram:
 *
 *   "heddle-program-1"; "TYPE OPTIONS HEADER_STRINGS"; the options; the headers; the source. */
#pragma once

#include "options.h"

/* A binary that has been read. It points into the bytes. */
struct binary {
  cl_program_binary_type type;
  heddle_build_options *parts; /* each with its `source`, `options` and `headers` */
  size_t part_count;
  const char *const *link_options;
  size_t link_option_count;

  const char **strings;
  heddle_header *headers;
};

/* Writes the source, and the parts that are linked with it, into the empty `bytes`. */
cl_int binary_write(const heddle_build_options *program, cl_program_binary_type type,
                    struct strings *bytes);

/* Free `*binary` whether or not this succeeds. */
cl_int binary_read(const struct strings *bytes, struct binary *binary);
void binary_free(struct binary *binary);
