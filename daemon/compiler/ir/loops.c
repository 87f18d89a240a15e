/* Tarjan's strongly connected components. Both of its stacks are linked through the nodes, since
 * an inlined kernel can be too deep for recursion. */
#include "daemon/compiler/ir/loops.h"

#include <stdbool.h>

struct node {
  LLVMBasicBlockRef block;
  struct node *parent; /* on the search path */
  struct node *below;  /* on the stack of unfinished components */
  unsigned order;      /* 0 until visited */
  unsigned lowest;
  unsigned next_successor;
  bool on_stack;
};

struct search {
  struct table nodes;
  struct table *looping;
  struct node *top;
  unsigned visited;
};

static struct node *enter(struct search *search, LLVMBasicBlockRef block, struct node *parent) {
  struct node *node = table_at(&search->nodes, block);
  search->visited++;
  *node = (struct node){.block = block,
                        .parent = parent,
                        .below = search->top,
                        .order = search->visited,
                        .lowest = search->visited,
                        .on_stack = true};
  search->top = node;
  return node;
}

static struct node *leave(struct search *search, struct node *node) {
  if (node->parent && node->lowest < node->parent->lowest)
    node->parent->lowest = node->lowest;
  if (node->lowest != node->order)
    return node->parent;
  bool is_cycle = search->top != node;
  for (; search->top && search->top->order >= node->order; search->top = search->top->below) {
    search->top->on_stack = false;
    if (is_cycle)
      table_at(search->looping, search->top->block);
  }
  return node->parent;
}

static struct node *advance(struct search *search, struct node *node) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(node->block);
  if (node->next_successor == LLVMGetNumSuccessors(branch))
    return leave(search, node);
  LLVMBasicBlockRef block = LLVMGetSuccessor(branch, node->next_successor++);
  const struct node *successor = table_find(&search->nodes, block);
  if (!successor)
    return enter(search, block, node);
  if (successor == node)
    table_at(search->looping, block);
  if (successor->on_stack && successor->order < node->lowest)
    node->lowest = successor->order;
  return node;
}

void loops_find(LLVMValueRef function, struct table *looping) {
  struct search search = {.nodes.record_size = sizeof(struct node), .looping = looping};
  struct node *node = enter(&search, LLVMGetEntryBasicBlock(function), NULL);
  while (node)
    node = advance(&search, node);
  table_free(&search.nodes);
}
