/* Compares a buffer that a candidate wrote with the reference's. It walks the elements by their
 * type, so that reals can be given a tolerance, padding is ignored, and the error can name the
 * place, as in "out[2].count is 11, not 10". */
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
