#include "proto/base/text.h"

#include "proto/base/alloc.h"

#include <ctype.h>

void text_append(struct bytes *text, const char *data, size_t size) {
  must_succeed(bytes_append(text, data, size));
}

void text_add(struct bytes *text, const char *string) {
  text_append(text, string, strlen(string));
}

void text_format(struct bytes *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *formatted = xvformat(format, arguments);
  va_end(arguments);
  text_add(text, formatted);
}

/* A '?' is escaped because it could start a trigraph. */
void text_add_quoted(struct bytes *text, const char *string) {
  text_add(text, "\"");
  for (; *string; string++) {
    unsigned char byte = (unsigned char)*string;
    if (isprint(byte) && !strchr("\"\\?", byte))
      text_append(text, string, 1);
    else
      text_format(text, "\\%03o", byte);
  }
  text_add(text, "\"");
}

char *text_finish(struct bytes *text, struct arena *arena) {
  char *string = text_slice(arena, (const char *)bytes_front(text), bytes_length(text));
  bytes_free(text);
  return string;
}

char *text_slice(struct arena *arena, const char *start, size_t size) {
  char *string = must(arena_alloc(arena, size + 1));
  if (start)
    memcpy(string, start, size);
  return string;
}

void text_join(char **list, const char *separator, const char *item) {
  AUTO_FREE char *before = *list;
  *list = before ? xformat("%s%s%s", before, separator, item) : xstrdup(item);
}

bool path_ends_with(const char *path, const char *tail) {
  while (starts_with(tail, "./") || starts_with(tail, "../"))
    tail = strchr(tail, '/') + 1;
  size_t length = strlen(path), tail_length = strlen(tail);
  if (!tail_length || tail_length > length)
    return false;
  const char *start = path + length - tail_length;
  return equal(start, tail) && (start == path || start[-1] == '/');
}

bool matches(const char *word, const char *patterns) {
  while (*patterns) {
    size_t length = strcspn(patterns, " *");
    if (strncmp(word, patterns, length) == 0 && (patterns[length] == '*' || !word[length]))
      return true;
    patterns += length;
    patterns += strspn(patterns, " *");
  }
  return false;
}
