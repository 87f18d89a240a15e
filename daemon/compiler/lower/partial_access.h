/* Makes the part of a wide access that is in bounds, after its guard has failed.
 *
 * A checked job goes on after an overrun, and a program that overruns with a vector or a struct
 * usually depends on the bytes that do lie within the object. These functions move those, one at a
 * time. The code is left out of a build that faults instead.
 *
 *   vload4(0, p), where p has 3 elements left      gives (p[0], p[1], p[2], 0) */
#pragma once

#include "daemon/compiler/lower/places.h"

/* `variable` names the result of the guarded load, which it completes. */
void partial_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                  const char *variable);
void partial_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                   const char *value);
void partial_copy(struct lowering *lowering, struct place target, struct place source,
                  uint64_t bytes);
