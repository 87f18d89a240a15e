/* What lowering adds for the checker, in terms of the macros in daemon/worker/instruments/check/.
 * Each function adds nothing unless its kind of finding is asked for. See
 * docs/internals/checker.md. */
#pragma once

#include "daemon/compiler/lower/writing.h"

/* A call to this has a pointer, an index and the length of the array that the index is for. */
#define INDEX_MARKER "heddle.index"

#define CHECKS(lowering, kind) (((lowering)->checks & KIND_BIT(kind)) != 0)

/* ---- check sites.c ---- */

#define CHECK_SITE(why, ...)                                                                       \
  ((struct check_site){.cause = HD__CHECK_SITE__CAUSE__##why, __VA_ARGS__})

struct check_site {
  Hd__CheckSite__Cause cause;
  uint32_t point;
  uint32_t object; /* may be 0 or ANY_OBJECT */
  uint32_t action;
  uint64_t size;
  const char *operation;
};

/* Equal check sites on one line are one. */
uint32_t add_check_site(struct lowering *lowering, struct check_site wanted);

/* The number that shadow cells have for the line of a RACE check site. */
uint32_t add_racer(struct lowering *lowering, struct check_site check_site);

/* Adds a statement that sets the check site off if the condition holds. `details` is three values.
 */
void sense(struct lowering *lowering, const char *condition, struct check_site check_site,
           const char *details);

/* Adds a point at which a finding may fault the thread. */
uint32_t add_check_point(struct lowering *lowering);

/* ---- lanes.c ---- */

static inline uint32_t all_lanes(LLVMTypeRef type) {
  return (1U << lanes_of(type)) - 1;
}

/* The lanes that the source really reads or writes: clang moves a whole vector for `v.y = x`. */
uint32_t lanes_read(LLVMValueRef load);
uint32_t lanes_written(LLVMValueRef store);

/* ---- unset_flow.c, unset.c ---- */

/* Whether an instruction only passes its operands' lanes on. */
bool moves_lanes(LLVMValueRef instruction);

/* The alloca whose life begins at an instruction, or NULL. */
LLVMValueRef declared_variable(LLVMValueRef instruction);

/* A mask of the lanes of a value that are not set. */
const char *unset_lanes(struct lowering *lowering, LLVMValueRef value);
void unset_define(struct lowering *lowering, LLVMValueRef instruction, const char *lanes);

/* At the kernel's entry, and before each instruction. */
void unset_begin(struct lowering *lowering);
void unset_follow(struct lowering *lowering, LLVMValueRef instruction);

/* On the way into a phi's block. */
void unset_pass_on(struct lowering *lowering, LLVMValueRef phi, LLVMValueRef value);

/* ---- watch.c: accesses as in access.c, with their shadows ---- */

/* For the instruction in hand, whose unset lanes it defines if it may have some. */
const char *watched_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                         uint32_t lanes);
void watched_store(struct lowering *lowering, struct place place, LLVMTypeRef type, uint32_t lanes,
                   const char *value, const char *unset);
void watched_copy(struct lowering *lowering, struct place target, struct place source,
                  uint64_t bytes);
void watched_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes);
void watch_atomic(struct lowering *lowering, struct place place, uint64_t bytes, bool needs_value);

/* Marks all of a private object as set, or as not. */
void watch_reset(struct lowering *lowering, uint32_t object, bool set);

/* ---- epochs.c ---- */

void epochs_begin(struct lowering *lowering);
void epochs_pass(struct lowering *lowering, LLVMValueRef barrier, uint32_t point);

/* ---- hazards.c ---- */

/* The divisor to use for an integer division: 1 in place of 0. */
const char *checked_divisor(struct lowering *lowering, LLVMValueRef division);

void check_index(struct lowering *lowering, LLVMValueRef marker);

/* After an instruction has got its value. */
void check_for_new_nan(struct lowering *lowering, LLVMValueRef instruction);
void check_arguments_for_nan(struct lowering *lowering);

/* One lane's bits, as a ulong. */
const char *lane_bits(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane);

/* NULL unless NaNs are looked for and the type can hold one. */
const char *lane_is_nan(struct lowering *lowering, const char *value, LLVMTypeRef type,
                        unsigned lane);
