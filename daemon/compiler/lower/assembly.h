/* Writes NVIDIA's inline PTX out again. The assembly of any other device is refused.
 *
 * A statement stays as it was, within braces of its own, so that its labels and registers may be
 * repeated. Only what would mean something else in the lowered kernel is changed:
 *
 *  - A thread may stop, or run the checker's code, between two statements that share the carry
 *    flag. So the flag is a live value. A statement that needs it sets it from there first, and one
 *    that changes it saves it last.
 *  - %tid, %ntid, %ctaid and %nctaid would describe the runtime's grid, so they become operands.
 *  - A shuffle or a vote waits for each lane in its mask that has not exited. But a lowered thread
 *    that has completed or faulted does not exit. So the mask is cut down to the lanes that run.
 *  - A statement that is only `bar.sync` becomes a barrier, and one that is only `exit` completes.
 *  - Pointers become addresses: see assembly_memory.h.
 *
 *   asm("addc.u32 %0, %%tid.x, 0;"      asm("{ .reg .b32 heddle_t; add.cc.u32 heddle_t, %1, ...;"
 *       : "=r"(x));                         "{addc.u32 %0, %2, 0;} }"
 *                                           : "=r"(a1) : "r"(r9), "r"((uint)LOCAL_ID(0))); */
#pragma once

#include "daemon/compiler/ir/ptx.h"
#include "daemon/compiler/lower/lowering.h"

struct assembly {
  struct ptx_statement statement;
  struct live_value *carry;       /* NULL if no statement of the kernel needs another's */
  struct assembly_memory *memory; /* NULL if it has no use for addresses */
};

/* The two passes: one after inlining, and one when the other live values are known. */
void read_assembly(struct lowering *lowering);
void add_carry(struct lowering *lowering);

/* Returns what write_call() does. */
const char *write_assembly(struct lowering *lowering, LLVMValueRef call);
