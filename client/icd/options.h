/* Lists of strings, and splitting a program's build options into one. */
#pragma once

#include "objects.h"

#include <argz.h>

/* NUL-terminated strings, end to end, for <argz.h>. */
struct strings {
  char *text;
  size_t bytes;
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_STRING(string, strings)                                                           \
  for (const char *string = NULL; (string = argz_next((strings).text, (strings).bytes, string));)
// NOLINTEND(bugprone-macro-parentheses)

cl_int strings_add(struct strings *strings, const char *string);
void strings_free(struct strings *strings);

/* An array of pointers to the strings, to be freed. NULL without memory. */
const char **strings_list(const struct strings *strings, size_t *count);

/* Splits options as a shell would, and makes one word of an option and its value, as in "-D NAME".
 * `text` may be NULL. */
cl_int options_split(const char *text, struct strings *words);
