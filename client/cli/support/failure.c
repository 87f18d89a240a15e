#include "support/failure.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "support/escape.h"

static enum exit_status current_status;
static char *current_message;

static void replace_message(char *message) {
  free(current_message);
  current_message = message;
}

void failure_set(enum exit_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  replace_message(xvformat(format, arguments));
  va_end(arguments);
  current_status = status;
}

void failure_set_reported(enum exit_status status) {
  replace_message(NULL);
  current_status = status;
}

void failure_prefix(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *context = xvformat(format, arguments);
  va_end(arguments);
  replace_message(xformat("%s: %s", context, failure_message()));
}

void failure_add_line(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *line = xvformat(format, arguments);
  va_end(arguments);
  replace_message(xformat("%s\n%s", failure_message(), line));
}

enum exit_status failure_status(void) {
  return current_status;
}

const char *failure_message(void) {
  return current_message ? current_message : "";
}

/* Later lines are indented to stand under the first one's text. */
static void report(const char *label, const char *message) {
  for (const char *line = message; line;) {
    const char *end = strchrnul(line, '\n');
    AUTO_FREE char *shown = text_escape(line, (size_t)(end - line), TEXT_BLOCK);
    fprintf(stderr, "%-*s%s\n", (int)strlen(label), line == message ? label : "", shown);
    line = *end ? end + 1 : NULL;
  }
}

void failure_report(void) {
  if (current_message)
    report("error: ", current_message);
}

void failure_clear(void) {
  replace_message(NULL);
  current_status = STATUS_OK;
}

void note(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  AUTO_FREE char *message = xvformat(format, arguments);
  va_end(arguments);
  report("note: ", message);
}
