/* Turns the kernel's pointers into *places*, which are real addresses whose bounds have been
 * checked, and reads and writes there.
 *
 *   *p       ulong a1 = t21 - POINTER_TO(1);
 *            bool a2 = FITS(a1, 4UL, size1);
 *            if (UNLIKELY(!a2)) STRAY(0, 4, t21);
 *            ... GUARD(a2) ? *(global any_uint *)(buffer1 + a1) : 0
 *
 * STRAY faults the thread, and GUARD is then always true. In a checked job STRAY records a hit and
 * the thread goes on, so GUARD keeps the access from being made. An address that is known to be in
 * bounds has no test. An access is cut into the widest pieces that its alignment allows.
 *
 * Instruments do not see the loads and stores that are made here. The kernel's own go through
 * access.h. */
#pragma once

#include "daemon/compiler/lower/c_types.h"

/* The bytes that an instruction means to access. */
struct reference {
  LLVMValueRef pointer;
  const char *index; /* a long by which to move the pointer first; may be NULL */
  uint64_t stride;   /* of the index */
  uint64_t bytes;
  uint64_t alignment;
  uint32_t action; /* ACTION_READ, ACTION_WRITE or ACTION_ATOMIC */
};

/* Where the guard fails, a load gives zeros and a store does nothing. */
struct place {
  enum { IN_FRAME, IN_LOCAL, IN_GLOBAL, ANYWHERE } space;
  const char *base; /* a pointer; for ANYWHERE the object's number; unused in a frame */
  const char *offset;
  uint64_t alignment;
  bool is_volatile;
  const char *guard; /* NULL if the bytes are known to be in bounds */

  /* Set by place_resolve(). */
  uint32_t target;    /* may be ANY_OBJECT */
  const char *object; /* the object's number */
  const char *within; /* the offset in the object */
  uint32_t point;     /* the access's ACCESS point, or 0 */

  /* Set with the guard. */
  const char *pointer;
  const char *size;      /* of the object */
  const char *in_bounds; /* a variable; unlike the guard, false in a local argument's padding */
};

/* Emits the test of the bounds, if one is needed. */
struct place place_resolve(struct lowering *lowering, struct reference reference);

/* An expression for the number of a pointer's object if that lies in the space, and otherwise 0. */
const char *object_in_space(struct lowering *lowering, const char *pointer,
                            enum address_space space);

/* The start of an object, with no test. */
struct place place_of_object(struct lowering *lowering, uint32_t index);
struct place place_moved(struct lowering *lowering, struct place place, const char *bytes);
struct place place_of_lane(struct lowering *lowering, struct place place, LLVMTypeRef type,
                           unsigned lane);

/* These return an expression and statements, and emit neither. */
const char *place_load(struct lowering *lowering, struct place place, LLVMTypeRef type);
const char *place_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        const char *value);

/* `value` where the guard holds, and otherwise zeros. */
const char *place_guarded(struct lowering *lowering, struct place place, LLVMTypeRef type,
                          const char *value);

/* These emit their statements. */
void place_copy(struct lowering *lowering, struct place target, struct place source,
                uint64_t bytes);
void place_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes);
