/* Keeps each thread's *call path*: one number for the chain of kept functions that it is in, which
 * a hit records, and from which the worker rebuilds the finding's stack.
 *
 * The paths that begin in a function are numbered from 0, which is the function itself. Those
 * through its first call come next, then those through its second, and so on. So each call adds a
 * constant, and takes it off again afterwards.
 *
 *   f();      CALL_PATH += 1;  f();  CALL_PATH -= 1;      f() makes one call, so it has two paths
 *   g();      CALL_PATH += 3;  g();  CALL_PATH -= 3; */
#include "daemon/compiler/lower/check/checker.h"

/* How many paths go on from a function through the calls that have been written. Callees are
 * written first, so theirs are complete. */
static uint32_t *longer_paths(struct lowering *lowering, LLVMValueRef function) {
  return table_at(&checker_of(lowering)->call_paths, function);
}

void call_paths_begin(struct lowering *lowering) {
  if (lowering->function_count > 1)
    emit(lowering, "CALL_PATH = 0;");
}

void call_paths_call(struct lowering *lowering, LLVMValueRef instruction) {
  if (ir_defined_callee(instruction))
    emit(lowering, "CALL_PATH += %uU;", 1 + *longer_paths(lowering, lowering->function->value));
}

void call_paths_return(struct lowering *lowering, LLVMValueRef instruction) {
  LLVMValueRef call = LLVMGetPreviousInstruction(instruction);
  if (!call || !ir_defined_callee(call))
    return;
  uint32_t added = 1 + *longer_paths(lowering, ir_defined_callee(call));
  uint32_t *paths = longer_paths(lowering, lowering->function->value);
  emit(lowering, "CALL_PATH -= %uU;", 1 + *paths);
  *paths += added;
}
