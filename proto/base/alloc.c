#include "proto/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*exhaustion_handler)(void);

void out_of_memory_set_handler(void (*handler)(void)) {
  exhaustion_handler = handler;
}

void out_of_memory(void) {
  if (exhaustion_handler)
    exhaustion_handler();
  fputs("out of memory\n", stderr);
  abort();
}

void *xalloc(size_t count, size_t size) {
  return must(calloc(count ? count : 1, size ? size : 1));
}

void *xresize(void *memory, size_t count, size_t size) {
  return must(reallocarray(memory, count ? count : 1, size));
}

void *xgrow(void *items, size_t count, size_t size) {
  if ((count & (count - 1)) == 0)
    items = xresize(items, 2 * count, size);
  memset((char *)items + count * size, 0, size);
  return items;
}

char *xstrdup(const char *text) {
  return must(strdup(text));
}

char *xstrndup(const char *text, size_t length) {
  return must(strndup(text, length));
}

char *xvformat(const char *format, va_list arguments) {
  char *text;
  must_succeed(vasprintf(&text, format, arguments) >= 0);
  return text;
}

char *xformat(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = xvformat(format, arguments);
  va_end(arguments);
  return text;
}

void free_indirect(void *pointer) {
  free(*(void **)pointer);
}
