#include "daemon/compiler/lower/atomics.h"

#include "daemon/compiler/lower/access.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"
#include "proto/base/scalar.h"

/* clang's values for memory_order and memory_scope. */
enum { RELAXED, CONSUME, ACQUIRE, RELEASE, ACQUIRE_RELEASE, SEQUENTIAL };
enum { DEVICE_SCOPE = 2, ALL_DEVICES_SCOPE = 3 };

enum form { LOAD, INIT, UPDATE, COMPARE_EXCHANGE };

struct operation {
  const char *names; /* for matches(), without "atomic_" and "fetch_" */
  enum form form;
  const char *function; /* of OpenCL C 1.2, without its prefix */
  unsigned operands;    /* between the pointer and the order */
  const char *constant; /* the function's operand, if the call has none */
  const char *of_reals; /* the function or the operator that a float's loop applies */
};

static const struct operation operations[] = {
    {"load*", LOAD, .operands = 0},
    {"init", INIT, .operands = 1},
    {"compare_exchange*", COMPARE_EXCHANGE, "cmpxchg", .operands = 2},
    {"cmpxchg*", UPDATE, "cmpxchg", .operands = 2},
    {"xchg exchange* store*", UPDATE, "xchg", .operands = 1},
    {"flag_test_and_set*", UPDATE, "xchg", .constant = "1"},
    {"flag_clear*", UPDATE, "xchg", .constant = "0"},
    {"inc", UPDATE, "inc", .operands = 0},
    {"dec", UPDATE, "dec", .operands = 0},
    {"add*", UPDATE, "add", 1, .of_reals = "+"},
    {"sub*", UPDATE, "sub", 1, .of_reals = "-"},
    {"min* umin*", UPDATE, "min", 1, .of_reals = "fmin"},
    {"max* umax*", UPDATE, "max", 1, .of_reals = "fmax"},
    {"and*", UPDATE, "and", .operands = 1},
    {"or*", UPDATE, "or", .operands = 1},
    {"xor*", UPDATE, "xor", .operands = 1},
    {"nand*", UPDATE, "nand", .operands = 1},
};

struct atomic {
  const struct operation *operation;
  LLVMTypeRef type;
  LLVMTypeRef bits; /* the integer of the same size */
  bool is_signed;
  unsigned order;
  const char *fence;
  const char *operands[2]; /* as `bits`; NULL past the last */
};

static const char *without(const char *name, const char *prefix) {
  return starts_with(name, prefix) ? text_after(name, prefix) : name;
}

/* An order or a scope that is left out, or only known at run time, counts as the strongest. */
static unsigned argument_or(LLVMValueRef call, unsigned index, unsigned strongest) {
  LLVMValueRef known =
      index < LLVMGetNumArgOperands(call) ? LLVMIsAConstantInt(LLVMGetOperand(call, index)) : NULL;
  return known ? (unsigned)LLVMConstIntGetZExtValue(known) : strongest;
}

static const char *fence_for_scope(LLVMValueRef call, unsigned index) {
  unsigned scope = argument_or(call, index, DEVICE_SCOPE);
  return scope == DEVICE_SCOPE || scope == ALL_DEVICES_SCOPE ? "DEVICE_FENCE" : "GROUP_FENCE";
}

/* For a float, clang's __atomic functions pass the bits that they load from a temporary. */
static LLVMTypeRef type_by_operands(LLVMValueRef call, const struct operation *operation) {
  LLVMValueRef value = operation->operands ? LLVMGetOperand(call, operation->operands) : call;
  LLVMValueRef temporary =
      LLVMIsALoadInst(value) ? LLVMIsAAllocaInst(LLVMGetOperand(value, 0)) : NULL;
  bool is_float = temporary && is_real(LLVMGetAllocatedType(temporary));
  return is_float ? LLVMGetAllocatedType(temporary) : LLVMTypeOf(value);
}

/* False if the call is no atomic that this file knows. */
static bool read_call(struct lowering *lowering, LLVMValueRef call, struct atomic *atomic) {
  const char *name = without(without(called_name(lowering, call), "__"), "atomic_");
  name = without(without(name, "atom_"), "fetch_");
  const struct operation *operation = operations;
  while (operation < operations + COUNT(operations) && !matches(name, operation->names))
    operation++;
  if (operation == operations + COUNT(operations) ||
      LLVMGetNumArgOperands(call) <= operation->operands || !ir_is_pointer(LLVMGetOperand(call, 0)))
    return false;
  atomic->operation = operation;
  bool is_ordered = true;
  if (is_mangled(ir_callee_name(call))) {
    struct prototype prototype;
    if (!demangle_parameters(ir_callee_name(call), &prototype) || !prototype.parameters->scalar)
      return false;
    atomic->type = parameter_type(lowering, prototype.parameters);
    atomic->is_signed = scalar_traits(prototype.parameters->scalar)->kind == SCALAR_SIGNED;
    is_ordered = prototype.has_newer_types;
  } else {
    atomic->type = type_by_operands(call, operation);
    atomic->is_signed = *name != 'u';
  }
  unsigned at = operation->operands + 1;
  atomic->order = is_ordered ? argument_or(call, at, SEQUENTIAL) : RELAXED;
  if (operation->form == COMPARE_EXCHANGE && argument_or(call, ++at, SEQUENTIAL) != RELAXED &&
      atomic->order < ACQUIRE_RELEASE)
    atomic->order = atomic->order == RELEASE ? ACQUIRE_RELEASE : ACQUIRE;
  atomic->fence = fence_for_scope(call, at + 1);
  atomic->bits = integer_type(lowering, lane_bytes(atomic->type), 1);
  return is_c_type(atomic->type) && lanes_of(atomic->type) == 1;
}

/* The new value, for an update that needs a loop. Otherwise NULL. */
static const char *next_value(struct lowering *lowering, const struct atomic *atomic,
                              const char *old) {
  const char *applied = atomic->operation->of_reals;
  if (equal(atomic->operation->function, "nand"))
    return format(lowering, "~(%s & %s)", old, atomic->operands[0]);
  if (!applied || !is_real(atomic->type))
    return NULL;
  const char *real = c_type(lowering, atomic->type);
  const char *left = format(lowering, "as_%s(%s)", real, old);
  const char *right = format(lowering, "as_%s(%s)", real, atomic->operands[0]);
  return format(lowering, "as_%s(%s)", c_type(lowering, atomic->bits),
                applied[1] ? format(lowering, "%s(%s, %s)", applied, left, right)
                           : format(lowering, "%s %s %s", left, applied, right));
}

/* The statement that makes the operation at an address in one space, and sets `old`. */
static const char *statement_at(struct lowering *lowering, const struct atomic *atomic,
                                const char *space, const char *address, const char *old) {
  const char *bits = c_type(lowering, atomic->bits);
  if (atomic->operation->form == LOAD)
    return format(lowering, "%s = *(volatile %s any_%s *)(%s);", old, space, bits, address);
  const char *prefix = lane_bytes(atomic->bits) == sizeof(uint64_t) ? "atom" : "atomic";
  const char *next = next_value(lowering, atomic, old);
  if (next)
    return format(lowering, "ATOMIC_LOOP(%s, %s_cmpxchg, (volatile %s %s *)(%s), %s, %s);", bits,
                  prefix, space, bits, address, old, next);
  const char *function = atomic->operation->function;
  const char *type = atomic->is_signed && matches(function, "min max")
                         ? signed_type(lowering, atomic->bits)
                         : bits;
  const char *text = format(lowering, "%s = %s_%s((volatile %s %s *)(%s)", old, prefix, function,
                            space, type, address);
  for (size_t i = 0; i < COUNT(atomic->operands) && atomic->operands[i]; i++)
    text = format(lowering, "%s, (%s)%s", text, type, atomic->operands[i]);
  return format(lowering, "%s);", text);
}

static bool may_be_changed_atomically(struct lowering *lowering, uint32_t target) {
  FOR_EACH_INSTRUCTION (at, lowering) {
    const struct builtin *builtin = builtin_called(at);
    if (builtin->lowering == LOWER_ASSEMBLY)
      return true;
    if (builtin->pointers != POINTERS_ATOMIC)
      continue;
    uint32_t other = target_of(lowering, LLVMGetOperand(at, 0));
    if (other == target || other == ANY_OBJECT || target == ANY_OBJECT)
      return true;
  }
  return false;
}

/* An atomic load differs from a plain one only beside an atomic that writes. */
static void announce(struct lowering *lowering, const struct atomic *atomic, struct place place) {
  if (atomic->operation->form != LOAD)
    access_atomic(lowering, place, atomic->bits,
                  equal(atomic->operation->function, "xchg") ? ATOMIC_ONLY_REPLACES
                                                             : ATOMIC_UPDATES);
  else if (!lowering->instrument_count || may_be_changed_atomically(lowering, place.target))
    access_atomic(lowering, place, atomic->bits, ATOMIC_ONLY_READS);
  else
    access_load(lowering, place, atomic->bits, 1);
}

/* Returns the variable that has the bits which were there before. */
static const char *write_operation(struct lowering *lowering, const struct atomic *atomic,
                                   struct place place) {
  announce(lowering, atomic, place);
  const char *old = let(lowering, c_type(lowering, atomic->bits), "0");
  struct real_address address = real_address_of(lowering, place);
  if (atomic->order >= RELEASE)
    emit(lowering, "%s;", atomic->fence);
  emit(lowering, "if (%s) {", place.guard ? place.guard : "1");
  if (address.is_local)
    emit(lowering, "if (%s)", address.is_local);
  if (address.local)
    emit(lowering, "%s", statement_at(lowering, atomic, "LOCAL", address.local, old));
  if (address.is_local)
    emit(lowering, "else");
  if (address.global)
    emit(lowering, "%s", statement_at(lowering, atomic, "global", address.global, old));
  emit(lowering, "}");
  if (atomic->order != RELAXED && atomic->order != RELEASE)
    emit(lowering, "%s;", atomic->fence);
  return old;
}

static struct place resolve(struct lowering *lowering, const struct atomic *atomic,
                            LLVMValueRef pointer, uint32_t action) {
  return place_resolve(lowering, (struct reference){.pointer = pointer,
                                                    .bytes = lane_bytes(atomic->bits),
                                                    .alignment = lane_bytes(atomic->bits),
                                                    .action = action});
}

/* The expected value is read plainly, and is written only if the comparison fails. */
static const char *write_compare_exchange(struct lowering *lowering, struct atomic *atomic,
                                          LLVMValueRef call, struct place place) {
  LLVMValueRef pointer = LLVMGetOperand(call, 1);
  const char *expected =
      access_load(lowering, resolve(lowering, atomic, pointer, ACTION_READ), atomic->bits, 1);
  atomic->operands[0] = expected;
  const char *old = write_operation(lowering, atomic, place);
  emit(lowering, "if (%s != %s) {", old, expected);
  access_store(lowering, resolve(lowering, atomic, pointer, ACTION_WRITE), atomic->bits, 1, old,
               NULL);
  emit(lowering, "}");
  return format(lowering, "%s == %s", old, expected);
}

const char *write_atomic(struct lowering *lowering, LLVMValueRef call) {
  struct atomic atomic = {0};
  if (!read_call(lowering, call, &atomic)) {
    refuse(lowering, "it calls %s, which has no body", called_name(lowering, call));
    return NULL;
  }
  if (lane_bytes(atomic.bits) < sizeof(uint32_t))
    refuse(lowering, "it has an atomic on fewer than 32 bits");
  enum form form = atomic.operation->form;
  atomic.operands[0] = atomic.operation->constant;
  for (unsigned i = form == COMPARE_EXCHANGE; i < atomic.operation->operands; i++)
    atomic.operands[i] = format(lowering, "as_%s(%s)", c_type(lowering, atomic.bits),
                                operand_text(lowering, call, i + 1));
  struct place place = resolve(lowering, &atomic, LLVMGetOperand(call, 0),
                               form == LOAD   ? ACTION_READ
                               : form == INIT ? ACTION_WRITE
                                              : ACTION_ATOMIC);
  if (form == INIT) {
    access_store(lowering, place, atomic.bits, 1, atomic.operands[0], NULL);
    return NULL;
  }
  if (form == COMPARE_EXCHANGE)
    return write_compare_exchange(lowering, &atomic, call, place);
  const char *old = write_operation(lowering, &atomic, place);
  LLVMTypeRef result = LLVMTypeOf(call);
  if (LLVMGetTypeKind(result) == LLVMVoidTypeKind)
    return NULL;
  return integer_bits(result) == 1 ? format(lowering, "%s != 0", old)
                                   : format(lowering, "as_%s(%s)", c_type(lowering, result), old);
}

void write_ordering_fence(struct lowering *lowering, LLVMValueRef call) {
  if (argument_or(call, 1, SEQUENTIAL) != RELAXED)
    emit(lowering, "%s;", fence_for_scope(call, 2));
}
