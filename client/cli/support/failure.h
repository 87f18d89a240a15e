/* How the command fails. A function that fails records the reason and an exit status here, and
 * returns false. Its callers may add context or a hint on the way up, and main() prints the result:
 *
 *     return REFUSE("'%s' is not a number", text);
 *     ...
 *     return parse(text) || FAILED_IN("argument '%s'", name);
 *
 * That gives "error: argument 'n': 'x' is not a number", and exit status 2. REFUSE is for bad
 * input, and FAIL for anything else. There is one current failure, which only the main thread may
 * use. */
#pragma once

#include <stdbool.h>

enum exit_status {
  STATUS_OK = 0,
  STATUS_FAILED = 1,
  STATUS_BAD_INPUT = 2,
  STATUS_NO_DAEMON = 3,
  STATUS_CANNOT_RUN = 126, /* these two are for the program that exec runs */
  STATUS_NOT_FOUND = 127
};

void failure_set(enum exit_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* For a failure that the user has been told of: it has a status, and no message. */
void failure_set_reported(enum exit_status status);
void failure_prefix(const char *format, ...) __attribute__((format(printf, 1, 2)));
void failure_add_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline bool failed(void) {
  return false;
}

/* All of these are false, for `return REFUSE("...");`. */
#define REFUSE(...) (failure_set(STATUS_BAD_INPUT, __VA_ARGS__), failed())
#define FAIL(...) (failure_set(STATUS_FAILED, __VA_ARGS__), failed())
#define FAILED_IN(...) (failure_prefix(__VA_ARGS__), failed())
#define FAILED_WITH_HINT(...) (failure_add_line(__VA_ARGS__), failed())

enum exit_status failure_status(void);
const char *failure_message(void);

/* Writes the message to stderr. */
void failure_report(void);
void failure_clear(void);

/* Tells the user, on stderr, of something that is not a failure. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
