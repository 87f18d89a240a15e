/* Calls to built-ins. Those that take only values are passed on to the driver's own. */
#include "daemon/compiler/ir/mangling.h"
#include "daemon/compiler/lower/check/checker.h"

/* The runtime launches a grid of its own, so it answers these. */
static const struct {
  const char *name;
  const char *macro;
} id_functions[] = {
    {"get_global_id", "GLOBAL_ID"},
    {"get_local_id", "LOCAL_ID"},
    {"get_group_id", "GROUP_ID"},
    {"get_global_size", "GLOBAL_SIZE"},
    {"get_local_size", "LOCAL_SIZE"},
    {"get_enqueued_local_size", "LOCAL_SIZE"},
    {"get_num_groups", "GROUP_COUNT"},
    {"get_global_offset", "GLOBAL_OFFSET"},
    {"get_work_dim", "DIMENSIONS"},
    {"get_local_linear_id", "FLAT_LOCAL_ID"},
    {"get_global_linear_id", "FLAT_GLOBAL_ID"},
};

/* What clang's own __builtin_ functions become. */
static const struct {
  const char *intrinsics;
  const char *name; /* NULL: the intrinsic's own */
  unsigned arguments;
} intrinsics[] = {
    {"fabs sqrt floor ceil trunc rint round sin cos exp exp2 log log2 log10 exp10 tan asin acos "
     "atan sinh cosh tanh",
     NULL, 1},
    {"pow copysign atan2", NULL, 2},
    {"fma", NULL, 3},
    {"minnum", "fmin", 2},
    {"maxnum", "fmax", 2},
    {"ctpop", "popcount", 1},
    {"ctlz", "clz", 1},
    {"expect", "", 1},
};

static const char *handle_text(struct lowering *lowering, LLVMValueRef handle) {
  uint32_t object = target_of(lowering, handle);
  if (!object || object == ANY_OBJECT)
    refuse(lowering, "an image or a sampler is chosen at run time");
  return spell(lowering, "handle%u", object);
}

const char *arguments_text(struct lowering *lowering, LLVMValueRef call,
                           const struct prototype *prototype, unsigned first, unsigned end) {
  struct bytes text = {0};
  for (unsigned i = first; i < end; i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    text_add(&text, i > first ? ", " : "");
    if (!prototype)
      text_add(&text, value_text(lowering, argument));
    else if (prototype->parameters[i].name)
      text_format(&text, "as_%s(%s)", prototype->parameters[i].name,
                  value_text(lowering, argument));
    else
      text_add(&text, handle_text(lowering, argument));
  }
  return text_finish(&text, lowering->arena);
}

static struct place reach_bytes(struct lowering *lowering, LLVMValueRef call, unsigned index,
                                uint64_t bytes) {
  return place_reach(lowering, (struct reach){.pointer = LLVMGetOperand(call, index),
                                              .bytes = bytes,
                                              .alignment = ir_argument_alignment(call, index),
                                              .action = index ? ACTION_READ : ACTION_WRITE});
}

static void write_byte_move(struct lowering *lowering, LLVMValueRef call, bool copies) {
  LLVMValueRef size = LLVMGetOperand(call, 2);
  if (!LLVMIsAConstantInt(size)) {
    refuse(lowering, "it calls memcpy or memset with a size that varies");
    return;
  }
  uint64_t bytes = LLVMConstIntGetZExtValue(size);
  if (bytes && copies) {
    struct place source = reach_bytes(lowering, call, 1, bytes);
    watched_copy(lowering, reach_bytes(lowering, call, 0, bytes), source, bytes);
  } else if (bytes) {
    watched_fill(lowering, reach_bytes(lowering, call, 0, bytes), operand_text(lowering, call, 1),
                 bytes);
  }
}

/* As one expression, so that the driver fuses it if it would have fused the user's. */
static const char *write_multiply_add(struct lowering *lowering, LLVMValueRef call) {
  const char *text = spell(lowering, "%s * %s + %s", operand_text(lowering, call, 0),
                           operand_text(lowering, call, 1), operand_text(lowering, call, 2));
  if (!lowering->fuses_explicitly)
    return text;
  const char *result = let(lowering, c_type(lowering, LLVMTypeOf(call)), "0");
  say(lowering, "{\n#pragma OPENCL FP_CONTRACT ON\n%s = %s;\n}", result, text);
  return result;
}

/* The second operand is a set of classes of number, in the bits that LangRef gives them. */
static const char *write_class_test(struct lowering *lowering, LLVMValueRef call) {
  static const struct {
    uint64_t classes;
    const char *test;
  } tests[] = {{0x003, "isnan"}, {0x204, "isinf"}, {0x1f8, "isfinite"}, {0x108, "isnormal"}};
  for (size_t i = 0; i < COUNT(tests) && lanes_of(LLVMTypeOf(call)) == 1; i++)
    if (tests[i].classes == LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)))
      return spell(lowering, "%s(%s)", tests[i].test, operand_text(lowering, call, 0));
  refuse(lowering, "it calls clang's built-in isfpclass");
  return NULL;
}

static const char *write_intrinsic(struct lowering *lowering, LLVMValueRef call, const char *full) {
  const char *name = text_slice(lowering->arena, full, strcspn(full, "."));
  if (matches(name, "memcpy memset")) {
    write_byte_move(lowering, call, equal(name, "memcpy"));
    return NULL;
  }
  if (starts_with(full, "is.fpclass."))
    return write_class_test(lowering, call);
  if (equal(name, "abs"))
    return spell(lowering, "abs(%s)", signed_text(lowering, LLVMGetOperand(call, 0)));
  if (equal(name, "fmuladd"))
    return write_multiply_add(lowering, call);
  for (size_t i = 0; i < COUNT(intrinsics); i++)
    if (matches(name, intrinsics[i].intrinsics))
      return spell(lowering, "%s(%s)", intrinsics[i].name ? intrinsics[i].name : name,
                   arguments_text(lowering, call, NULL, 0, intrinsics[i].arguments));
  refuse(lowering, "it calls clang's built-in %s", name);
  return NULL;
}

static const char *write_builtin(struct lowering *lowering, LLVMValueRef call,
                                 const struct prototype *prototype) {
  for (size_t i = 0; i < COUNT(id_functions); i++)
    if (equal(prototype->name, id_functions[i].name))
      return prototype->count
                 ? spell(lowering, "%s(%s)", id_functions[i].macro, operand_text(lowering, call, 0))
                 : id_functions[i].macro;
  for (unsigned i = 0; i < prototype->count; i++)
    if (prototype->parameters[i].is_pointer)
      return write_pointer_call(lowering, call, prototype);
  const char *text = spell(lowering, "%s(%s)", prototype->name,
                           arguments_text(lowering, call, prototype, 0, prototype->count));
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
    return spell(lowering, "as_%s(%s)", c_type(lowering, LLVMTypeOf(call)), text);
  say(lowering, "%s;", text);
  return NULL;
}

const char *write_call(struct lowering *lowering, LLVMValueRef call) {
  const char *callee = ir_callee_name(call);
  const char *name = plain_name(lowering, callee);
  struct prototype prototype;
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    refuse(lowering, "it has inline assembly");
  else if (!*callee)
    refuse(lowering, "it calls a block or a function pointer");
  else if (starts_with(callee, "llvm."))
    return write_intrinsic(lowering, call, callee + strlen("llvm."));
  else if (equal(callee, INDEX_MARKER))
    check_index(lowering, call);
  else if (equal(callee, "printf"))
    return write_printf(lowering, call);
  else if (matches(name, "mem_fence read_mem_fence write_mem_fence"))
    say(lowering, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
  else if (name == callee)
    refuse(lowering, "it calls %s, which has no body", name);
  else if (matches(name, "work_group_* sub_group_* intel_*") || strstr(name, "_sub_group") ||
           !demangle(lowering, callee, &prototype) ||
           prototype.count != LLVMGetNumArgOperands(call))
    refuse(lowering, "it calls %s, which OpenCL C 1.2 lacks", name);
  else
    return write_builtin(lowering, call, &prototype);
  return NULL;
}
