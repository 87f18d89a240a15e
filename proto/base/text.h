/* Building and matching strings.
 *
 * Long text is built in a `struct bytes`, which has no terminator until text_finish() adds one:
 *
 *     struct bytes text = {0};
 *     text_format(&text, "%u thread%s", count, text_plural(count));
 *     const char *message = text_finish(&text, arena);
 *
 * The builders end the process when memory runs out (see alloc.h), so libheddle and the OpenCL
 * driver may use only the inline functions. */
#pragma once

#include "proto/base/arena.h"
#include "proto/base/array.h"
#include "proto/base/bytes.h"

#include <string.h>

void text_append(struct bytes *text, const char *data, size_t size);
void text_add(struct bytes *text, const char *string);
void text_format(struct bytes *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds the string as a C string literal, with its quotes and escapes. */
void text_add_quoted(struct bytes *text, const char *string);

/* Moves the text into the arena as a string, and leaves `text` empty. */
char *text_finish(struct bytes *text, struct arena *arena);

/* Copies `size` bytes into the arena, and terminates them. */
char *text_slice(struct arena *arena, const char *start, size_t size);

/* Adds an item to a short list that is kept as a string on the heap. An empty list is NULL, and its
 * first item gets no separator. */
void text_join(char **list, const char *separator, const char *item);

/* The ending of a noun: "" for 1, and otherwise "s". */
static inline const char *text_plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

static inline bool equal(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
static inline const char *text_after(const char *text, const char *prefix) {
  return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

/* Whether `tail` is the path's last components. A leading ./ or ../ in it does not count. */
bool path_ends_with(const char *path, const char *tail);

/* Whether `word` is among the space-separated `patterns`. A final '*' stands for any ending. */
bool matches(const char *word, const char *patterns);
