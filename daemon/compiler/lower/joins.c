#include "daemon/compiler/lower/joins.h"

#include "daemon/compiler/lower/flow.h"
#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/points.h"

#include <llvm-c/DebugInfo.h>
#include <sys/param.h>

/* Lanes need not meet only to complete. */
static bool only_completes(struct lowering *lowering, LLVMBasicBlockRef block) {
  Hd__Point__Kind kind;
  LLVMValueRef at = LLVMGetFirstInstruction(block);
  while (is_point(at, &kind) && kind == HD__POINT__KIND__STATEMENT)
    at = LLVMGetNextInstruction(at);
  return LLVMIsAReturnInst(at) && LLVMGetBasicBlockParent(block) == lowering->kernel;
}

static bool is_join(struct lowering *lowering, const struct flow *flow, uint32_t number) {
  const struct flow_block *block = &flow->blocks[number];
  if (!block->sources || block->loop_end != NO_BLOCK || only_completes(lowering, block->block))
    return false;
  uint32_t loop = flow->blocks[block->first_source].loop;
  return block->sources > 1 || (loop != NO_BLOCK && flow->blocks[loop].loop_end < number);
}

static void add_content(struct region *region, LLVMBasicBlockRef block) {
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
    Hd__Point__Kind kind;
    enum region_content content = has_effect(at) ? REGION_EFFECTS : REGION_ARITHMETIC;
    if (is_point(at, &kind)) {
      region->has_points = true;
      bool burns_fuel = kind == HD__POINT__KIND__LOOP || kind == HD__POINT__KIND__SPIN ||
                        kind == HD__POINT__KIND__CALL;
      bool is_plain = kind == HD__POINT__KIND__STATEMENT || kind == HD__POINT__KIND__RETURNED ||
                      kind == HD__POINT__KIND__JOIN;
      content = burns_fuel ? REGION_LOOPS : is_plain ? REGION_STATEMENTS : REGION_EFFECTS;
    }
    region->content = MAX(region->content, content);
  }
}

/* Walks up from the join, and moves the start up until no edge enters the region from the side or
 * leaves it backward. It steps over the regions within. False if the join is in the middle of a
 * loop that a `goto` enters. */
static bool find_start(struct lowering *lowering, const struct flow *flow, uint32_t join,
                       struct region *region) {
  region->start = flow->blocks[join].first_source;
  for (uint32_t at = join - 1;;) {
    const struct flow_block *block = &flow->blocks[at];
    if (block->back_target <= region->start)
      region->start = block->back_target - 1;
    if (at == region->start)
      return true;
    if (block->loop_end != NO_BLOCK && block->loop_end >= join)
      return false;
    add_content(region, block->block);
    const struct region *inner = facts_of(lowering, block->block)->closes;
    region->start = MIN(region->start, inner ? inner->start : block->first_source);
    region->content = MAX(region->content, inner ? inner->content : REGION_ARITHMETIC);
    at = inner ? inner->start : at - 1;
  }
}

/* A lane that waits at a join is shown at what it will do next. */
static LLVMMetadataRef location_after(const struct flow *flow, const struct region *region) {
  for (LLVMValueRef at = LLVMGetFirstInstruction(region->join); at;) {
    if (LLVMGetDebugLocLine(at) && !LLVMIsAPHINode(at) && !LLVMIsATerminatorInst(at))
      return LLVMInstructionGetDebugLoc(at);
    bool falls_on = LLVMIsABranchInst(at) && !LLVMIsConditional(at) &&
                    LLVMGetSuccessor(at, 0) == LLVMGetNextBasicBlock(LLVMGetInstructionParent(at));
    at = falls_on ? ir_next(at) : LLVMGetNextInstruction(at);
  }
  LLVMValueRef end = LLVMGetBasicBlockTerminator(region->join);
  if (!LLVMGetDebugLocLine(end))
    end = LLVMGetBasicBlockTerminator(flow->blocks[region->start].block);
  return LLVMInstructionGetDebugLoc(end);
}

static void add_region(struct lowering *lowering, const struct flow *flow, uint32_t join) {
  struct region found = {.join = flow->blocks[join].block};
  if (!find_start(lowering, flow, join, &found))
    return;
  struct region *region = must(arena_copy(lowering->arena, &found, sizeof found));
  struct facts *start = facts_of(lowering, flow->blocks[region->start].block);
  region->inner = start->opens;
  start->opens = facts_of(lowering, region->join)->closes = region;
  LLVMValueRef first = LLVMGetFirstInstruction(region->join);
  while (LLVMIsAPHINode(first))
    first = LLVMGetNextInstruction(first);
  if (region->has_points)
    point_plant(lowering, first, location_after(flow, region), HD__POINT__KIND__JOIN);
}

void mark_joins(struct lowering *lowering) {
  for (size_t i = 0; lowering->map->warps && i < lowering->function_count; i++) {
    flow_merge_back_edges(lowering, lowering->functions[i]->value);
    struct flow flow = flow_of(lowering, lowering->functions[i]->value);
    for (uint32_t number = 1; number < flow.count; number++)
      if (is_join(lowering, &flow, number))
        add_region(lowering, &flow, number);
  }
}
