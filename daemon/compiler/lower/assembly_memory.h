/* Gives inline PTX real addresses in place of the lowering's pointers, and checks its accesses.
 *
 * A load, a store or an atomic is checked like any other if its operands *show* it: it has no
 * predicate, and its address is an input plus a constant. It then gets the checked address.
 *
 *   asm("ld.global.u32 %0, [%1+4];" : "=r"(x) : "l"(p));       checks 4 bytes at p + 4
 *   asm("@q ld.global.u32 %0, [%1];" ...);                     is not checked
 *
 * A statement with any other access, or with cvta, gets a real address for each input that was made
 * from a pointer. The map's note lists the lines whose accesses are not checked. A prefetch is
 * dropped, as OpenCL's own is, since it may harmlessly lie out of bounds. */
#pragma once

#include "daemon/compiler/ir/ptx.h"
#include "daemon/compiler/lower/lowering.h"

/* For the statement in hand. It is NULL if that has no use for addresses, and the functions below
 * then do nothing. */
struct assembly_memory *assembly_memory_read(struct lowering *lowering,
                                             const struct ptx_statement *statement);

/* These emit the checks around the statement. The first returns the condition on which it may run,
 * or NULL if it always may. */
const char *assembly_memory_before(struct lowering *lowering, struct assembly_memory *memory);
void assembly_memory_after(struct lowering *lowering, const struct assembly_memory *memory);

/* The generic address for an instruction whose access is checked, and otherwise NULL. */
const char *assembly_memory_address(struct lowering *lowering, const struct assembly_memory *memory,
                                    unsigned instruction);

/* The text for an input's value. */
const char *assembly_memory_input(struct lowering *lowering, const struct assembly_memory *memory,
                                  const struct ptx_operand *operand);
