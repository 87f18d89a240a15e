#include "client/lib/link/error.h"

#include "proto/heddle.pb-c.h"

#include <assert.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define STATUSES(X)                                                                                \
  X(OK, "ok")                                                                                      \
  X(INVALID, "invalid")                                                                            \
  X(NOT_FOUND, "not-found")                                                                        \
  X(NO_DAEMON, "no-daemon")                                                                        \
  X(DISCONNECTED, "disconnected")                                                                  \
  X(BUILD_FAILED, "build-failed")                                                                  \
  X(DEVICE_FAILED, "device-failed")                                                                \
  X(TIMED_OUT, "timed-out")                                                                        \
  X(CANCELLED, "cancelled")                                                                        \
  X(DAMAGED, "damaged")                                                                            \
  X(DEPENDENCY_FAILED, "dependency-failed")                                                        \
  X(LIMIT, "limit")                                                                                \
  X(NO_MEMORY, "no-memory")                                                                        \
  X(UNSUPPORTED, "unsupported")                                                                    \
  X(FORKED, "forked")                                                                              \
  X(DENIED, "denied")                                                                              \
  X(SYSTEM, "system")                                                                              \
  X(PENDING, "pending")

#define SAME_ON_THE_WIRE(name, text) static_assert((int)HEDDLE_##name == HD__STATUS__##name, text);
STATUSES(SAME_ON_THE_WIRE)

enum { MAX_OPTIONS_SIZE = 4096 };

static pthread_once_t message_once = PTHREAD_ONCE_INIT;
static pthread_key_t message_key;

static void create_message_key(void) {
  pthread_key_create(&message_key, free);
}

const char *heddle_error(void) {
  pthread_once(&message_once, create_message_key);
  const char *message = pthread_getspecific(message_key);
  return message ? message : "";
}

void error_set(const char *format, ...) {
  char *message;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&message, format, arguments);
  va_end(arguments);
  while (length > 0 && message[length - 1] == '\n')
    message[--length] = '\0';

  pthread_once(&message_once, create_message_key);
  free(pthread_getspecific(message_key));
  pthread_setspecific(message_key, length < 0 ? NULL : message);
}

const char *heddle_status_name(heddle_status status) {
#define NAME(name, text) [HEDDLE_##name] = (text),
  static const char *const names[] = {STATUSES(NAME)};
  return (size_t)status < sizeof names / sizeof *names ? names[status] : "unknown";
}

const char *heddle_version(void) {
  return HEDDLE_VERSION;
}

heddle_status options_read(void *known, size_t known_size, const void *given, const char *type) {
  memset(known, 0, known_size);
  if (!given)
    return HEDDLE_OK;
  size_t size = *(const size_t *)given;
  if (size < sizeof size || size > MAX_OPTIONS_SIZE)
    return fail(HEDDLE_INVALID, "%s.size is %zu: initialise the struct with HEDDLE_OPTIONS", type,
                size);
  for (size_t i = known_size; i < size; i++)
    if (((const char *)given)[i])
      return fail(HEDDLE_UNSUPPORTED, "%s sets a field that libheddle %s does not know", type,
                  HEDDLE_VERSION);
  memcpy(known, given, MIN(size, known_size));
  return HEDDLE_OK;
}
