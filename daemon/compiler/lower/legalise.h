/* The pass that rewrites a few rare instructions as ones that the later passes know.
 *
 * An atomic instruction becomes a call, as OpenCL's atomics are, so no pass needs a second case for
 * it. And an integer that fills no type of OpenCL C, such as the 3 bytes that hold some bit-fields,
 * is loaded and stored a byte at a time.
 *
 *   atomicrmw add ptr %p, i32 1 seq_cst      call i32 @__atomic_fetch_add_n(ptr %p, i32 1) */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void legalise(struct lowering *lowering);
