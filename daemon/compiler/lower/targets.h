/* The pass that works out each pointer's *target*: the object that it points into.
 *
 * An access with one target is checked against that object alone, which is quick. Any other has to
 * look its object up at run time. The analysis ignores the order of statements, so it holds
 * wherever a thread resumes. A pointer that is loaded from memory, or made from an integer, may
 * point anywhere.
 *
 *   global int *p = a + 4;          the object of a
 *   global int *q = odd ? a : b;    ANY_OBJECT
 *   global int *r = NULL;           0 */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void find_targets(struct lowering *lowering);

/* The object that a pointer points into, or 0 or ANY_OBJECT. */
uint32_t target_of(struct lowering *lowering, LLVMValueRef pointer);

/* Whether a value is a constant offset from the start of an object. This needs only find_objects().
 */
bool known_address(struct lowering *lowering, LLVMValueRef value, uint32_t *object,
                   uint64_t *offset);

/* Walks a getelementptr. Returns the bytes that its constant indices add up to, which may be
 * POINTER_FAR, and calls `varies` for each of the other indices. */
typedef void varying_index(struct lowering *lowering, void *context, LLVMValueRef index,
                           uint64_t stride);
uint64_t walk_indices(struct lowering *lowering, LLVMValueRef gep, varying_index *varies,
                      void *context);
