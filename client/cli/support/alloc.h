/* Allocation for a short-lived command: input sizes are limited before they get here, so running
 * out of memory ends the process. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Passes the result of an allocating call through, unless it is NULL. */
void *must(void *memory) __attribute__((returns_nonnull));

/* Zeroed. */
void *xalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xresize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more item in an array that only this function has grown, and zeroes it. */
void *xgrow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xformat(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* `AUTO_FREE char *text = ...;` frees it at the end of the scope. */
void free_indirect(void *pointer);
#define AUTO_FREE __attribute__((cleanup(free_indirect)))

/* `AUTO(element_clear) struct element element = {0};` calls the function with its address. */
#define AUTO(destructor) __attribute__((cleanup(destructor)))
