#include "daemon/compiler/lower/flow.h"

#include <sys/param.h>

static void add_edge(struct flow *flow, uint32_t from, uint32_t to, uint32_t *last_source) {
  struct flow_block *target = &flow->blocks[to];
  if (to <= from) {
    flow->blocks[from].back_target = MIN(flow->blocks[from].back_target, to);
    target->loop_end = from;
  } else if (*last_source != from + 1) {
    *last_source = from + 1;
    target->first_source = MIN(target->first_source, from);
    target->sources++;
  }
}

static void find_loops(struct lowering *lowering, struct flow *flow) {
  uint32_t *open = must(arena_array(lowering->arena, flow->count, sizeof *open));
  uint32_t depth = 0;
  for (uint32_t i = 0; i < flow->count; i++) {
    while (depth && flow->blocks[open[depth - 1]].loop_end < i)
      depth--;
    if (flow->blocks[i].loop_end != NO_BLOCK)
      open[depth++] = i;
    flow->blocks[i].loop = depth ? open[depth - 1] : NO_BLOCK;
  }
}

struct flow flow_of(struct lowering *lowering, LLVMValueRef function) {
  struct numbering {
    uint32_t number;
    uint32_t last_source; /* plus 1 */
  };
  struct table numbers = {.record_size = sizeof(struct numbering)};
  struct flow flow = {
      must(arena_array(lowering->arena, LLVMCountBasicBlocks(function), sizeof *flow.blocks)), 0};
  FOR_EACH_BLOCK (block, function) {
    ((struct numbering *)table_at(&numbers, block))->number = flow.count;
    flow.blocks[flow.count++] = (struct flow_block){block, NO_BLOCK, 0, NO_BLOCK, NO_BLOCK, 0};
  }
  for (uint32_t from = 0; from < flow.count; from++) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(flow.blocks[from].block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
      struct numbering *to = table_at(&numbers, LLVMGetSuccessor(end, i));
      add_edge(&flow, from, to->number, &to->last_source);
    }
  }
  table_free(&numbers);
  find_loops(lowering, &flow);
  return flow;
}

/* Counts the edges to `head` from within its loop. With `instead`, it leads them there. */
static unsigned back_edges(const struct flow *flow, uint32_t head, LLVMBasicBlockRef instead) {
  unsigned count = 0;
  for (uint32_t from = head; from <= flow->blocks[head].loop_end; from++) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(flow->blocks[from].block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
      if (LLVMGetSuccessor(end, i) != flow->blocks[head].block)
        continue;
      count++;
      if (instead)
        LLVMSetSuccessor(end, i, instead);
    }
  }
  return count;
}

/* Outer loops come first, so an inner one that ends with the same block ends before them. */
void flow_merge_back_edges(struct lowering *lowering, LLVMValueRef function) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  struct flow flow = flow_of(lowering, function);
  for (uint32_t i = 0; i < flow.count; i++) {
    const struct flow_block *head = &flow.blocks[i];
    if (head->loop_end == NO_BLOCK || LLVMIsAPHINode(LLVMGetFirstInstruction(head->block)) ||
        back_edges(&flow, i, NULL) < 2)
      continue;
    LLVMBasicBlockRef latch = LLVMAppendBasicBlockInContext(context, function, "");
    LLVMMoveBasicBlockAfter(latch, flow.blocks[head->loop_end].block);
    back_edges(&flow, i, latch);
    LLVMPositionBuilderAtEnd(builder, latch);
    LLVMBuildBr(builder, head->block);
  }
  LLVMDisposeBuilder(builder);
}
