/* Writing the kernel out as OpenCL C, for the macros of daemon/worker/engine/runtime.cl.
 *
 * A text for a value binds tightly and has no effect, so it may be used anywhere and repeated. The
 * functions that need statements add them to the body. */
#pragma once

#include "daemon/compiler/lower/c_types.h"

#define say(lowering, ...)                                                                         \
  (text_format(&(lowering)->body, __VA_ARGS__), text_add(&(lowering)->body, "\n"))

/* Declares a new variable with that value, and gives its name. */
const char *let(struct lowering *lowering, const char *type, const char *value);

/* ---- values.c ---- */

const char *value_text(struct lowering *lowering, LLVMValueRef value);
const char *signed_text(struct lowering *lowering, LLVMValueRef value);

static inline const char *operand_text(struct lowering *lowering, LLVMValueRef user,
                                       unsigned index) {
  return value_text(lowering, LLVMGetOperand(user, index));
}

/* A pointer's value as an integer, which is the same through all arguments that alias. */
const char *address_text(struct lowering *lowering, LLVMValueRef pointer);

/* A pointer that has been moved by `count` times `stride` bytes. See POINTER_ADVANCED. */
const char *advanced_text(struct lowering *lowering, const char *pointer, const char *count,
                          uint64_t stride);

/* What an instruction without effects, or a constant expression, computes. It binds loosely. */
const char *computation_text(struct lowering *lowering, LLVMValueRef value);

/* ---- access.c ---- */

/* Memory whose bounds have been checked. Where the guard fails, a load gives zeros and a store does
 * nothing. */
struct place {
  enum { IN_FRAME, IN_LOCAL, IN_GLOBAL, ANYWHERE } space;
  const char *base; /* a pointer; for ANYWHERE the object's number; unused in a frame */
  const char *offset;
  uint64_t alignment;
  bool is_volatile;
  const char *guard; /* may be NULL */

  /* From place_reach(), for the checker. */
  uint32_t point;
  uint32_t target;    /* may be ANY_OBJECT */
  const char *object; /* its number */
  const char *within; /* the offset in it */
  const char *fits; /* as the guard, but false in a local argument's padding, which has no shadow */
  const char *size; /* its size, if there is a guard */
};

struct reach {
  LLVMValueRef pointer;
  const char *index; /* a long by which to move the pointer first; may be NULL */
  uint64_t stride;   /* of the index */
  uint64_t bytes;
  uint64_t alignment;
  uint32_t action;
};

/* Unless the bytes lie within the pointer's object, faults the thread or tells the checker. */
struct place place_reach(struct lowering *lowering, struct reach reach);
struct place place_of_object(struct lowering *lowering, uint32_t index);
struct place place_moved(struct lowering *lowering, struct place place, const char *bytes);

const char *place_load(struct lowering *lowering, struct place place, LLVMTypeRef type);
const char *place_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        const char *value);

/* `value` where the guard holds, and otherwise zeros. */
const char *place_guarded(struct lowering *lowering, struct place place, LLVMTypeRef type,
                          const char *value);

/* The place is in local or global memory. */
const char *place_pointer(struct lowering *lowering, struct place place, const char *type);

/* Where a guard has failed, these move those bytes of a vector or a struct that do lie within their
 * objects, as a program that overruns with a wide access expects. `variable` is a name. */
void place_partial_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        const char *variable);
void place_partial_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                         const char *value);
void place_partial_copy(struct lowering *lowering, struct place target, struct place source,
                        uint64_t bytes);

void place_copy(struct lowering *lowering, struct place target, struct place source,
                uint64_t bytes);
void place_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes);

/* ---- registers.c ---- */

/* `type` is the cell's own, or the four lanes that stand for its three. */
const char *cell_load(struct lowering *lowering, const struct cell *cell, LLVMTypeRef type);
void cell_store(struct lowering *lowering, const struct cell *cell, LLVMTypeRef type,
                const char *value);

/* ---- calls.c, pointer_calls.c, printf.c ---- */

/* Each gives the call's result, which binds loosely and must be used once, or NULL for none. */
const char *write_call(struct lowering *lowering, LLVMValueRef call);
const char *write_vector_move(struct lowering *lowering, LLVMValueRef call);
const char *write_two_results(struct lowering *lowering, LLVMValueRef call,
                              const struct prototype *prototype);
const char *write_atomic(struct lowering *lowering, LLVMValueRef call,
                         const struct prototype *prototype);
const char *write_async_copy(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype);
const char *called_name(struct lowering *lowering, LLVMValueRef call);
const char *write_printf(struct lowering *lowering, LLVMValueRef call);

/* The arguments from `first` up to `end`, as the built-in wants them, with commas between. */
const char *arguments_text(struct lowering *lowering, LLVMValueRef call,
                           const struct prototype *prototype, unsigned first, unsigned end);
