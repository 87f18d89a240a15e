/* The pass that lets a CPU run the lanes of a warp in lockstep, and the tests of what one lane can
 * see of another.
 *
 * A CPU runs one thread at a time. Lanes can tell only through memory that they share, so a lane
 * *yields* at a LOCKSTEP point before it touches such memory, and at each JOIN. The runtime then
 * runs all the lanes that are at the earliest point, each until it yields again. So each does a
 * statement's reads before any does its writes. Reads that follow each other need no point between.
 *
 *   part[i] += part[i + 1];      LOCKSTEP  a = part[i]; b = part[i + 1];
 *                                LOCKSTEP  part[i] = a + b;
 *
 * A point in a kept function is as early as it would be if all calls were inlined. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void mark_lockstep(struct lowering *lowering);

/* Writes the table from which the runtime works out how early a lane is. */
void write_lockstep_order(struct lowering *lowering);

/* The set of ACTIONs of an instruction on memory that other threads may use. */
uint32_t shared_actions(LLVMValueRef instruction);

/* Whether it may do more than compute, or use a variable by its name. */
bool has_effect(LLVMValueRef instruction);
