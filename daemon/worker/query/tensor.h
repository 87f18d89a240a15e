/* A tensor as one value: "1x2x3x4 at 5 [0, 1, 2, ...]". */
#pragma once

#include "daemon/worker/query/format.h"

/* Appends the shape, any offset and the first elements. Gives the name of the tensor's type, in
 * `arena`. If `data` is no tensor, or the thread cannot read it, it appends nothing and gives NULL.
 */
const char *print_tensor(const struct printer *printer, const Hd__Variable *data,
                         struct arena *arena);
