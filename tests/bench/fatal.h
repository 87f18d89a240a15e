/* A figure from a run that went wrong is worthless, so every failure ends the benchmark. */
#pragma once

enum { EXIT_MISSED = 1, EXIT_BROKEN = 2 };

_Noreturn void fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));
