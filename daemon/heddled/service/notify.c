#include "daemon/heddled/service/notify.h"

#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/loop/loop.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>
#endif

static bool supervised;
static uint64_t watchdog_us;

void notify_init(void) {
#ifdef HAVE_SYSTEMD
  /* A daemon started on demand has its client's variables, and the client may be a service. */
  supervised = !config.on_demand && getenv("NOTIFY_SOCKET");
  if (supervised)
    sd_watchdog_enabled(false, &watchdog_us);
#endif
}

bool notify_supervised(void) {
  return supervised;
}

static __attribute__((format(printf, 1, 2))) void tell(const char *format, ...) {
  if (!supervised)
    return;
  va_list arguments;
  va_start(arguments, format);
  char *message = xvformat(format, arguments);
  va_end(arguments);
#ifdef HAVE_SYSTEMD
  sd_notify(false, message);
#endif
  free(message);
}

void notify_ready(void) {
  tell("READY=1");
}

void notify_reloading(void) {
  tell("RELOADING=1\nMONOTONIC_USEC=%" PRIu64, clock_now() / MICROSECOND);
}

void notify_stopping(uint64_t patience_ns) {
  tell("STOPPING=1\nEXTEND_TIMEOUT_USEC=%" PRIu64, patience_ns / MICROSECOND);
}

void notify_status(const char *status) {
  static char *last;
  if (last && strcmp(last, status) == 0)
    return;
  free(last);
  last = xstrdup(status);
  AUTO_FREE char *line = xstrdup(status);
  log_make_printable(line);
  tell("STATUS=%s", line);
}

void notify_advance(void) {
  static uint64_t feed_at;
  if (!watchdog_us || !loop_due(feed_at))
    return;
  tell("WATCHDOG=1");
  feed_at = loop_now + watchdog_us * MICROSECOND / 3;
  loop_wake_at(feed_at);
}
