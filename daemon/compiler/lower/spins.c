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

static void mark_function(struct lowering *lowering, struct analysis *analysis,
                          LLVMValueRef function) {
  struct flow flow = flow_of(lowering, function);
  uint32_t *by_loop = must(arena_array(lowering->arena, flow.count, sizeof *by_loop));
  uint32_t *own = table_at(&analysis->patience, function);
  for (uint32_t i = 0; i < flow.count; i++) {
    for (LLVMValueRef at = LLVMGetFirstInstruction(flow.blocks[i].block); at;
         at = LLVMGetNextInstruction(at)) {
      uint32_t patience = patience_of(analysis, at);
      *own = least(*own, patience);
      if (patience)
        spread(analysis, at);
      if (flow.blocks[i].loop != NO_BLOCK)
        by_loop[flow.blocks[i].loop] = least(by_loop[flow.blocks[i].loop], patience);
    }
  }
  for (uint32_t i = 0; i < flow.count; i++) {
    uint32_t head = flow.blocks[i].loop;
    if (head != NO_BLOCK && by_loop[head] &&
        table_find(&analysis->polled, LLVMGetBasicBlockTerminator(flow.blocks[i].block))) {
      mark_head(lowering, flow.blocks[head].block, by_loop[head]);
      by_loop[head] = 0;
    }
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
