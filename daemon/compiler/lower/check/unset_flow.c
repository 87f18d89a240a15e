/* Finds the live values and vectors that may be unset, wholly or in some lanes, so that only those
 * pay for a mask at run time.
 *
 * A variable may be unset if some path leads from its declaration to a load without a store. A
 * vector may be if it was copied, in any number of moves, from memory or from such a variable.
 *
 *   int a = 0, b;        a is always set
 *   if (c) b = 1;        b may be unset
 *   float4 v = p[i];     v may be unset in any lane */
#include "daemon/compiler/lower/check/checker.h"

static bool is_vector(LLVMValueRef value) {
  return lanes_of(LLVMTypeOf(value)) > 1;
}

bool moves_lanes(LLVMValueRef instruction) {
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMShuffleVector:
  case LLVMInsertElement:
  case LLVMPHI:
    return true;
  case LLVMSelect:
    return !is_vector(LLVMGetOperand(instruction, 0));
  case LLVMBitCast:
    return lanes_of(LLVMTypeOf(instruction)) ==
           lanes_of(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
  default:
    return false;
  }
}

LLVMValueRef declared_variable(LLVMValueRef instruction) {
  if (!llvm_is_declaration(instruction) || debug_is_parameter(LLVMGetOperand(instruction, 1)))
    return NULL;
  return LLVMIsAAllocaInst(debug_declared_address(instruction));
}

/* Notes that a value may be unset, and gives it a mask if it is live. Returns whether that is news.
 */
static bool note_unset(struct lowering *lowering, LLVMValueRef value, uint32_t origin) {
  struct unset_facts *facts = unset_facts_of(lowering, value);
  if (facts->may_be_unset)
    return false;
  facts->may_be_unset = true;
  facts->origin = origin;
  if (!facts_of(lowering, value)->live)
    return true;
  /* Further masks stay in the frame, for the reason that live_values.h gives. */
  struct function *function = function_of(lowering, value);
  bool has_room = checker_of(lowering)->mask_counts[function->index]++ < most_registers(function);
  facts->mask = add_counter(lowering, has_room ? function : NULL);
  return true;
}

/* Variables are followed through a function in batches, with a bit of one word for each. */
enum { BATCH_SIZE = 64 };

struct event {
  enum { DECLARED, STORED, LOADED } kind;
  uint32_t block;
  uint64_t variable; /* its bit */
};

struct batch {
  LLVMValueRef variables[BATCH_SIZE];
  struct event *events; /* in the function's order */
  size_t event_count;
};

struct edge {
  uint32_t from, to;
};

/* A function, as far as it concerns its variables. Its blocks are numbered in their order. */
struct sketch {
  struct table numbers; /* of blocks; and of variables, from 1 */
  uint32_t block_count;
  uint32_t variable_count;
  struct edge *edges; /* by the block that they leave */
  size_t edge_count;
  struct batch **batches;
  size_t batch_count;
};

static uint32_t *number_of(struct sketch *sketch, const void *block_or_variable) {
  return table_at(&sketch->numbers, block_or_variable);
}

static void sketch_variable(struct lowering *lowering, struct sketch *sketch,
                            LLVMValueRef variable) {
  if (sketch->variable_count % BATCH_SIZE == 0)
    APPEND(lowering->arena, sketch->batches, sketch->batch_count,
           must(arena_alloc(lowering->arena, sizeof(struct batch))));
  sketch->batches[sketch->batch_count - 1]->variables[sketch->variable_count % BATCH_SIZE] =
      variable;
  *number_of(sketch, variable) = ++sketch->variable_count;
}

static void sketch_event(struct lowering *lowering, struct sketch *sketch, LLVMValueRef at,
                         uint32_t block) {
  struct event event = {DECLARED, block, 0};
  LLVMValueRef variable = declared_variable(at);
  if (LLVMIsALoadInst(at) || LLVMIsAStoreInst(at)) {
    event.kind = LLVMIsAStoreInst(at) ? STORED : LOADED;
    variable = LLVMGetOperand(at, event.kind == STORED);
  }
  const uint32_t *number = variable ? table_find(&sketch->numbers, variable) : NULL;
  if (!number)
    return;
  struct batch *batch = sketch->batches[(*number - 1) / BATCH_SIZE];
  event.variable = UINT64_C(1) << (*number - 1) % BATCH_SIZE;
  APPEND(lowering->arena, batch->events, batch->event_count, event);
}

static struct sketch sketch_of(struct lowering *lowering, LLVMValueRef function) {
  struct sketch sketch = {.numbers.record_size = sizeof(uint32_t)};
  FOR_EACH_BLOCK (block, function)
    *number_of(&sketch, block) = sketch.block_count++;
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at))
    if (variable_at(lowering, at))
      sketch_variable(lowering, &sketch, at);
  FOR_EACH_BLOCK (block, function) {
    uint32_t number = *number_of(&sketch, block);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
      sketch_event(lowering, &sketch, at, number);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
      struct edge edge = {number, *number_of(&sketch, LLVMGetSuccessor(end, i))};
      APPEND(lowering->arena, sketch.edges, sketch.edge_count, edge);
    }
  }
  table_free(&sketch.numbers);
  return sketch;
}

/* Carries the unset variables through all blocks once, and adds those that are loaded so to
 * `read_unset`. Returns whether a loop has brought more of them back to its head. */
static bool sweep(const struct sketch *sketch, const struct batch *batch, uint64_t *unset_at_start,
                  uint64_t *read_unset) {
  bool again = false;
  size_t next_event = 0;
  size_t next_edge = 0;
  for (uint32_t block = 0; block < sketch->block_count; block++) {
    uint64_t unset = unset_at_start[block];
    for (; next_event < batch->event_count && batch->events[next_event].block == block;
         next_event++) {
      const struct event *event = &batch->events[next_event];
      if (event->kind == LOADED)
        *read_unset |= unset & event->variable;
      else
        unset = event->kind == STORED ? unset & ~event->variable : unset | event->variable;
    }
    for (; next_edge < sketch->edge_count && sketch->edges[next_edge].from == block; next_edge++) {
      uint32_t to = sketch->edges[next_edge].to;
      again |= to <= block && unset & ~unset_at_start[to];
      unset_at_start[to] |= unset;
    }
  }
  return again;
}

/* Notes the variables that can be loaded after their declaration, or the function's entry, with no
 * store between. */
static void find_unset_variables(struct lowering *lowering, LLVMValueRef function) {
  const struct sketch sketch = sketch_of(lowering, function);
  for (size_t i = 0; i < sketch.batch_count; i++) {
    AUTO_FREE uint64_t *unset_at_start = xalloc(sketch.block_count, sizeof *unset_at_start);
    unset_at_start[0] = UINT64_MAX;
    uint64_t read_unset = 0;
    for (bool again = true; again;)
      again = sweep(&sketch, sketch.batches[i], unset_at_start, &read_unset);
    for (; read_unset; read_unset &= read_unset - 1)
      note_unset(lowering, sketch.batches[i]->variables[__builtin_ctzll(read_unset)], 0);
  }
}

static bool follow_load(struct lowering *lowering, LLVMValueRef load, LLVMValueRef pointer) {
  const struct live_value *live = variable_at(lowering, pointer);
  if (live)
    return unset_facts_of(lowering, pointer)->mask && note_unset(lowering, load, live->object);
  return note_unset(lowering, load, target_of(lowering, pointer));
}

static bool follow(struct lowering *lowering, LLVMValueRef at) {
  if (LLVMIsAStoreInst(at))
    return variable_at(lowering, LLVMGetOperand(at, 1)) &&
           unset_facts_of(lowering, LLVMGetOperand(at, 0))->may_be_unset &&
           note_unset(lowering, LLVMGetOperand(at, 1), 0);
  if (!is_vector(at))
    return false;
  if (LLVMIsALoadInst(at))
    return follow_load(lowering, at, LLVMGetOperand(at, 0));
  if (builtin_called(at)->copies_lanes)
    return note_unset(lowering, at, target_of(lowering, LLVMGetOperand(at, 1)));
  for (unsigned i = 0; moves_lanes(at) && i < ir_operand_count(at); i++) {
    const struct unset_facts *source = unset_facts_of(lowering, LLVMGetOperand(at, i));
    if (source->may_be_unset && is_vector(LLVMGetOperand(at, i)))
      return note_unset(lowering, at, source->origin);
  }
  return false;
}

void find_unset(struct lowering *lowering) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  checker_of(lowering)->mask_counts =
      must(arena_array(lowering->arena, lowering->function_count, sizeof(unsigned)));
  FOR_EACH_INSTRUCTION (at, lowering)
    if (declared_variable(at))
      unset_facts_of(lowering, declared_variable(at))->declaration = at;
  for (size_t i = 0; i < lowering->function_count; i++)
    find_unset_variables(lowering, lowering->functions[i]->value);
  for (bool changed = true; changed;) {
    changed = false;
    FOR_EACH_INSTRUCTION (at, lowering)
      changed |= follow(lowering, at);
  }
}
