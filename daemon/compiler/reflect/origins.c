/* Origins flow from operands to results, from arguments to parameters and from returns to calls,
 * until nothing changes. They only grow, so recursion needs no care. Memory is followed in one
 * case: a private variable that holds nothing but pointers and whose address goes nowhere. Any
 * other pointer that is loaded, or made from an integer, is unknown. */
#include "daemon/compiler/reflect/origins.h"

#include "daemon/compiler/ir/builtins.h"
#include "daemon/compiler/ir/ir.h"
#include "proto/base/alloc.h"

#include <stdlib.h>

struct facts {
  struct origin origin;
  struct origin contents; /* what a variable holds, or a function returns */
  bool holds_only_pointers;
  bool reached; /* of a function */
};

static const struct origin anywhere = {.unknown = true};

static struct origin either(struct origin a, struct origin b) {
  return (struct origin){a.arguments | b.arguments, a.offsets | b.offsets, a.unknown || b.unknown};
}

static struct facts *facts_of(struct origins *origins, LLVMValueRef value) {
  return table_at(&origins->values, value);
}

static void grow(struct origins *origins, struct origin *origin, struct origin more) {
  struct origin grown = either(*origin, more);
  origins->changed |= grown.arguments != origin->arguments || grown.offsets != origin->offsets ||
                      grown.unknown != origin->unknown;
  *origin = grown;
}

static struct origin origin_of_operands(const struct origins *origins, LLVMValueRef user,
                                        unsigned count) {
  struct origin origin = {0};
  for (unsigned i = 0; i < count; i++)
    origin = either(origin, origin_of(origins, LLVMGetOperand(user, i)));
  return origin;
}

struct origin origin_of(const struct origins *origins, LLVMValueRef value) {
  if (LLVMIsAConstantExpr(value))
    return LLVMGetConstOpcode(value) == LLVMIntToPtr
               ? anywhere
               : origin_of_operands(origins, value, ir_operand_count(value));
  const struct facts *facts = table_find(&origins->values, value);
  return facts ? facts->origin : (struct origin){0};
}

static bool keeps_only_pointers(LLVMValueRef address) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    bool harmless;
    if (LLVMIsAGetElementPtrInst(user))
      harmless = keeps_only_pointers(user);
    else if (LLVMIsAStoreInst(user))
      harmless = LLVMGetOperand(user, 0) != address && ir_is_pointer(LLVMGetOperand(user, 0));
    else
      harmless = LLVMIsALoadInst(user) ||
                 (LLVMIsAIntrinsicInst(user) && builtin_called(user)->lowering == LOWER_HINT);
    if (!harmless)
      return false;
  }
  return true;
}

/* NULL unless the address lies in a variable whose contents are followed. */
static struct origin *contents_at(struct origins *origins, LLVMValueRef address) {
  while (LLVMIsAGetElementPtrInst(address))
    address = LLVMGetOperand(address, 0);
  struct facts *facts = table_find(&origins->values, address);
  return facts && facts->holds_only_pointers ? &facts->contents : NULL;
}

static uint64_t offsets_added(LLVMTargetDataRef layout, LLVMValueRef gep) {
  LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
  uint64_t offsets = 0;
  for (unsigned i = 1; i < ir_operand_count(gep); i++) {
    LLVMValueRef index = LLVMGetOperand(gep, i);
    uint64_t times = LLVMIsAConstantInt(index) ? (uint64_t)LLVMConstIntGetSExtValue(index) : 1;
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      offsets |= LLVMOffsetOfElement(layout, type, (unsigned)times);
      type = LLVMStructGetTypeAtIndex(type, (unsigned)times);
    } else {
      type = i > 1 ? LLVMGetElementType(type) : type;
      offsets |= times * LLVMABISizeOfType(layout, type);
    }
  }
  return offsets;
}

static bool may_hold_pointer(LLVMValueRef value) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
  return ir_is_pointer(value) || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind;
}

static struct origin flow_through_load(struct origins *origins, LLVMValueRef load) {
  const struct origin *contents = contents_at(origins, LLVMGetOperand(load, 0));
  return contents ? *contents : (struct origin){.unknown = may_hold_pointer(load)};
}

static struct origin flow_through_call(struct origins *origins, LLVMValueRef call) {
  LLVMValueRef callee = ir_defined_callee(call);
  unsigned count = LLVMGetNumArgOperands(call);
  if (!callee) {
    /* An integer built-in such as min() passes addresses on; one that takes a pointer does not. */
    struct origin origin = {.unknown = may_hold_pointer(call)};
    for (unsigned i = 0; i < count; i++)
      if (!ir_is_pointer(LLVMGetOperand(call, i)))
        origin = either(origin, origin_of(origins, LLVMGetOperand(call, i)));
    return origin;
  }
  for (unsigned i = 0; i < count && i < LLVMCountParams(callee); i++)
    grow(origins, &facts_of(origins, LLVMGetParam(callee, i))->origin,
         origin_of(origins, LLVMGetOperand(call, i)));
  return facts_of(origins, callee)->contents;
}

/* Passes origins on to wherever the instruction puts them, and returns that of its result. */
static struct origin flow(struct origins *origins, LLVMValueRef function, LLVMValueRef at) {
  struct origin none = {0};
  struct origin operands = origin_of_operands(origins, at, ir_operand_count(at));
  switch (LLVMGetInstructionOpcode(at)) {
  case LLVMLoad:
    return flow_through_load(origins, at);
  case LLVMStore: {
    struct origin *contents = contents_at(origins, LLVMGetOperand(at, 1));
    if (contents)
      grow(origins, contents, origin_of(origins, LLVMGetOperand(at, 0)));
    return none;
  }
  case LLVMCall:
    return flow_through_call(origins, at);
  case LLVMRet:
    grow(origins, &facts_of(origins, function)->contents, operands);
    return none;
  case LLVMGetElementPtr:
    operands.offsets |= offsets_added(origins->layout, at);
    return operands;
  case LLVMIntToPtr:
    return either(operands, anywhere);
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMVAArg:
    return (struct origin){.unknown = may_hold_pointer(at)};
  case LLVMICmp:
    return none;
  default:
    return operands;
  }
}

static void reach(struct origins *origins, LLVMValueRef function) {
  struct facts *facts = facts_of(origins, function);
  if (facts->reached)
    return;
  facts->reached = true;
  origins->functions =
      xresize(origins->functions, origins->function_count + 1, sizeof(LLVMValueRef));
  origins->functions[origins->function_count++] = function;
}

static void find_functions_and_variables(struct origins *origins, LLVMValueRef kernel) {
  reach(origins, kernel);
  for (size_t i = 0; i < origins->function_count; i++)
    for (LLVMValueRef at = ir_first(origins->functions[i]); at; at = ir_next(at)) {
      if (ir_defined_callee(at))
        reach(origins, ir_defined_callee(at));
      else if (LLVMIsAAllocaInst(at))
        facts_of(origins, at)->holds_only_pointers = keeps_only_pointers(at);
    }
}

static void flow_through_function(struct origins *origins, LLVMValueRef function) {
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at)) {
    struct origin origin = flow(origins, function, at);
    if (origin.arguments || origin.offsets || origin.unknown)
      grow(origins, &facts_of(origins, at)->origin, origin);
  }
}

void origins_trace(struct origins *origins, LLVMValueRef kernel) {
  *origins = (struct origins){.layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel)),
                              .values.record_size = sizeof(struct facts)};
  find_functions_and_variables(origins, kernel);
  for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
    LLVMValueRef parameter = LLVMGetParam(kernel, i);
    if (ir_is_pointer(parameter) && ir_space(parameter) != SPACE_PRIVATE)
      facts_of(origins, parameter)->origin.arguments = origin_bit(i);
  }
  do {
    origins->changed = false;
    for (size_t i = 0; i < origins->function_count; i++)
      flow_through_function(origins, origins->functions[i]);
  } while (origins->changed);
}

void origins_free(struct origins *origins) {
  free(origins->functions);
  table_free(&origins->values);
}
