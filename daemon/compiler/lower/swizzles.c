#include "daemon/compiler/lower/swizzles.h"

#include "daemon/compiler/lower/points.h"

/* The lanes of the first or the second operand that a shuffle takes. */
static uint32_t shuffled_lanes(LLVMValueRef shuffle, unsigned operand) {
  unsigned width = lanes_of(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
  uint32_t lanes = 0;
  for (unsigned i = 0; i < LLVMGetNumMaskElements(shuffle); i++) {
    int source = LLVMGetMaskValue(shuffle, i);
    if (source >= 0 && (unsigned)source / width == operand)
      lanes |= 1U << (unsigned)source % width;
  }
  return lanes;
}

static uint32_t indexed_lane(LLVMValueRef vector, LLVMValueRef index) {
  return LLVMIsAConstantInt(index) ? 1U << LLVMConstIntGetZExtValue(index) % MAX_LANES
                                   : all_lanes(LLVMTypeOf(vector));
}

/* Whether only rearrangements and instruments' markers lie between the two. */
static bool is_just_before(LLVMValueRef load, LLVMValueRef store) {
  Hd__Point__Kind kind;
  LLVMValueRef at = LLVMGetNextInstruction(load);
  while (LLVMIsAShuffleVectorInst(at) || LLVMIsAInsertElementInst(at) ||
         (starts_with(ir_callee_name(at), MARKER_PREFIX) && !is_point(at, &kind)))
    at = LLVMGetNextInstruction(at);
  return at == store;
}

uint32_t lanes_written(LLVMValueRef store) {
  LLVMValueRef value = LLVMGetOperand(store, 0);
  uint32_t lanes = all_lanes(LLVMTypeOf(value));
  if (!LLVMIsAInsertElementInst(value) && !LLVMIsAShuffleVectorInst(value))
    return lanes;
  LLVMValueRef old = LLVMIsALoadInst(LLVMGetOperand(value, 0));
  if (!old || LLVMGetOperand(old, 0) != LLVMGetOperand(store, 1) ||
      LLVMTypeOf(old) != LLVMTypeOf(value) || !is_just_before(old, store))
    return lanes;
  if (LLVMIsAInsertElementInst(value))
    return indexed_lane(value, LLVMGetOperand(value, 2));
  for (unsigned i = 0; i < LLVMGetNumMaskElements(value); i++)
    if (LLVMGetMaskValue(value, i) == (int)i)
      lanes &= ~(1U << i);
  return lanes;
}

/* Whether all that `merge` does with the load is to put its other lanes back. */
static bool puts_back(LLVMValueRef merge, LLVMValueRef load) {
  LLVMUseRef use = LLVMGetFirstUse(merge);
  LLVMValueRef store = use && !LLVMGetNextUse(use) ? LLVMIsAStoreInst(LLVMGetUser(use)) : NULL;
  if (!store || LLVMGetOperand(merge, 0) != load ||
      lanes_written(store) == all_lanes(LLVMTypeOf(merge)))
    return false;
  return LLVMIsAInsertElementInst(merge) || !(shuffled_lanes(merge, 0) & lanes_written(store));
}

static uint32_t lanes_taken(LLVMValueRef user, LLVMValueRef load) {
  if (LLVMIsAExtractElementInst(user))
    return indexed_lane(load, LLVMGetOperand(user, 1));
  if ((LLVMIsAInsertElementInst(user) || LLVMIsAShuffleVectorInst(user)) && puts_back(user, load))
    return 0;
  if (!LLVMIsAShuffleVectorInst(user))
    return all_lanes(LLVMTypeOf(load));
  return (LLVMGetOperand(user, 0) == load ? shuffled_lanes(user, 0) : 0) |
         (LLVMGetOperand(user, 1) == load ? shuffled_lanes(user, 1) : 0);
}

uint32_t lanes_read(LLVMValueRef load) {
  if (lanes_of(LLVMTypeOf(load)) == 1)
    return 1;
  uint32_t lanes = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(load); use; use = LLVMGetNextUse(use))
    lanes |= lanes_taken(LLVMGetUser(use), load);
  return lanes;
}
