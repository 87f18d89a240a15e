/* What the checker's files share: its state, and the functions that check.c calls from its hooks.
 * Each of those adds nothing unless its kind of finding is asked for.
 *
 *   addresses.c        misaligned pointers, and accesses that a buffer's mode forbids
 *   subscripts.c       overruns of an array that lies within something larger
 *   division.c         zero divisors
 *   nan.c              NaNs that are made, or passed in
 *   shadow.c           the shadow memory, which finds races and unset bytes
 *   barrier_epochs.c   the counts of barriers, by which races are judged
 *   forks.c            the branches across which the lanes of a warp may race
 *   call_paths.c       the callers of a kept function, for a finding's stack
 *   unset_flow.c       which variables and vectors may be unset
 *   unset_masks.c      the masks that follow those at run time
 *   allowances.c       the comments with which a user allows a finding */
#pragma once

#include "daemon/compiler/lower/check/check.h"
#include "daemon/compiler/lower/check_sites.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/registers.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/spans.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

#define CHECKS(lowering, kind) (((lowering)->request->checks & KIND_BIT(kind)) != 0)

/* What is known about the unset lanes of an LLVM value. Every field starts as zero. */
struct unset_facts {
  bool may_be_unset;        /* of a vector, or of an alloca that stands for a live value */
  uint32_t origin;          /* of such a vector: an object that it was loaded from */
  struct live_value *mask;  /* of such a live value: a bit for each lane that is not set */
  LLVMValueRef declaration; /* of an alloca */
};

/* Accesses to shared memory, as sets of objects. Each has the bit of its number modulo 64. */
struct footprint {
  uint64_t read, written;
  bool has_barrier;
};

/* Of a block, or of a function as a whole. See forks.c. */
struct fork_facts {
  uint32_t number;           /* of a block, in its function's flow */
  struct footprint own;      /* with that of its callees */
  struct footprint opposite; /* of the other sides of the forks that it lies in */
  uint32_t slots;            /* that those forks have taken */
  uint64_t enters, leaves;   /* the sides, at a block's start */
  uint64_t escapes;          /* those that it leaves at its end */
};

struct checker {
  struct table fork_facts;
  struct table call_paths; /* how many go through a function, by its value */
  struct table unset_facts;
  unsigned *mask_counts;        /* by function */
  struct live_value *epochs[2]; /* for global memory and for local; NULL if none are needed */
  struct table race_sites;      /* each one's number plus 1, by its check site */
  bool shadows_frame;
};

static inline struct checker *checker_of(const struct lowering *lowering) {
  return instrument_state(lowering, &check_instrument);
}

static inline struct unset_facts *unset_facts_of(struct lowering *lowering,
                                                 const void *value_or_block) {
  return table_at(&checker_of(lowering)->unset_facts, value_or_block);
}

/* Emits a statement that records a hit of the check site if the condition holds. `details` is three
 * values, with commas between. */
static inline void emit_check(struct lowering *lowering, const char *condition,
                              struct check_site site, const char *details) {
  const char *number = site_text(lowering, add_check_site(lowering, site));
  span_open(lowering);
  emit(lowering, "if (UNLIKELY(%s))\nRECORD_HIT(%s, %s, %s);", condition, number,
       point_text(lowering, site.point), details);
}

/* addresses.c */
void check_address(struct lowering *lowering, const struct reference *reference,
                   struct place *place);

/* subscripts.c */
void mark_subscripts(struct lowering *lowering);
void check_subscript(struct lowering *lowering, LLVMValueRef instruction);

/* division.c */
const char *check_divisor(struct lowering *lowering, LLVMValueRef division, const char *value);

/* nan.c */
void check_for_new_nan(struct lowering *lowering);
void check_arguments_for_nan(struct lowering *lowering);

/* The test of one lane. NULL unless NaNs are looked for and the type can hold one. */
const char *lane_is_nan(struct lowering *lowering, const char *value, LLVMTypeRef type,
                        unsigned lane);

/* shadow.c */
unsigned shadow_cost(struct lowering *lowering, LLVMValueRef instruction);
void shadow_access(struct lowering *lowering, const struct access *access);
void shadow_finish(struct lowering *lowering);

/* Marks all of a private object as set, or as unset. */
void shadow_reset(struct lowering *lowering, uint32_t object, bool set);

/* barrier_epochs.c */
void add_epochs(struct lowering *lowering);
void epochs_begin(struct lowering *lowering);
void epochs_pass(struct lowering *lowering, LLVMValueRef barrier);
void epochs_follow(struct lowering *lowering, LLVMValueRef instruction);

/* forks.c */
void find_forks(struct lowering *lowering);
void forks_begin(struct lowering *lowering);
void forks_follow(struct lowering *lowering, LLVMValueRef instruction);

/* Whether an access of the instruction in hand may clash with one across a fork. */
bool is_forked(struct lowering *lowering, uint32_t target, uint32_t action);

/* call_paths.c */
void call_paths_begin(struct lowering *lowering);
void call_paths_call(struct lowering *lowering, LLVMValueRef instruction);
void call_paths_return(struct lowering *lowering, LLVMValueRef instruction);

/* unset_flow.c */
void find_unset(struct lowering *lowering);

/* Whether an instruction only passes its operands' lanes on. */
bool moves_lanes(LLVMValueRef instruction);

/* The alloca whose life begins at an instruction, or NULL. */
LLVMValueRef declared_variable(LLVMValueRef instruction);

/* unset_masks.c */
void unset_begin(struct lowering *lowering);
void unset_follow(struct lowering *lowering, LLVMValueRef instruction);
void unset_pass_on(struct lowering *lowering, LLVMValueRef phi, LLVMValueRef value);

/* These read and set the mask of a value's lanes that are not set. */
const char *unset_lanes(struct lowering *lowering, LLVMValueRef value);
void unset_define(struct lowering *lowering, LLVMValueRef instruction, const char *lanes);

/* allowances.c */
void find_allowances(struct lowering *lowering);
