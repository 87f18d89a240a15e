/* Allocation that cannot fail, for the programs: the daemon, its helpers and the CLI. They limit
 * the size of whatever a client or a file asks for before they allocate it, so running out of
 * memory is not an error that they can usefully recover from, and it ends the process.
 *
 * libheddle and the OpenCL driver live in other people's processes, which they must not end. They
 * call malloc() and return an error, and use nothing in this header. */
#pragma once

#include "proto/base/array.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Ends the process. By default it prints a line and aborts, which leaves a core dump. */
_Noreturn void out_of_memory(void);

/* Gives out_of_memory() another way to end the process. Call it before starting any thread. */
void out_of_memory_set_handler(void (*handler)(void));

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

/* Allocates `count` items of `size` bytes, all zero. */
void *xalloc(size_t count, size_t size) __attribute__((returns_nonnull));

/* As reallocarray(): the items that it adds are not zeroed. */
void *xresize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for item number `count`, and zeroes it. The capacity is taken to be the next power of
 * two, so the array must start as NULL and be grown by this function alone. */
void *xgrow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* `AUTO(element_clear) struct element element = {0};` calls the function with the variable's
 * address at the end of the scope. */
#define AUTO(destructor) __attribute__((cleanup(destructor)))

/* `AUTO_FREE char *text = ...;` frees the text at the end of the scope. */
#define AUTO_FREE AUTO(free_indirect)
void free_indirect(void *pointer);
