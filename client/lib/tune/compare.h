/* Comparing a buffer's contents with the reference's, as values of their type. */
#pragma once

#include <heddle.h>

struct tolerance {
  double relative;
  double absolute;
};

/* Integers must be equal, floats within the tolerance, and NaN equals NaN; padding is passed over.
 * HEDDLE_INVALID says where they first differ, calling the buffer `name`. */
heddle_status contents_compare(const char *name, const heddle_type *type, const void *actual,
                               const void *expected, uint64_t bytes, struct tolerance tolerance);
