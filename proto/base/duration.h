/* Durations as people type them, on the command line and in the daemon's configuration.
 *
 * A duration is a number, as strtod() reads it, then any spaces, then a unit in either case: ns,
 * us, ms, s, m or min, h, or d. "250ms", "1.5m" and "7 D" are durations. */
#pragma once

#include "proto/base/clock.h"

#include <stdbool.h>

/* For `bare_unit`, to refuse a number that has no unit. */
#define DURATION_NEEDS_UNIT UINT64_C(0)

/* Rounds to the nearest nanosecond. Returns false, and leaves `*nanoseconds` alone, unless the text
 * is a duration from 1 to UINT64_MAX nanoseconds. A number with no unit counts `bare_unit`s. */
bool duration_parse(const char *text, uint64_t bare_unit, uint64_t *nanoseconds);
