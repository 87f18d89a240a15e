/* Lets clang accept inline assembly that was written for the device.
 *
 * For SPIR, clang takes any letter as the constraint of an input. But an output must be able to lie
 * in a register, and the only letter that it knows for that is r. So clang's copy of the text gets
 * an r after any other, which ir/ptx.c drops again. The driver's copy stays as it is.
 *
 *   asm("mov.b64 %0, %1;" : "=l"(a) : "d"(b));      asm("mov.b64 %0, %1;" : "=lr"(a) : "d"(b)); */
#pragma once

#include "proto/base/arena.h"

const char *widen_constraints(struct arena *arena, const char *text);
