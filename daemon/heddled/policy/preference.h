/* Which kind of device `auto` means. */
#pragma once

#include "proto/heddle.pb-c.h"

#include <stdbool.h>

/* Whether `a` is likely to be faster than `b`. A discrete GPU comes before an integrated one, which
 * often counts more compute units, since vendors mean different things by the word. Accelerators
 * and CPUs follow. Within a class, compute units times the clock decide. */
bool device_is_preferred(const Hd__Device *a, const Hd__Device *b);
