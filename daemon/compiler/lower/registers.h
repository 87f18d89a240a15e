/* Reads and writes live values, and has the pass that writes the code to move registers to and from
 * the frame.
 *
 * The text serves every build, so an access to a register names both of its places, and the
 * worker's macros choose one.
 *
 *   i           IF_REGISTERS(r4, PRIVATE(uint, 12UL))
 *   restore     r4 = PRIVATE(uint, 12UL);
 *   save        PRIVATE(uint, 12UL) = r4;
 *
 * A parameter that is never assigned to takes no register. The quick build, whose threads nobody
 * has been able to change, reads the argument itself, and fills the frame only when it parks a
 * group. */
#pragma once

#include "daemon/compiler/lower/live_values.h"

void write_registers(struct lowering *lowering);

/* `type` is the live value's own, or the four lanes that stand for its three. */
const char *live_load(struct lowering *lowering, const struct live_value *live, LLVMTypeRef type);
void live_store(struct lowering *lowering, const struct live_value *live, LLVMTypeRef type,
                const char *value);
