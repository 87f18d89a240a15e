/* Counts, sizes and durations, as people type and read them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* Decimal digits alone. */
bool count_parse(const char *text, uint64_t *count);

/* Up to `limit` counts, with any one of `separators` between them. */
bool count_list_parse(const char *text, const char *separators, size_t limit, uint64_t *counts,
                      size_t *length);

/* "5s", "250ms", "1.5m", "2h"; a bare number is seconds. Above zero. */
bool duration_parse(const char *text, uint64_t *nanoseconds);

double seconds_from(uint64_t nanoseconds);

/* These return text to be freed: "1.5 GiB", "12.0 ms", "640x480". */
char *bytes_format(uint64_t bytes);
char *seconds_format(double seconds);
char *count_list_format(const uint64_t *counts, size_t length, const char *separator);
