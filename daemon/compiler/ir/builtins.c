#include "daemon/compiler/ir/builtins.h"

#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/ir/mangling.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/program.pb-c.h"

/* The first row that matches counts. */
static const struct builtin builtins[] = {
    /* Where a thread is in the grid. */
    {"get_work_dim", LOWER_ID, .text = "DIMENSIONS"},
    {"get_global_id", LOWER_ID, .text = "GLOBAL_ID"},
    {"get_global_size", LOWER_ID, .text = "GLOBAL_SIZE",
     .traits = HD__TRAIT__GRID_SIZE | HD__TRAIT__GLOBAL_SIZE},
    {"get_global_offset", LOWER_ID, .text = "GLOBAL_OFFSET", .traits = HD__TRAIT__GRID_SIZE},
    {"get_num_groups", LOWER_ID, .text = "GROUP_COUNT", .traits = HD__TRAIT__GRID_SIZE},
    {"get_group_id", LOWER_ID, .text = "GROUP_ID", .traits = HD__TRAIT__GROUP_ID},
    {"get_local_id", LOWER_ID, .text = "LOCAL_ID", .traits = HD__TRAIT__LOCAL_ID},
    {"get_local_size", LOWER_ID, .text = "LOCAL_SIZE", .traits = HD__TRAIT__LOCAL_ID},
    {"get_enqueued_local_size", LOWER_ID, .text = "LOCAL_SIZE", .traits = HD__TRAIT__UNTRACED},
    {"get_local_linear_id", LOWER_ID, .text = "FLAT_LOCAL_ID", .traits = HD__TRAIT__LOCAL_ID},
    {"get_global_linear_id", LOWER_ID, .text = "FLAT_GLOBAL_ID", .traits = HD__TRAIT__UNTRACED},

    /* Barriers and fences. */
    {"barrier work_group_barrier", LOWER_BARRIER, .traits = HD__TRAIT__BARRIER},
    {"wait_group_events", LOWER_BARRIER, .traits = HD__TRAIT__BARRIER, .fences_everything = true},
    {"mem_fence read_mem_fence write_mem_fence", .lowering = LOWER_FENCE},
    {"atomic_work_item_fence get_fence", .lowering = LOWER_REFUSED},

    /* Memory. */
    {"vload2 vload3 vload4 vload8 vload16", LOWER_VECTOR_MOVE, .pointers = POINTERS_READ,
     .copies_lanes = true},
    {"vstore2 vstore3 vstore4 vstore8 vstore16", LOWER_VECTOR_MOVE, .pointers = POINTERS_WRITTEN,
     .copies_lanes = true},
    {"vload*", LOWER_VECTOR_MOVE, .pointers = POINTERS_READ},
    {"vstore*", LOWER_VECTOR_MOVE, .pointers = POINTERS_WRITTEN},
    {"async_work_group_copy async_work_group_strided_copy", LOWER_ASYNC_COPY,
     .traits = HD__TRAIT__BARRIER, .pointers = POINTERS_COPY},
    {"llvm.memcpy.*", LOWER_COPY, .pointers = POINTERS_BYTE_COPY},
    {"llvm.memset.*", LOWER_FILL, .pointers = POINTERS_BYTE_COPY},
    {"llvm.memmove.*", LOWER_REFUSED, .pointers = POINTERS_BYTE_COPY},
    {"__to_global", LOWER_SPACE_TEST, .space = SPACE_GLOBAL},
    {"__to_local", LOWER_SPACE_TEST, .space = SPACE_LOCAL},
    {"__to_private", LOWER_SPACE_TEST, .space = SPACE_PRIVATE},

    /* Atomics: those of OpenCL C 1.2, and then C11's. */
    {"atomic_xchg atom_xchg", LOWER_ATOMIC, .pointers = POINTERS_ATOMIC, .only_replaces = true},
    {"atomic_add atomic_sub atomic_inc atomic_dec atomic_cmpxchg atomic_min atomic_max atomic_and "
     "atomic_or atomic_xor atom_*",
     LOWER_ATOMIC, .pointers = POINTERS_ATOMIC},
    {"atomic_load*", LOWER_REFUSED, .pointers = POINTERS_ATOMIC_LOAD},
    {"atomic_*", LOWER_REFUSED, .pointers = POINTERS_ATOMIC},

    /* Images and output. */
    {"get_image_*", .lowering = LOWER_PASS_ON},
    {"read_image*", LOWER_PASS_ON, .pointers = POINTERS_READ},
    {"write_image*", LOWER_PASS_ON, .traits = HD__TRAIT__WRITES_IMAGE, .pointers = POINTERS_WRITTEN,
     .copies_lanes = true},
    {"__translate_sampler_initializer", LOWER_SAMPLER, .is_implicit = true},
    {"printf", LOWER_PRINTF, .traits = HD__TRAIT__PRINTF, .pointers = POINTERS_READ},

    /* Mathematics. */
    {"fract frexp lgamma_r modf remquo sincos", LOWER_TWO_RESULTS, .pointers = POINTERS_WRITTEN},
    {"cross normalize fast_normalize shuffle shuffle2", LOWER_PASS_ON, .mixes_lanes = true},

    /* What clang makes of a * b + c, and of its own __builtin_ functions. */
    {"llvm.fmuladd.*", .lowering = LOWER_MULTIPLY_ADD},
    {"llvm.fabs.* llvm.floor.* llvm.ceil.* llvm.trunc.* llvm.rint.* llvm.round.* llvm.sqrt.* "
     "llvm.exp.* llvm.exp2.* llvm.exp10.* llvm.log.* llvm.log2.* llvm.log10.* llvm.sin.* "
     "llvm.cos.* "
     "llvm.tan.* llvm.asin.* llvm.acos.* llvm.atan.* llvm.sinh.* llvm.cosh.* llvm.tanh.*",
     LOWER_TWIN, .arguments = 1},
    {"llvm.pow.* llvm.copysign.* llvm.atan2.*", LOWER_TWIN, .arguments = 2},
    {"llvm.fma.*", LOWER_TWIN, .arguments = 3},
    {"llvm.minnum.*", LOWER_TWIN, .text = "fmin", .arguments = 2},
    {"llvm.maxnum.*", LOWER_TWIN, .text = "fmax", .arguments = 2},
    {"llvm.ctpop.*", LOWER_TWIN, .text = "popcount", .arguments = 1},
    {"llvm.ctlz.*", LOWER_TWIN, .text = "clz", .arguments = 1},
    {"llvm.expect.*", LOWER_TWIN, .text = "", .arguments = 1},
    {"llvm.abs.*", LOWER_SIGNED_TWIN, .arguments = 1},
    {"llvm.is.fpclass.*", .lowering = LOWER_CLASS_TEST},

    /* Calls that change no result. */
    {"llvm.dbg.*", LOWER_HINT, .is_implicit = true},
    {"prefetch llvm.prefetch* llvm.assume llvm.lifetime.* llvm.experimental.noalias.*",
     .lowering = LOWER_HINT},

    /* Functions of a work-group or a sub-group, and the steps that lowering cuts them into. */
    {"work_group_*", LOWER_COLLECTIVE, .traits = HD__TRAIT__BARRIER},
    {"sub_group_barrier", LOWER_SUB_GROUP_BARRIER, .traits = HD__TRAIT__UNTRACED},
    {"sub_group_* intel_sub_group_* get_sub_group_* get_max_sub_group_size get_num_sub_groups "
     "get_enqueued_num_sub_groups __collective.*",
     LOWER_COLLECTIVE, .traits = HD__TRAIT__UNTRACED},

    /* The rest of what OpenCL C 1.2 lacks. */
    {"llvm.stacksave* llvm.stackrestore* llvm.trap", .lowering = LOWER_REFUSED},
    {"get_* intel_* llvm.nvvm.* llvm.amdgcn.* llvm.r600.*", LOWER_REFUSED,
     .traits = HD__TRAIT__UNTRACED},
};

static const struct builtin *find_row(const char *name) {
  for (size_t i = 0; i < COUNT(builtins); i++)
    if (matches(name, builtins[i].names))
      return &builtins[i];
  return NULL;
}

/* clang gives the mathematical built-ins, and LLVM its arithmetic intrinsics, `memory(none)`. */
static bool only_computes(LLVMValueRef function) {
  LLVMAttributeRef memory = LLVMGetEnumAttributeAtIndex(
      function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, ir_attribute("memory"));
  return memory && LLVMGetEnumAttributeValue(memory) == 0;
}

const struct builtin *builtin_called(LLVMValueRef instruction) {
  static const struct builtin pure = {.lowering = LOWER_PASS_ON};
  static const struct builtin pure_intrinsic = {.lowering = LOWER_REFUSED};
  static const struct builtin impure = {.lowering = LOWER_PASS_ON, .traits = HD__TRAIT__UNTRACED};
  static const struct builtin unknown = {.lowering = LOWER_REFUSED, .traits = HD__TRAIT__UNTRACED};

  const char *symbol = ir_callee_name(instruction);
  if (!builtin_may_be(symbol))
    return &unknown;
  AUTO_FREE char *name = demangle_name(symbol);
  const struct builtin *row = find_row(name);
  if (row)
    return row;
  bool is_pure = only_computes(LLVMGetCalledValue(instruction));
  if (is_mangled(symbol))
    return is_pure ? &pure : &impure;
  return is_pure && starts_with(symbol, "llvm.") ? &pure_intrinsic : &unknown;
}

bool builtin_has_effect(const struct builtin *builtin) {
  switch (builtin->lowering) {
  case LOWER_PASS_ON:
    return builtin->pointers != POINTERS_UNUSED;
  case LOWER_HINT:
  case LOWER_SAMPLER:
  case LOWER_ID:
  case LOWER_SPACE_TEST:
  case LOWER_TWIN:
  case LOWER_SIGNED_TWIN:
  case LOWER_MULTIPLY_ADD:
  case LOWER_CLASS_TEST:
    return false;
  default:
    return true;
  }
}

bool builtin_may_be(const char *symbol) {
  return is_mangled(symbol) || matches(symbol, "__* llvm.* printf");
}

bool builtin_is_traced_id(const char *name) {
  const struct builtin *row = find_row(name);
  return row && row->lowering == LOWER_ID && !(row->traits & HD__TRAIT__UNTRACED);
}
