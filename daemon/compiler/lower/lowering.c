#include "daemon/compiler/lower/lowering.h"

#include "daemon/compiler/ir/mangling.h"

void refuse(struct lowering *lowering, const char *what, ...) {
  if (lowering->refusal)
    return;
  va_list arguments;
  va_start(arguments, what);
  AUTO_FREE char *cause = xvformat(what, arguments);
  va_end(arguments);
  LLVMValueRef place =
      lowering->at && LLVMGetDebugLocLine(lowering->at) ? lowering->at : lowering->kernel;
  unsigned length = 0;
  const char *file = LLVMGetDebugLocFilename(place, &length);
  lowering->refusal =
      format(lowering, "%.*s:%u: error: %s", (int)length, file, LLVMGetDebugLocLine(place), cause);
}

const char *let(struct lowering *lowering, const char *type, const char *value) {
  const char *name = format(lowering, "a%u", ++lowering->names);
  emit(lowering, "%s %s = %s;", type, name, value);
  return name;
}

LLVMValueRef next_instruction(struct lowering *lowering, LLVMValueRef instruction) {
  LLVMValueRef next = ir_next(instruction);
  if (next)
    return next;
  uint32_t index = function_of(lowering, instruction)->index + 1;
  return index < lowering->function_count ? ir_first(lowering->functions[index]->value) : NULL;
}

void *array_grow(struct arena *arena, void *items, size_t count, size_t size) {
  if (count & (count - 1))
    return items;
  void *larger = must(arena_array(arena, count ? 2 * count : 1, size));
  return count ? memcpy(larger, items, count * size) : larger;
}

const char *plain_name(struct lowering *lowering, const char *symbol) {
  const char *intrinsic = text_after(symbol, "llvm.");
  if (intrinsic)
    return text_slice(lowering->arena, intrinsic, strcspn(intrinsic, "."));
  AUTO_FREE char *name = demangle_name(symbol);
  return must(arena_string(lowering->arena, name));
}
