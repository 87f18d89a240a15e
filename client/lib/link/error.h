/* How the library fails. A function that can fail returns a heddle_status, having left a message
 * for heddle_error() in storage of the calling thread's own:
 *
 *     return fail(HEDDLE_INVALID, "device %u is listed twice", id);
 *
 * Its callers pass the status up with TRY. The library never prints, and never ends the process,
 * not even when memory runs out. Nothing here needs the connection's lock. */
#pragma once

#include <heddle.h>

void error_set(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Sets the message and yields the status. The old message may be among the arguments. */
#define fail(status, ...) (error_set(__VA_ARGS__), (heddle_status)(status))
#define fail_no_memory() fail(HEDDLE_NO_MEMORY, "out of memory")

/* Returns from the calling function unless the expression gives HEDDLE_OK. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    heddle_status tried = (expression);                                                            \
    if (tried != HEDDLE_OK)                                                                        \
      return tried;                                                                                \
  } while (0)

#define REQUIRE(pointer)                                                                           \
  do {                                                                                             \
    if (!(pointer))                                                                                \
      return fail(HEDDLE_INVALID, "%s: `%s` is NULL", __func__, #pointer);                         \
  } while (0)

/* Copies the caller's option struct, which may be NULL, older and shorter, or newer and longer.
 * A newer one is refused if it sets fields that this version does not know. */
heddle_status options_read(void *known, size_t known_size, const void *given, const char *type);
#define OPTIONS_READ(type, known, given) options_read(known, sizeof(type), given, #type)
