#include "daemon/compiler/lower/live_values.h"

#include "daemon/compiler/lower/c_types.h"
#include "daemon/compiler/lower/objects.h"
#include "daemon/compiler/lower/targets.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
  MAX_REGISTERS = 32,
  MAX_REGISTER_LANES = 64,
  LOOP_WEIGHT_BITS = 3,
  DEEPEST_WEIGHED_LOOP = 8
};

/* In instructions. A function of up to this size gets all the registers, and a longer one fewer. */
enum { LONG_FUNCTION = 8000 };

unsigned most_registers(const struct function *function) {
  return MAX_REGISTERS * LONG_FUNCTION / MAX(function->size, LONG_FUNCTION);
}

/* A use counts eight times as much for each loop around it. */
static double weight_of(struct lowering *lowering, LLVMValueRef user) {
  uint32_t loops = facts_of(lowering, LLVMGetInstructionParent(user))->loops;
  return (double)(1U << LOOP_WEIGHT_BITS * MIN(loops, DEEPEST_WEIGHED_LOOP));
}

static struct live_value *add_live_value(struct lowering *lowering, LLVMValueRef value,
                                         LLVMTypeRef type, uint32_t object) {
  struct live_value *live = must(arena_alloc(lowering->arena, sizeof *live));
  *live =
      (struct live_value){.type = type, .object = object, .function = function_of(lowering, value)};
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
    live->weight += weight_of(lowering, LLVMGetUser(use));
  APPEND(lowering->arena, lowering->live_values, lowering->live_count, live);
  return facts_of(lowering, value)->live = live;
}

struct live_value *add_counter(struct lowering *lowering, struct function *holder) {
  struct live_value *live = must(arena_alloc(lowering->arena, sizeof *live));
  *live = (struct live_value){.type = integer_type(lowering, sizeof(uint32_t), 1),
                              .object = add_private(lowering, sizeof(uint32_t), sizeof(uint32_t)),
                              .function = holder,
                              .in_register = holder != NULL};
  APPEND(lowering->arena, lowering->live_values, lowering->live_count, live);
  return live;
}

/* Whether an access covers the whole variable. clang moves a vector of three as one of four. */
static bool fills(LLVMTypeRef accessed, LLVMTypeRef declared) {
  return accessed == declared || (lanes_of(declared) == 3 && lanes_of(accessed) == 4 &&
                                  lane_type(accessed) == lane_type(declared));
}

static void consider_variable(struct lowering *lowering, LLVMValueRef variable) {
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  LLVMValueRef stored = NULL;
  unsigned stores = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(variable); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMValueRef value = LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) : LLVMIsALoadInst(user);
    if (!value || value == variable || !fills(LLVMTypeOf(value), type))
      return;
    stored = value == user ? stored : value;
    stores += value != user;
  }
  if (!is_c_type(type))
    return;
  struct live_value *live =
      add_live_value(lowering, variable, type, facts_of(lowering, variable)->object);
  if (stores == 1 && LLVMIsAArgument(stored) && !ir_is_pointer(stored))
    live->argument = stored;
}

static bool has_point_after(struct lowering *lowering, const void *value_or_block,
                            LLVMBasicBlockRef block) {
  return facts_of(lowering, LLVMGetBasicBlockTerminator(block))->points_before !=
         facts_of(lowering, value_or_block)->points_before;
}

/* Whether some path from a value's definition to the start of `block` has a point on it. The search
 * goes backward from the block. */
static bool point_on_the_way(struct lowering *lowering, LLVMValueRef value,
                             LLVMBasicBlockRef block) {
  uint32_t search = facts_of(lowering, value)->order;
  struct bytes pending = {0};
  bool found = false;
  for (;;) {
    for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use && !found;
         use = LLVMGetNextUse(use)) {
      LLVMBasicBlockRef earlier = LLVMGetInstructionParent(LLVMGetUser(use));
      bool home = earlier == LLVMGetInstructionParent(value);
      found = has_point_after(lowering, home ? (void *)value : (void *)earlier, earlier);
      if (!home && facts_of(lowering, earlier)->visit != search)
        must_succeed(bytes_append(&pending, &earlier, sizeof(LLVMBasicBlockRef)));
      facts_of(lowering, earlier)->visit = search;
    }
    if (found || !bytes_length(&pending))
      break;
    memcpy(&block, bytes_front(&pending), sizeof(LLVMBasicBlockRef));
    bytes_consume(&pending, sizeof(LLVMBasicBlockRef));
  }
  bytes_free(&pending);
  return found;
}

static bool crosses_point(struct lowering *lowering, LLVMValueRef value, LLVMValueRef user) {
  LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
  uint32_t points = facts_of(lowering, user)->points_before;
  if (block == LLVMGetInstructionParent(value))
    return points != facts_of(lowering, value)->points_before;
  return points != facts_of(lowering, block)->points_before ||
         point_on_the_way(lowering, value, block);
}

/* Whether a point lies between a value and one of its uses. A phi uses its operand at the end of
 * the block from which it comes. */
static bool is_carried(struct lowering *lowering, LLVMValueRef value) {
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    if (!LLVMIsAPHINode(user) && crosses_point(lowering, value, user))
      return true;
    for (unsigned i = 0; LLVMIsAPHINode(user) && i < LLVMCountIncoming(user); i++)
      if (LLVMGetIncomingValue(user, i) == value &&
          crosses_point(lowering, value,
                        LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(user, i))))
        return true;
  }
  return false;
}

static int heavier_first(const void *a, const void *b) {
  const struct live_value *first = *(struct live_value *const *)a;
  const struct live_value *second = *(struct live_value *const *)b;
  if (first->weight != second->weight)
    return first->weight > second->weight ? -1 : 1;
  return first->object < second->object ? -1 : 1;
}

static void choose_registers(struct lowering *lowering) {
  struct taken {
    unsigned registers;
    unsigned lanes;
  } *all = must(arena_array(lowering->arena, lowering->function_count, sizeof *all));
  if (lowering->live_count)
    qsort(lowering->live_values, lowering->live_count, sizeof(struct live_value *), heavier_first);
  for (size_t i = 0; i < lowering->live_count; i++) {
    struct live_value *live = lowering->live_values[i];
    struct taken *taken = &all[live->function->index];
    if (live->argument || taken->registers >= most_registers(live->function) ||
        taken->lanes + lanes_of(live->type) > MAX_REGISTER_LANES)
      continue;
    live->in_register = true;
    taken->registers++;
    taken->lanes += lanes_of(live->type);
  }
}

/* The count of a spinning loop's trips belongs to the branch of the loop's head. See spins.h. */
static void add_trip_count(struct lowering *lowering, LLVMValueRef branch) {
  uint32_t object = add_private(lowering, sizeof(uint32_t), sizeof(uint32_t));
  add_live_value(lowering, branch, integer_type(lowering, sizeof(uint32_t), 1), object)->weight =
      weight_of(lowering, branch);
}

void find_live_values(struct lowering *lowering) {
  FOR_EACH_INSTRUCTION (at, lowering) {
    uint32_t object;
    uint64_t offset;
    LLVMTypeRef type = LLVMTypeOf(at);
    lowering->at = at;
    if (LLVMIsAAllocaInst(at))
      consider_variable(lowering, at);
    else if (LLVMIsATerminatorInst(at) &&
             facts_of(lowering, LLVMGetInstructionParent(at))->patience)
      add_trip_count(lowering, at);
    else if (is_c_type(type) && !known_address(lowering, at, &object, &offset) &&
             is_carried(lowering, at))
      add_live_value(lowering, at, type,
                     add_private(lowering, lanes_of(type) * lane_bytes(type), lane_bytes(type)));
  }
  choose_registers(lowering);
}
