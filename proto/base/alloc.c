#include "proto/base/alloc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void) {
  fputs("out of memory\n", stderr);
  abort();
}

void *xalloc(size_t count, size_t size) {
  return must(calloc(count ? count : 1, size ? size : 1));
}

void *xresize(void *memory, size_t count, size_t size) {
  return must(reallocarray(memory, count ? count : 1, size));
}

char *xstrdup(const char *text) {
  return must(strdup(text));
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
