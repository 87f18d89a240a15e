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
    {"get_enqueued_local_size", LOWER_ID, .text = "ENQUEUED_SIZE", .traits = HD__TRAIT__UNTRACED},
    {"get_local_linear_id", LOWER_ID, .text = "FLAT_LOCAL_ID", .traits = HD__TRAIT__LOCAL_ID},
    {"get_global_linear_id", LOWER_ID, .text = "FLAT_GLOBAL_ID", .traits = HD__TRAIT__UNTRACED},

    /* Barriers and fences. */
    {"barrier work_group_barrier", LOWER_BARRIER, .traits = HD__TRAIT__BARRIER},
    {"wait_group_events", LOWER_BARRIER, .traits = HD__TRAIT__BARRIER, .fences_everything = true},
    {"mem_fence read_mem_fence write_mem_fence", .lowering = LOWER_FENCE},
    {"atomic_work_item_fence __atomic_fence_n", LOWER_ORDERING_FENCE, .reads_own_overload = true},
    {"get_fence", LOWER_FORMULA, .reads_own_overload = true,
     .text = "object_among($0, FIRST_LOCAL, FIRST_PRIVATE) ? CLK_LOCAL_MEM_FENCE "
             ": CLK_GLOBAL_MEM_FENCE"},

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
    {"llvm.memmove.*", LOWER_COPY, .pointers = POINTERS_BYTE_COPY, .may_overlap = true},
    {"__to_global", LOWER_SPACE_TEST, .space = SPACE_GLOBAL},
    {"__to_local", LOWER_SPACE_TEST, .space = SPACE_LOCAL},
    {"__to_private", LOWER_SPACE_TEST, .space = SPACE_PRIVATE},

    /* Atomics: OpenCL's, and clang's own. */
    {"atomic_load* __atomic_load_*", LOWER_ATOMIC, .pointers = POINTERS_ATOMIC_LOAD,
     .reads_own_overload = true},
    {"atomic_* atom_* __atomic_fetch_* __atomic_store_* __atomic_exchange_* __atomic_cmpxchg_n "
     "__atomic_compare_exchange_*",
     LOWER_ATOMIC, .pointers = POINTERS_ATOMIC, .reads_own_overload = true},

    /* Images and output. */
    {"get_image_*", .lowering = LOWER_IMAGE},
    {"read_image*", LOWER_IMAGE, .pointers = POINTERS_READ},
    {"write_image*", LOWER_IMAGE, .traits = HD__TRAIT__WRITES_IMAGE, .pointers = POINTERS_WRITTEN,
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
     "llvm.tan.* llvm.asin.* llvm.acos.* llvm.atan.* llvm.sinh.* llvm.cosh.* llvm.tanh.* "
     "llvm.pow.* llvm.copysign.* llvm.atan2.* llvm.fma.*",
     .lowering = LOWER_TWIN},
    {"llvm.minnum.*", LOWER_FORMULA, .text = "fmin($0, $1)"},
    {"llvm.maxnum.*", LOWER_FORMULA, .text = "fmax($0, $1)"},
    {"llvm.nearbyint.* llvm.roundeven.*", LOWER_FORMULA, .text = "rint($0)"},
    {"llvm.lround.* llvm.llround.*", LOWER_FORMULA, .text = "(long)round($0)"},
    {"llvm.lrint.* llvm.llrint.*", LOWER_FORMULA, .text = "(long)rint($0)"},
    {"llvm.powi.*", LOWER_FORMULA, .text = "pown($0, #1)"},
    {"llvm.ldexp.*", LOWER_FORMULA, .text = "ldexp($0, #1)"},
    {"llvm.ctpop.*", LOWER_FORMULA, .text = "popcount($0)"},
    {"llvm.ctlz.*", LOWER_FORMULA, .text = "clz($0)"},
    {"llvm.cttz.* ctz", LOWER_FORMULA, .text = "popcount(($T)(~$0 & ($0 - ($T)1)))"},
    {"llvm.fshl.*", LOWER_FORMULA,
     .text = "$0 << ($2 & ($T)($B - 1)) | $1 >> 1 >> (~$2 & ($T)($B - 1))"},
    {"llvm.fshr.*", LOWER_FORMULA,
     .text = "$0 << 1 << (~$2 & ($T)($B - 1)) | $1 >> ($2 & ($T)($B - 1))"},
    {"llvm.bswap.*", LOWER_REVERSAL, .group_bits = 8},
    {"llvm.bitreverse.*", LOWER_REVERSAL, .group_bits = 1},
    {"llvm.abs.*", LOWER_FORMULA, .text = "abs(#0)"},
    {"llvm.umin.*", LOWER_FORMULA, .text = "min($0, $1)"},
    {"llvm.umax.*", LOWER_FORMULA, .text = "max($0, $1)"},
    {"llvm.smin.*", LOWER_FORMULA, .text = "as_$T(min(#0, #1))"},
    {"llvm.smax.*", LOWER_FORMULA, .text = "as_$T(max(#0, #1))"},
    {"llvm.uadd.sat.*", LOWER_FORMULA, .text = "add_sat($0, $1)"},
    {"llvm.usub.sat.*", LOWER_FORMULA, .text = "sub_sat($0, $1)"},
    {"llvm.sadd.sat.*", LOWER_FORMULA, .text = "as_$T(add_sat(#0, #1))"},
    {"llvm.ssub.sat.*", LOWER_FORMULA, .text = "as_$T(sub_sat(#0, #1))"},
    {"llvm.uadd.with.overflow.*", LOWER_OVERFLOW, .text = "$2 < $0", .symbol = "+"},
    {"llvm.usub.with.overflow.*", LOWER_OVERFLOW, .text = "$0 < $1", .symbol = "-"},
    {"llvm.umul.with.overflow.*", LOWER_OVERFLOW, .text = "mul_hi($0, $1) != 0", .symbol = "*"},
    {"llvm.sadd.with.overflow.*", LOWER_OVERFLOW, .text = "(#2 < #0) != (#1 < 0)", .symbol = "+"},
    {"llvm.ssub.with.overflow.*", LOWER_OVERFLOW, .text = "(#2 > #0) != (#1 < 0)", .symbol = "-"},
    {"llvm.smul.with.overflow.*", LOWER_OVERFLOW, .text = "mul_hi(#0, #1) != #2 >> ($B - 1)",
     .symbol = "*"},
    {"llvm.vector.reduce.add.*", LOWER_REDUCTION, .text = "$0 + $1"},
    {"llvm.vector.reduce.mul.*", LOWER_REDUCTION, .text = "1U * $0 * $1"},
    {"llvm.vector.reduce.and.*", LOWER_REDUCTION, .text = "$0 & $1"},
    {"llvm.vector.reduce.or.*", LOWER_REDUCTION, .text = "$0 | $1"},
    {"llvm.vector.reduce.xor.*", LOWER_REDUCTION, .text = "$0 ^ $1"},
    {"llvm.vector.reduce.umin.*", LOWER_REDUCTION, .text = "min($0, $1)"},
    {"llvm.vector.reduce.umax.*", LOWER_REDUCTION, .text = "max($0, $1)"},
    {"llvm.vector.reduce.smin.*", LOWER_REDUCTION, .text = "min(#0, #1)"},
    {"llvm.vector.reduce.smax.*", LOWER_REDUCTION, .text = "max(#0, #1)"},
    {"llvm.vector.reduce.fmin.*", LOWER_REDUCTION, .text = "fmin($0, $1)"},
    {"llvm.vector.reduce.fmax.*", LOWER_REDUCTION, .text = "fmax($0, $1)"},
    {"llvm.expect.* llvm.canonicalize.*", LOWER_FORMULA, .text = "$0"},
    {"llvm.is.constant.*", LOWER_FORMULA, .text = "0"},
    {"llvm.objectsize.*", LOWER_FORMULA, .text = "$1 ? 0 : ~0UL"},
    {"llvm.trap", .lowering = LOWER_TRAP},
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
    {"llvm.stacksave* llvm.stackrestore*", .lowering = LOWER_REFUSED},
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

/* With a pointer, it may do anything to memory, such as poll a lock. */
static const struct builtin *assembly_row(LLVMValueRef call) {
  static const struct builtin of_values = {.lowering = LOWER_ASSEMBLY,
                                           .traits = HD__TRAIT__UNTRACED};
  static const struct builtin of_pointers = {
      .lowering = LOWER_ASSEMBLY, .traits = HD__TRAIT__UNTRACED, .pointers = POINTERS_ATOMIC};
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (ir_is_pointer(LLVMGetOperand(call, i)))
      return &of_pointers;
  return &of_values;
}

const struct builtin *builtin_called(LLVMValueRef instruction) {
  static const struct builtin pure = {.lowering = LOWER_PASS_ON};
  static const struct builtin pure_intrinsic = {.lowering = LOWER_REFUSED};
  static const struct builtin impure = {.lowering = LOWER_PASS_ON, .traits = HD__TRAIT__UNTRACED};
  static const struct builtin unknown = {.lowering = LOWER_REFUSED, .traits = HD__TRAIT__UNTRACED};

  if (LLVMIsACallInst(instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
    return assembly_row(instruction);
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
  case LOWER_IMAGE:
    return builtin->pointers != POINTERS_UNUSED;
  case LOWER_PASS_ON:
  case LOWER_HINT:
  case LOWER_SAMPLER:
  case LOWER_ID:
  case LOWER_SPACE_TEST:
  case LOWER_TWIN:
  case LOWER_FORMULA:
  case LOWER_REDUCTION:
  case LOWER_REVERSAL:
  case LOWER_OVERFLOW:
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
