/* The pass that turns clang's temporaries into plain values, and drops the calls that are only
 * hints. Unoptimised IR keeps everything in memory. The user's variables stay there, where the
 * debugger can find and change them. With warps, it adds a temporary to each copy of a struct
 * within shared memory. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void promote_temporaries(struct lowering *lowering);
