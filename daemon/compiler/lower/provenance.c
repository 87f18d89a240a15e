#include "daemon/compiler/lower/provenance.h"

#include "daemon/compiler/ir/ptx.h"

struct search {
  struct lowering *lowering;
  struct table seen;
  struct bytes pending;
  struct provenance found;
  unsigned roots;
};

static void follow(struct search *search, LLVMValueRef value) {
  if (table_find(&search->seen, value))
    return;
  table_at(&search->seen, value);
  must_succeed(bytes_append(&search->pending, &value, sizeof(LLVMValueRef)));
}

/* Follows all that is stored in a variable, or in any of its parts. */
static void follow_stores(struct search *search, LLVMValueRef address) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address)
      follow(search, LLVMGetOperand(user, 0));
    else if (LLVMIsAGetElementPtrInst(user))
      follow_stores(search, user);
  }
}

static void follow_load(struct search *search, LLVMValueRef load) {
  LLVMValueRef address = LLVMGetOperand(load, 0);
  while (LLVMIsAGetElementPtrInst(address))
    address = LLVMGetOperand(address, 0);
  if (LLVMIsAAllocaInst(address))
    follow_stores(search, address);
  else if (ir_is_pointer(load))
    search->roots += 2; /* it may point into anything */
}

static void follow_parameter(struct search *search, LLVMValueRef parameter) {
  LLVMValueRef function = LLVMGetParamParent(parameter);
  unsigned index = 0;
  while (LLVMGetParam(function, index) != parameter)
    index++;
  for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
    if (ir_defined_callee(LLVMGetUser(use)) == function)
      follow(search, LLVMGetOperand(LLVMGetUser(use), index));
}

static void follow_assembly(struct search *search, LLVMValueRef call) {
  struct ptx_statement statement = ptx_read(search->lowering->arena, call);
  bool only_computes = !ptx_may_give_address(&statement);
  search->found.may_be_real |= !only_computes;
  for (unsigned i = 0; i < statement.count; i++)
    only_computes &= !ptx_touches_memory(&statement.instructions[i]);
  for (unsigned i = 0; only_computes && i < LLVMGetNumArgOperands(call); i++)
    follow(search, LLVMGetOperand(call, i));
}

static void follow_call(struct search *search, LLVMValueRef call) {
  LLVMValueRef callee = ir_defined_callee(call);
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    follow_assembly(search, call);
  for (LLVMValueRef at = callee ? ir_first(callee) : NULL; at; at = ir_next(at))
    if (LLVMIsAReturnInst(at))
      follow(search, LLVMGetOperand(at, 0));
}

static void follow_operands(struct search *search, LLVMValueRef value) {
  switch (ir_opcode(value)) {
  case LLVMLoad:
    follow_load(search, value);
    break;
  case LLVMCall:
    follow_call(search, value);
    break;
  case LLVMSub: /* the distance between two pointers is no address */
    if (ir_opcode(LLVMGetOperand(value, 1)) != LLVMPtrToInt)
      follow(search, LLVMGetOperand(value, 0));
    break;
  case LLVMGetElementPtr:
    follow(search, LLVMGetOperand(value, 0));
    break;
  case LLVMAdd:
  case LLVMAnd:
  case LLVMOr:
  case LLVMXor:
  case LLVMTrunc:
  case LLVMZExt:
  case LLVMSExt:
  case LLVMPtrToInt:
  case LLVMIntToPtr:
  case LLVMBitCast:
  case LLVMAddrSpaceCast:
  case LLVMFreeze:
  case LLVMExtractValue:
  case LLVMSelect:
  case LLVMPHI:
    for (unsigned i = 0; i < ir_operand_count(value); i++)
      follow(search, LLVMGetOperand(value, i));
    break;
  default:
    break;
  }
}

static void visit(struct search *search, LLVMValueRef value) {
  if (ir_is_pointer(value))
    search->found.spaces |= SPACE_BIT(ir_space(value));
  if (LLVMIsAArgument(value) && LLVMGetParamParent(value) != search->lowering->kernel) {
    follow_parameter(search, value);
  } else if (LLVMIsAGlobalVariable(value) || LLVMIsAAllocaInst(value) ||
             (LLVMIsAArgument(value) && ir_is_pointer(value))) {
    search->found.root = value;
    search->roots++;
  } else {
    follow_operands(search, value);
  }
}

struct provenance provenance_of(struct lowering *lowering, LLVMValueRef value) {
  struct search search = {.lowering = lowering};
  follow(&search, value);
  while (bytes_length(&search.pending)) {
    memcpy(&value, bytes_front(&search.pending), sizeof(LLVMValueRef));
    bytes_consume(&search.pending, sizeof(LLVMValueRef));
    visit(&search, value);
  }
  bytes_free(&search.pending);
  table_free(&search.seen);
  if (search.roots != 1)
    search.found.root = NULL;
  return search.found;
}
