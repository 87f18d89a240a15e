/* The daemon's log: lines on standard error. */
#pragma once

/* Control characters are replaced, since messages may hold users' text. */
void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define log_fatal(...) (log_line(__VA_ARGS__), log_exit())
_Noreturn void log_exit(void);
