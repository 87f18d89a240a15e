/* A program's text, options and headers: reading options, linking, and the "binary" that holds
 * them. A driver's own binary is native code, which the daemon takes from no client. */
#pragma once

#include "objects.h"

#include <argz.h>

/* NUL-terminated strings, end to end, for <argz.h>. */
struct strings {
  char *text;
  size_t bytes;
};

/* All that it takes to build a program again, and so what its "binary" holds. */
struct unit {
  char *source;
  struct strings options;
  struct strings headers; /* a name, then its text */
  cl_program_binary_type type;
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_STRING(string, strings)                                                           \
  for (const char *string = NULL; (string = argz_next((strings).text, (strings).bytes, string));)
// NOLINTEND(bugprone-macro-parentheses)

cl_int strings_add(struct strings *strings, const char *string);
void strings_free(struct strings *strings);

void unit_free(struct unit *unit);

/* Splits options as a shell would, and joins "-D NAME" into one word. `text` may be NULL. */
cl_int options_split(const char *text, struct strings *words);

/* Adds `part` to the end of `whole`, with its macros in force for its own text only. */
cl_int unit_append(struct unit *whole, const struct unit *part);

/* The caller frees `binary`. Format version 1. */
cl_int unit_pack(const struct unit *unit, struct strings *binary);
cl_int unit_unpack(const unsigned char *binary, size_t bytes, struct unit *unit);
