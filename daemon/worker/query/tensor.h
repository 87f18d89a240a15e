/* Joins a tensor's two parameters, its data and its shape, into one value.
 *
 * A tensor in a buffer becomes an array of all its elements, which shows as
 * "1x2x3x4 at 5 [0, 1, 2, ...]". One in an image cannot be read, so it is opaque and shows only its
 * shape. */
#pragma once

#include "daemon/worker/query/value.h"

/* False if `data` is no tensor, or the batch's first thread cannot read it. The value's type and
 * shape live in `arena`. */
bool value_of_tensor(const struct batch *thread, const Hd__Variable *data, struct arena *arena,
                     struct value *tensor);
