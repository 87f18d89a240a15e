/* Counts, sizes and durations, as people type and read them. The parsers record why they refuse a
 * text (failure.h), and the formatters choose a unit that suits the amount. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/base/clock.h"

/* Decimal digits alone. */
bool count_parse(const char *text, uint64_t *count);

/* Up to `limit` counts, with any one of `separators` between them. */
bool count_list_parse(const char *text, const char *separators, size_t limit, uint64_t *counts,
                      size_t *length);

/* A duration (see proto/base/duration.h) in which a bare number is seconds. It is below 2^63 ns, so
 * that adding it to the present time cannot overflow. */
bool time_limit_parse(const char *text, uint64_t *nanoseconds);

double seconds_from(uint64_t nanoseconds);

/* These return text to be freed: "1.5 GiB", "12.0 ms", "640x480". */
char *bytes_format(uint64_t bytes);
char *seconds_format(double seconds);
char *count_list_format(const uint64_t *counts, size_t length, const char *separator);

/* The lanes of a warp. */
bool vector_width_parse(const char *text, uint64_t *width);
