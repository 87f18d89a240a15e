/* Finds the *forks*: the branches across which two lanes of one warp may race.
 *
 * A fork has two *sides*, which are stretches of blocks that follow each other, but of which the
 * first cannot lead to the second. Lanes that take different sides run in no particular order until
 * they meet at the block that the first side leads to. Each lane keeps the set of sides that it is
 * in, and the worker's lanes.cl compares those.
 *
 *   if (a && b) {
 *     tile[i] = x;        ENTER_SIDES(0x1);
 *   } else {
 *     y = tile[j];        ENTER_SIDES(0x100000000);
 *   }
 *   ...                   LEAVE_SIDES(0x100000001);      after the join
 *
 * After a `break`, a `continue` or a `return`, the second side is the code that it skips. A lane
 * that jumps past the place where the sides meet leaves its side at once, since others of that side
 * may go on without it.
 *
 * Only a fork whose sides may clash is followed, and none with a barrier, which takes a whole group
 * one way. It gets a *slot*, which is its place in the set, and differs from those of the forks
 * around it. If there is none left, its races are taken for lockstep. */
#include "daemon/compiler/lower/check/checker.h"
#include "daemon/compiler/lower/flow.h"
#include "daemon/compiler/lower/lockstep.h"
#include "daemon/compiler/lower/points.h"

#include <inttypes.h>
#include <sys/param.h>

enum { SLOTS = 32 };

/* The blocks from `first` up to `end`. */
struct side {
  uint32_t first, end;
};

static struct fork_facts *forks_of(struct lowering *lowering, const void *block_or_function) {
  return table_at(&checker_of(lowering)->fork_facts, block_or_function);
}

static struct footprint footprint_of(uint32_t target, uint32_t actions) {
  uint64_t objects = target == ANY_OBJECT ? UINT64_MAX : UINT64_C(1) << target % 64;
  return (struct footprint){actions & ACTION_READ ? objects : 0,
                            actions & ~ACTION_READ ? objects : 0, false};
}

static void add_footprint(struct footprint *sum, struct footprint more) {
  sum->read |= more.read;
  sum->written |= more.written;
  sum->has_barrier |= more.has_barrier;
}

static bool may_clash(struct footprint a, struct footprint b) {
  return (a.written & (b.read | b.written)) || (a.read & b.written);
}

static void add_instruction(struct lowering *lowering, struct footprint *sum, LLVMValueRef at) {
  Hd__Point__Kind kind;
  sum->has_barrier |= is_point(at, &kind) && kind == HD__POINT__KIND__BARRIER;
  if (ir_defined_callee(at)) {
    add_footprint(sum, forks_of(lowering, ir_defined_callee(at))->own);
    return;
  }
  uint32_t actions = shared_actions(at);
  for (unsigned i = 0; actions && i < ir_operand_count(at); i++) {
    LLVMValueRef operand = LLVMGetOperand(at, i);
    if (ir_is_pointer(operand) && !LLVMIsAFunction(operand) && ir_space(operand) != SPACE_PRIVATE)
      add_footprint(sum, footprint_of(target_of(lowering, operand), actions));
  }
}

static void find_footprints(struct lowering *lowering, LLVMValueRef function) {
  uint32_t number = 0;
  FOR_EACH_BLOCK (block, function) {
    struct footprint own = {0};
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
      add_instruction(lowering, &own, at);
    *forks_of(lowering, block) = (struct fork_facts){.number = number++, .own = own};
    add_footprint(&forks_of(lowering, function)->own, own);
  }
}

/* The earliest block that `from` leads to, among those from `first` on, or NO_BLOCK. */
static uint32_t first_target(struct lowering *lowering, const struct flow *flow, uint32_t from,
                             uint32_t first) {
  LLVMValueRef end = LLVMGetBasicBlockTerminator(flow->blocks[from].block);
  uint32_t earliest = NO_BLOCK;
  for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
    uint32_t target = forks_of(lowering, LLVMGetSuccessor(end, i))->number;
    earliest = target >= first ? MIN(earliest, target) : earliest;
  }
  return earliest;
}

/* Looks for the fork whose second side begins with the block `second`. Its first is the longest
 * stretch before that which holds whole loops, and does not lead there. */
static bool find_sides(struct lowering *lowering, const struct flow *flow, uint32_t second,
                       struct side sides[2]) {
  uint32_t end = flow->count, back_target = NO_BLOCK;
  sides[0] = sides[1] = (struct side){second, second};
  for (uint32_t at = second; at--;) {
    end = MIN(end, first_target(lowering, flow, at, second));
    back_target = MIN(back_target, flow->blocks[at].back_target);
    if (end == second)
      break;
    if (back_target >= at) {
      sides[0].first = at;
      sides[1].end = end;
    }
  }
  return sides[0].first < second;
}

static struct footprint side_footprint(struct lowering *lowering, const struct flow *flow,
                                       struct side side) {
  struct footprint sum = {0};
  for (uint32_t at = side.first; at < side.end; at++)
    add_footprint(&sum, forks_of(lowering, flow->blocks[at].block)->own);
  return sum;
}

static bool holds(struct side side, uint32_t block) {
  return side.first <= block && block < side.end;
}

/* Lanes that complete need not wait for each other, so they stay in their sides. */
static bool is_last_block(struct lowering *lowering, LLVMBasicBlockRef block) {
  return LLVMGetBasicBlockParent(block) == lowering->kernel && !facts_of(lowering, block)->closes &&
         LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block));
}

/* Lanes stay in the side on their way to the block `meeting`. That is not so if it has a way back
 * to the fork, since a lane that then takes the other side comes after them. */
static void mark_side(struct lowering *lowering, const struct flow *flow, struct side side,
                      uint32_t meeting, uint64_t bit) {
  for (uint32_t at = side.first; at < side.end; at++) {
    const struct flow_block *block = &flow->blocks[at];
    meeting = block->back_target < side.first ? NO_BLOCK : meeting;
    if (block->first_source < side.first)
      forks_of(lowering, block->block)->enters |= bit;
  }
  for (uint32_t at = side.first; at < side.end; at++) {
    LLVMValueRef end = LLVMGetBasicBlockTerminator(flow->blocks[at].block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
      LLVMBasicBlockRef target = LLVMGetSuccessor(end, i);
      struct fork_facts *next = forks_of(lowering, target);
      if (next->number == meeting)
        next->leaves |= is_last_block(lowering, target) ? 0 : bit;
      else if (!holds(side, next->number))
        forks_of(lowering, flow->blocks[at].block)->escapes |= bit;
    }
  }
}

static void add_fork(struct lowering *lowering, const struct flow *flow,
                     const struct side sides[2]) {
  struct footprint footprints[2] = {side_footprint(lowering, flow, sides[0])};
  if (!footprints[0].read && !footprints[0].written)
    return;
  footprints[1] = side_footprint(lowering, flow, sides[1]);
  uint32_t taken = 0;
  for (uint32_t at = sides[0].first; at < sides[1].end; at++)
    taken |= forks_of(lowering, flow->blocks[at].block)->slots;
  if (!may_clash(footprints[0], footprints[1]) || footprints[0].has_barrier ||
      footprints[1].has_barrier || taken == UINT32_MAX)
    return;
  uint32_t slot = (uint32_t)__builtin_ctz(~taken);
  lowering->map->fork_slots = MAX(lowering->map->fork_slots, slot + 1);
  for (uint32_t i = 0; i < 2; i++) {
    mark_side(lowering, flow, sides[i], sides[1].end, UINT64_C(1) << (slot + i * SLOTS));
    for (uint32_t at = sides[i].first; at < sides[i].end; at++) {
      struct fork_facts *block = forks_of(lowering, flow->blocks[at].block);
      block->slots |= 1U << slot;
      add_footprint(&block->opposite, footprints[!i]);
    }
  }
}

static void inherit(struct fork_facts *inner, const struct fork_facts *outer) {
  inner->slots |= outer->slots;
  add_footprint(&inner->opposite, outer->opposite);
}

/* A kept function lies in the forks around all calls to it. */
static void find_forks_in(struct lowering *lowering, LLVMValueRef function) {
  struct flow flow = flow_of(lowering, function);
  FOR_EACH_BLOCK (block, function)
    inherit(forks_of(lowering, block), forks_of(lowering, function));
  struct side sides[2];
  for (uint32_t second = 1; second < flow.count; second++)
    if (flow.blocks[second].sources && find_sides(lowering, &flow, second, sides))
      add_fork(lowering, &flow, sides);
  for (LLVMValueRef at = ir_first(function); at; at = ir_next(at))
    if (ir_defined_callee(at))
      inherit(forks_of(lowering, ir_defined_callee(at)),
              forks_of(lowering, LLVMGetInstructionParent(at)));
}

void find_forks(struct lowering *lowering) {
  if (!lowering->map->warps || !CHECKS(lowering, RACE))
    return;
  for (size_t i = lowering->function_count; i--;)
    find_footprints(lowering, lowering->functions[i]->value);
  for (size_t i = 0; i < lowering->function_count; i++)
    find_forks_in(lowering, lowering->functions[i]->value);
}

void forks_begin(struct lowering *lowering) {
  if (lowering->map->fork_slots)
    emit(lowering, "BEGIN_FORKS;");
}

static bool precedes_code(LLVMValueRef instruction) {
  Hd__Point__Kind kind;
  return LLVMIsAPHINode(instruction) ||
         (is_point(instruction, &kind) && kind == HD__POINT__KIND__JOIN);
}

static void write_change(struct lowering *lowering, const char *macro, uint64_t sides) {
  if (!sides)
    return;
  span_open(lowering);
  emit(lowering, "%s(0x%" PRIx64 "UL);", macro, sides);
}

void forks_follow(struct lowering *lowering, LLVMValueRef instruction) {
  if (!lowering->map->fork_slots)
    return;
  const struct fork_facts *block = forks_of(lowering, LLVMGetInstructionParent(instruction));
  LLVMValueRef previous = LLVMGetPreviousInstruction(instruction);
  if (!precedes_code(instruction) && (!previous || precedes_code(previous))) {
    write_change(lowering, "LEAVE_SIDES", block->leaves);
    write_change(lowering, "ENTER_SIDES", block->enters);
  }
  if (LLVMIsATerminatorInst(instruction))
    write_change(lowering, "LEAVE_SIDES", block->escapes);
}

bool is_forked(struct lowering *lowering, uint32_t target, uint32_t action) {
  return lowering->map->fork_slots && lowering->at &&
         may_clash(footprint_of(target, action),
                   forks_of(lowering, LLVMGetInstructionParent(lowering->at))->opposite);
}
