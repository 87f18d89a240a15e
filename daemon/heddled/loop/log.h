/* The daemon's log. Messages go to standard error as lines, or to systemd's journal with extra
 * fields if that is where standard error leads. They may hold users' text, so each is first made
 * into one printable line. Any thread may log. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <syslog.h>

/* What a message is about, for the journal's fields. */
struct log_subject {
  uid_t user;
  uint32_t device;
  pid_t worker;
};

/* `priority` is syslog's. `subject` may be NULL. */
void log_entry(int priority, const struct log_subject *subject, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define log_info(...) log_entry(LOG_INFO, NULL, __VA_ARGS__)
/* For something that went wrong, and that the daemon outlives. */
#define log_line(...) log_entry(LOG_WARNING, NULL, __VA_ARGS__)
#define log_error(...) log_entry(LOG_ERR, NULL, __VA_ARGS__)
#define log_fatal(...) (log_error(__VA_ARGS__), log_exit())
_Noreturn void log_exit(void);

/* Leaves one line of valid UTF-8: control characters become spaces, and stray bytes '?'. */
void log_make_printable(char *text);
