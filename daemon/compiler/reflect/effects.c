/* One walk over the instructions that the kernel reaches. Each access is charged to the arguments
 * that its address may come from. */
#include "daemon/compiler/reflect/effects.h"

#include "daemon/compiler/ir/builtins.h"
#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/ir/loops.h"
#include "daemon/compiler/ir/mangling.h"
#include "daemon/compiler/reflect/origins.h"
#include "proto/base/scalar.h"

#include <string.h>
#include <sys/param.h>

enum { WIDEST_UNIT = 8 };

enum access {
  READS = 1,
  WRITES = 2,
  ATOMIC = 4,
  VOLATILE = 8,
};

struct tracer {
  Hd__Kernel *kernel;
  struct origins origins;
  struct table looping;
  bool calls_remain; /* any block may then be repeated by a caller's loop, or by recursion */
};

static bool is_memory(const Hd__Argument *argument) {
  return argument->kind != HD__ARGUMENT__KIND__VALUE &&
         argument->kind != HD__ARGUMENT__KIND__SAMPLER;
}

/* Unlike `const` on a pointer, these cannot be cast away. */
static bool is_unwritable(const Hd__Argument *argument) {
  return argument->kind == HD__ARGUMENT__KIND__CONSTANT ||
         (argument->kind == HD__ARGUMENT__KIND__IMAGE && argument->is_const);
}

/* Whether a pointer of unknown origin may lie in an argument. On a CPU, even an address that is
 * cast to a private pointer still reaches its buffer. */
static bool may_lie_in(const Hd__Argument *argument, enum address_space space) {
  switch (space) {
  case SPACE_LOCAL:
    return argument->kind == HD__ARGUMENT__KIND__LOCAL;
  case SPACE_CONSTANT:
    return argument->kind == HD__ARGUMENT__KIND__CONSTANT;
  case SPACE_GLOBAL:
    return argument->kind != HD__ARGUMENT__KIND__LOCAL;
  default:
    return true;
  }
}

/* Notes an access to an argument. `bounds` is the bitwise or of the offsets and sizes of what is
 * written. */
static void charge(Hd__Argument *argument, unsigned access, uint64_t bounds) {
  if (access & READS)
    argument->may_read = true;
  if (!(access & WRITES) || is_unwritable(argument))
    return;
  argument->may_write = true;
  bounds |= argument->kind == HD__ARGUMENT__KIND__IMAGE ? 1 : argument->write_unit;
  argument->write_unit = (uint32_t)(bounds & -bounds);
}

/* Whether an access may be how a loop waits for another thread. A loop can only wait on a value
 * that it looks at, and a call may return one through a pointer. */
static bool may_poll(const struct tracer *tracer, LLVMValueRef at) {
  if (!tracer->calls_remain && !table_find(&tracer->looping, LLVMGetInstructionParent(at)))
    return false;
  return LLVMGetFirstUse(at) || (LLVMIsACallInst(at) && LLVMGetNumArgOperands(at) > 1 &&
                                 ir_is_pointer(LLVMGetOperand(at, 1)));
}

static void note_access(struct tracer *tracer, LLVMValueRef at, LLVMValueRef address,
                        unsigned access, uint64_t size) {
  Hd__Kernel *kernel = tracer->kernel;
  struct origin origin = origin_of(&tracer->origins, address);
  enum address_space space = ir_space(address);
  bool is_global = space == SPACE_GLOBAL;
  origin.unknown |= is_global && !origin.arguments; /* such as a null pointer plus an address */
  for (size_t i = 0; i < kernel->n_arguments; i++) {
    Hd__Argument *argument = kernel->arguments[i];
    bool reached =
        origin.arguments & origin_bit(i) || (origin.unknown && may_lie_in(argument, space));
    if (!reached || !is_memory(argument))
      continue;
    charge(argument, access, origin.unknown ? 1 : origin.offsets | size);
    is_global |= argument->kind == HD__ARGUMENT__KIND__GLOBAL;
  }

  if (!is_global || !(access & (ATOMIC | VOLATILE)))
    return;
  kernel->traits |= access & ATOMIC ? HD__TRAIT__GLOBAL_ATOMICS : HD__TRAIT__GLOBAL_VOLATILE;
  if (access & READS && may_poll(tracer, at))
    kernel->traits |= HD__TRAIT__MAY_WAIT;
}

static uint64_t size_of(const struct tracer *tracer, LLVMTypeRef type) {
  return LLVMStoreSizeOfType(tracer->origins.layout, type);
}

/* For `v.y = x`, clang loads and stores the whole vector, where a driver may store one lane. */
static uint64_t stored_size(const struct tracer *tracer, LLVMValueRef value) {
  LLVMValueRef base = value;
  while (LLVMIsAInsertElementInst(base) || LLVMIsAShuffleVectorInst(base))
    base = LLVMGetOperand(base, 0);
  bool sets_lanes = base != value && LLVMIsALoadInst(base);
  return size_of(tracer, sets_lanes ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value));
}

static unsigned manner(LLVMValueRef load_or_store) {
  if (LLVMGetOrdering(load_or_store) != LLVMAtomicOrderingNotAtomic)
    return ATOMIC;
  return LLVMGetVolatile(load_or_store) ? VOLATILE : 0;
}

static bool is_nonzero(LLVMValueRef value) {
  return !LLVMIsAConstant(value) || !LLVMIsNull(value);
}

static void note_byte_copy(struct tracer *tracer, LLVMValueRef call) {
  LLVMValueRef source = LLVMGetOperand(call, 1);
  LLVMValueRef count = LLVMGetOperand(call, 2);
  uint64_t size = LLVMIsAConstantInt(count) ? LLVMConstIntGetZExtValue(count) : 1;
  unsigned how = is_nonzero(LLVMGetOperand(call, 3)) ? VOLATILE : 0;
  note_access(tracer, call, LLVMGetOperand(call, 0), WRITES | how, size);
  if (ir_is_pointer(source))
    note_access(tracer, call, source, READS | how, size);
}

static unsigned access_through(enum pointer_use use, unsigned position) {
  switch (use) {
  case POINTERS_READ:
    return READS;
  case POINTERS_WRITTEN:
    return WRITES;
  case POINTERS_COPY:
    return position == 0 ? WRITES : position == 1 ? READS : 0;
  case POINTERS_ATOMIC_LOAD:
    return READS | ATOMIC;
  case POINTERS_ATOMIC:
    return READS | WRITES | ATOMIC;
  default:
    return 0;
  }
}

/* Notes whether an image is read or written by the f, the i or the ui variant of a built-in. */
static void note_colour(struct tracer *tracer, LLVMValueRef call, const char *callee) {
  static const char *const endings[] = {"_imagef", "_imagei", "_imageui"};
  for (unsigned kind = 0; kind < sizeof endings / sizeof *endings; kind++) {
    if (!strstr(callee, endings[kind]) || !LLVMGetNumArgOperands(call))
      continue;
    struct origin origin = origin_of(&tracer->origins, LLVMGetOperand(call, 0));
    for (size_t i = 0; i < tracer->kernel->n_arguments; i++)
      if (origin.arguments & origin_bit(i))
        tracer->kernel->arguments[i]->colours |= 1U << kind;
  }
}

/* The fewest bytes that a built-in can write at a time, to judge by the types of its parameters. */
static uint64_t narrowest_scalar(const char *symbol) {
  struct prototype prototype;
  if (!demangle_parameters(symbol, &prototype))
    return 1;
  uint64_t bytes = WIDEST_UNIT;
  for (unsigned i = 0; i < prototype.count; i++)
    if (prototype.parameters[i].scalar)
      bytes = MIN(bytes, scalar_traits(prototype.parameters[i].scalar)->bytes);
  return bytes;
}

static void note_call(struct tracer *tracer, LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  if (!callee) { /* inline assembly, an alias or a block */
    tracer->kernel->traits |= HD__TRAIT__UNTRACED;
    return;
  }
  if (!LLVMIsDeclaration(callee)) {
    tracer->kernel->traits |= HD__TRAIT__LOOPS;
    return;
  }
  const struct builtin *builtin = builtin_called(call);
  tracer->kernel->traits |= builtin->traits;
  note_colour(tracer, call, ir_name(callee));
  if (builtin->pointers == POINTERS_BYTE_COPY) {
    note_byte_copy(tracer, call);
    return;
  }
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef operand = LLVMGetOperand(call, i);
    if (ir_is_pointer(operand))
      note_access(tracer, call, operand, access_through(builtin->pointers, i),
                  narrowest_scalar(ir_name(callee)));
  }
}

static bool is_local_memory(LLVMValueRef value) {
  while (LLVMIsAConstantExpr(value))
    value = LLVMGetOperand(value, 0);
  return ir_is_pointer(value) && ir_space(value) == SPACE_LOCAL;
}

static void note_instruction(struct tracer *tracer, LLVMValueRef at) {
  for (unsigned i = 0; i < ir_operand_count(at); i++)
    if (is_local_memory(LLVMGetOperand(at, i)))
      tracer->kernel->traits |= HD__TRAIT__LOCAL_ID;

  switch (LLVMGetInstructionOpcode(at)) {
  case LLVMLoad:
    note_access(tracer, at, LLVMGetOperand(at, 0), READS | manner(at), 0);
    break;
  case LLVMStore:
    note_access(tracer, at, LLVMGetOperand(at, 1), WRITES | manner(at),
                stored_size(tracer, LLVMGetOperand(at, 0)));
    break;
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    note_access(tracer, at, LLVMGetOperand(at, 0), READS | WRITES | ATOMIC,
                size_of(tracer, LLVMTypeOf(LLVMGetOperand(at, 1))));
    break;
  case LLVMCall:
    note_call(tracer, at);
    break;
  case LLVMCallBr:
  case LLVMInvoke:
    tracer->kernel->traits |= HD__TRAIT__UNTRACED;
    break;
  default:
    break;
  }
}

static bool calls_defined_function(LLVMValueRef function) {
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at))
    if (ir_defined_callee(at))
      return true;
  return false;
}

void effects_trace(LLVMValueRef function, Hd__Kernel *kernel) {
  for (size_t i = 0; i < kernel->n_arguments; i++) {
    kernel->arguments[i]->write_unit = WIDEST_UNIT;
    if (kernel->arguments[i]->kind == HD__ARGUMENT__KIND__LOCAL)
      kernel->traits |= HD__TRAIT__LOCAL_ID;
  }

  struct tracer tracer = {.kernel = kernel, .calls_remain = calls_defined_function(function)};
  origins_trace(&tracer.origins, function);
  loops_find(function, &tracer.looping);
  if (tracer.looping.entries)
    kernel->traits |= HD__TRAIT__LOOPS;
  for (size_t i = 0; i < tracer.origins.function_count; i++)
    for (LLVMValueRef at = ir_first(tracer.origins.functions[i]); at; at = ir_next(at))
      note_instruction(&tracer, at);
  origins_free(&tracer.origins);
  table_free(&tracer.looping);

  for (size_t i = 0; i < kernel->n_arguments; i++)
    if (kernel->traits & HD__TRAIT__UNTRACED && is_memory(kernel->arguments[i]))
      charge(kernel->arguments[i], READS | WRITES, 1);
}
