/* Building and matching strings. */
#pragma once

#include "proto/base/arena.h"
#include "proto/base/bytes.h"

#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

void text_append(struct bytes *text, const char *data, size_t size);
void text_add(struct bytes *text, const char *string);
void text_format(struct bytes *text, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As a C string literal. */
void text_add_quoted(struct bytes *text, const char *string);

/* Moves the text into the arena as a string, and leaves `text` empty. */
char *text_finish(struct bytes *text, struct arena *arena);

char *text_slice(struct arena *arena, const char *start, size_t size);

static inline bool equal(const char *a, const char *b) {
  return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether `tail` is the path's last components. A leading ./ or ../ in it does not count. */
bool path_ends_with(const char *path, const char *tail);

/* Whether `word` is among the space-separated `patterns`. A final '*' stands for any ending. */
bool matches(const char *word, const char *patterns);
