/* Allocation for the daemon and its helpers. What clients control is limited before it gets here,
 * so running out of memory ends the process. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

_Noreturn void out_of_memory(void);

/* Passes the result of an allocating call through, unless it is NULL. */
static inline __attribute__((returns_nonnull)) void *must(void *memory) {
  if (!memory)
    out_of_memory();
  return memory;
}

static inline void must_succeed(bool allocated) {
  if (!allocated)
    out_of_memory();
}

/* Zeroed. */
void *xalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xresize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* `AUTO_FREE char *text = ...;` frees it at the end of the scope. */
void free_indirect(void *pointer);
#define AUTO_FREE __attribute__((cleanup(free_indirect)))
