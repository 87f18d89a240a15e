#include "daemon/compiler/lower/spins.h"

#include "daemon/compiler/lower/flow.h"
#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/points.h"
#include "daemon/compiler/lower/registers.h"

#include <sys/param.h>

/* In trips. A loop that retries a compare-and-swap with a new value ends by itself, but under
 * contention it can take hundreds. */
enum { LOCK_PATIENCE = 32, OTHER_PATIENCE = 4096 };

struct analysis {
  struct table patience; /* by function: the least of any poll in it, or 0 */
  struct table polled;   /* the values and variables that depend on a poll */
};

static uint32_t least(uint32_t a, uint32_t b) {
  return a && b ? MIN(a, b) : a + b;
}

/* 0 if the instruction is no poll. A lock is taken by swapping in, or comparing with, a constant.
 */
static uint32_t patience_of(struct analysis *analysis, LLVMValueRef at) {
  if (ir_defined_callee(at))
    return *(uint32_t *)table_at(&analysis->patience, ir_defined_callee(at));
  if (!shared_actions(at) || !LLVMGetFirstUse(at))
    return 0;
  if (LLVMIsALoadInst(at))
    return LLVMGetVolatile(at) ? OTHER_PATIENCE : 0;
  enum pointer_use use = builtin_called(at)->pointers;
  if (use != POINTERS_ATOMIC && use != POINTERS_ATOMIC_LOAD)
    return 0;
  const char *name = ir_callee_name(at);
  bool swaps = strstr(name, "xchg") || strstr(name, "exchange");
  unsigned operand = strstr(name, "compare_exchange") ? 2 : 1;
  bool locks =
      strstr(name, "test_and_set") || (swaps && LLVMIsAConstantInt(LLVMGetOperand(at, operand)));
  return locks ? LOCK_PATIENCE : OTHER_PATIENCE;
}

static void spread(struct analysis *analysis, LLVMValueRef poll) {
  struct bytes pending = {0};
  must_succeed(bytes_append(&pending, &poll, sizeof(LLVMValueRef)));
  while (bytes_length(&pending)) {
    LLVMValueRef value;
    memcpy(&value, bytes_front(&pending), sizeof(LLVMValueRef));
    bytes_consume(&pending, sizeof(LLVMValueRef));
    if (LLVMIsAStoreInst(value))
      value = LLVMIsAAllocaInst(LLVMGetOperand(value, 1));
    if (!value || table_find(&analysis->polled, value))
      continue;
    table_at(&analysis->polled, value);
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
      must_succeed(bytes_append(&pending, &(LLVMValueRef){LLVMGetUser(use)}, sizeof(LLVMValueRef)));
  }
  bytes_free(&pending);
}

static void mark_head(struct lowering *lowering, LLVMBasicBlockRef head, uint32_t patience) {
  Hd__Point__Kind kind;
  for (LLVMValueRef at = LLVMGetFirstInstruction(head); at; at = LLVMGetNextInstruction(at)) {
    if (is_point(at, &kind) && kind == HD__POINT__KIND__LOOP) {
      point_change_kind(at, HD__POINT__KIND__SPIN);
      facts_of(lowering, head)->patience = patience;
      return;
    }
  }
}

/* What is known of a block. */
struct polling {
  uint32_t patience; /* the least of any poll in it, or 0 */
  uint32_t furthest; /* the last block that it leads to */
  uint32_t reach;    /* if its branch depends on a poll, the last block that its ways lead to */
};

static struct polling *find_polls(struct lowering *lowering, struct analysis *analysis,
                                  const struct flow *flow) {
  struct polling *blocks = must(arena_array(lowering->arena, flow->count, sizeof *blocks));
  struct table numbers = {.record_size = sizeof(uint32_t)};
  for (uint32_t i = flow->count; i--;) {
    LLVMBasicBlockRef block = flow->blocks[i].block;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
      uint32_t patience = patience_of(analysis, at);
      blocks[i].patience = least(blocks[i].patience, patience);
      if (patience)
        spread(analysis, at);
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned j = 0; j < LLVMGetNumSuccessors(end); j++) {
      const uint32_t *next = table_at(&numbers, LLVMGetSuccessor(end, j));
      blocks[i].furthest = MAX(blocks[i].furthest, *next);
    }
    *(uint32_t *)table_at(&numbers, block) = i;
  }
  table_free(&numbers);
  return blocks;
}

/* Makes the variables that a block assigns depend on a poll. False if it does so through a pointer,
 * which may be to any of them. */
static bool spread_assignments(struct analysis *analysis, LLVMBasicBlockRef block) {
  bool all_known = true;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
    if (!LLVMIsAStoreInst(at))
      continue;
    spread(analysis, at);
    all_known &= LLVMIsAAllocaInst(LLVMGetOperand(at, 1)) || shared_actions(at);
  }
  return all_known;
}

/* Follows the ways of a branch on a polled value until they join, or its loop ends. What they
 * assign depends on the poll too, as `done` does in `if (*flag) done = true;`. Returns their reach.
 */
static uint32_t follow_ways(struct analysis *analysis, const struct flow *flow,
                            const struct polling *blocks, uint32_t branch) {
  uint32_t last = flow->blocks[flow->blocks[branch].loop].loop_end;
  uint32_t reach = MAX(blocks[branch].furthest, branch + 1);
  bool goes_back = flow->blocks[branch].back_target <= branch;
  for (uint32_t at = branch + 1; at <= last && (at < reach || goes_back); at++) {
    bool all_known = spread_assignments(analysis, flow->blocks[at].block);
    reach = MAX(reach, MAX(blocks[at].furthest, all_known ? 0 : last + 1));
    goes_back |= flow->blocks[at].back_target <= branch;
  }
  LLVMValueRef phi = reach <= last ? LLVMGetFirstInstruction(flow->blocks[reach].block) : NULL;
  for (; LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
    spread(analysis, phi);
  return reach;
}

static void follow_branches(struct analysis *analysis, const struct flow *flow,
                            struct polling *blocks) {
  for (bool any = true; any;) {
    any = false;
    for (uint32_t i = 0; i < flow->count; i++) {
      if (blocks[i].reach || flow->blocks[i].loop == NO_BLOCK ||
          !table_find(&analysis->polled, LLVMGetBasicBlockTerminator(flow->blocks[i].block)))
        continue;
      blocks[i].reach = follow_ways(analysis, flow, blocks, i);
      any = true;
    }
  }
}

/* 0 if the loop does not spin. A lock that an inner loop takes does not make it impatient. */
static uint32_t loop_patience(const struct flow *flow, const struct polling *blocks,
                              uint32_t head) {
  uint32_t patience = 0;
  bool poll_ends_it = false;
  for (uint32_t i = head; i <= flow->blocks[head].loop_end; i++) {
    if (blocks[i].patience)
      patience =
          least(patience, flow->blocks[i].loop == head ? blocks[i].patience : OTHER_PATIENCE);
    poll_ends_it |= blocks[i].reach > flow->blocks[head].loop_end;
  }
  return poll_ends_it ? patience : 0;
}

static void mark_function(struct lowering *lowering, struct analysis *analysis,
                          LLVMValueRef function) {
  struct flow flow = flow_of(lowering, function);
  struct polling *blocks = find_polls(lowering, analysis, &flow);
  follow_branches(analysis, &flow, blocks);
  uint32_t *own = table_at(&analysis->patience, function);
  for (uint32_t i = 0; i < flow.count; i++) {
    *own = least(*own, blocks[i].patience);
    uint32_t patience = flow.blocks[i].loop == i ? loop_patience(&flow, blocks, i) : 0;
    if (patience)
      mark_head(lowering, flow.blocks[i].block, patience);
  }
}

void mark_spins(struct lowering *lowering) {
  struct analysis analysis = {.patience.record_size = sizeof(uint32_t)};
  for (size_t i = lowering->function_count; lowering->map->warps && i--;)
    mark_function(lowering, &analysis, lowering->functions[i]->value);
  table_free(&analysis.patience);
  table_free(&analysis.polled);
}

/* It must outlast a stop, since a lane may yield, step or run out of fuel in every trip. */
static const struct live_value *trip_count(struct lowering *lowering, LLVMBasicBlockRef head) {
  return facts_of(lowering, LLVMGetBasicBlockTerminator(head))->live;
}

void write_spin(struct lowering *lowering, uint32_t point) {
  LLVMBasicBlockRef head = LLVMGetInstructionParent(lowering->at);
  const struct live_value *trips = trip_count(lowering, head);
  lowering->function->map->waits = true;
  emit(lowering, "SPIN(%u, %s, %u);", point, live_load(lowering, trips, trips->type),
       facts_of(lowering, head)->patience);
}

void write_spin_entry(struct lowering *lowering, LLVMValueRef branch, LLVMBasicBlockRef target) {
  const struct facts *head = facts_of(lowering, target);
  if (head->patience && facts_of(lowering, branch)->order < head->order)
    live_store(lowering, trip_count(lowering, target), trip_count(lowering, target)->type, "0");
}
