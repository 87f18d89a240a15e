/* Built-ins that take pointers. The driver's own cannot follow ours, so each becomes checked
 * accesses around a call on values, or on a private temporary. */
#include "daemon/compiler/ir/mangling.h"
#include "daemon/compiler/lower/check/checker.h"

#include <inttypes.h>
#include <stdlib.h>

/* vload4, vstore_half_rte, vloada_half3, ... */
const char *write_vector_move(struct lowering *lowering, LLVMValueRef call) {
  const char *name = called_name(lowering, call);
  bool stores = builtin_called(call)->pointers == POINTERS_WRITTEN;
  const char *half = strstr(name, "_half");
  unsigned lanes = (unsigned)strtoul(name + strcspn(name, "123456789"), NULL, 10);
  lanes = lanes ? lanes : 1;
  unsigned stride = lanes == 3 && half && half[-1] == 'a' ? 4 : lanes;
  LLVMTypeRef type =
      half ? integer_type(lowering, 2, lanes) : LLVMTypeOf(stores ? LLVMGetOperand(call, 0) : call);
  struct place place = place_reach(
      lowering, (struct reach){.pointer = LLVMGetOperand(call, stores + 1U),
                               .index = signed_text(lowering, LLVMGetOperand(call, stores)),
                               .stride = (uint64_t)stride * lane_bytes(type),
                               .bytes = (uint64_t)lanes * lane_bytes(type),
                               .alignment = lane_bytes(type),
                               .action = stores ? ACTION_WRITE : ACTION_READ});
  if (!stores && !half)
    return watched_load(lowering, place, type, all_lanes(type));
  if (!stores)
    return spell(lowering, "vload%s(0, (half *)&%s)", half,
                 let(lowering, spell(lowering, "any_%s", c_type(lowering, type)),
                     watched_load(lowering, place, type, all_lanes(type))));
  const char *value = operand_text(lowering, call, 0);
  if (half) {
    const char *bits = let(lowering, spell(lowering, "any_%s", c_type(lowering, type)), "0");
    say(lowering, "vstore%s(%s, 0, (half *)&%s);", half, value, bits);
    value = bits;
  }
  watched_store(lowering, place, type, all_lanes(type), value,
                half ? "0" : unset_lanes(lowering, LLVMGetOperand(call, 0)));
  return NULL;
}

static struct place reach_parameter(struct lowering *lowering, LLVMValueRef call,
                                    const struct prototype *prototype, unsigned index,
                                    uint32_t action) {
  LLVMTypeRef type = parameter_type(lowering, &prototype->parameters[index]);
  return place_reach(lowering, (struct reach){.pointer = LLVMGetOperand(call, index),
                                              .bytes = (uint64_t)lanes_of(type) * lane_bytes(type),
                                              .alignment = size_of(lowering, type),
                                              .action = action});
}

/* sincos, frexp, ...: the last parameter takes a second result. */
const char *write_two_results(struct lowering *lowering, LLVMValueRef call,
                              const struct prototype *prototype) {
  unsigned last = prototype->count - 1;
  LLVMTypeRef type = parameter_type(lowering, &prototype->parameters[last]);
  struct place place = reach_parameter(lowering, call, prototype, last, ACTION_WRITE);
  const char *second = let(lowering, parameter_c_type(lowering, &prototype->parameters[last]), "0");
  const char *first = let(lowering, c_type(lowering, LLVMTypeOf(call)),
                          spell(lowering, "%s(%s, &%s)", called_name(lowering, call),
                                arguments_text(lowering, call, prototype, 0, last), second));
  const char *bits = spell(lowering, "as_%s(%s)", c_type(lowering, type), second);
  watched_store(lowering, place, type, all_lanes(type), bits, "0");
  return first;
}

const char *write_atomic(struct lowering *lowering, LLVMValueRef call,
                         const struct prototype *prototype) {
  struct place place = reach_parameter(lowering, call, prototype, 0, ACTION_ATOMIC);
  place.is_volatile = true;
  watch_atomic(lowering, place, lane_bytes(parameter_type(lowering, &prototype->parameters[0])),
               !builtin_called(call)->only_replaces);
  const char *result =
      spell(lowering, "as_%s(%s(%s%s%s))", c_type(lowering, LLVMTypeOf(call)),
            called_name(lowering, call),
            place_pointer(lowering, place, parameter_c_type(lowering, &prototype->parameters[0])),
            prototype->count > 1 ? ", " : "",
            arguments_text(lowering, call, prototype, 1, prototype->count));
  return place_guarded(lowering, place, LLVMTypeOf(call), result);
}

/* Each thread copies its share at once, and waiting for the event is a barrier. A stride applies to
 * the side in global memory. */
const char *write_async_copy(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype) {
  uint64_t bytes = size_of(lowering, parameter_type(lowering, &prototype->parameters[0]));
  const char *strided = strstr(called_name(lowering, call), "strided")
                            ? spell(lowering, "mad_sat((long)nth, %s, 0L)",
                                    signed_text(lowering, LLVMGetOperand(call, 3)))
                            : "nth";
  say(lowering, "for (ulong nth = FLAT_LOCAL_ID; nth < %s; nth += GROUP_SIZE) {",
      operand_text(lowering, call, 2));
  struct place places[2];
  for (unsigned side = 2; side-- > 0;) {
    LLVMValueRef pointer = LLVMGetOperand(call, side);
    places[side] = place_reach(
        lowering, (struct reach){.pointer = pointer,
                                 .index = ir_space(pointer) == SPACE_LOCAL ? "nth" : strided,
                                 .stride = bytes,
                                 .bytes = bytes,
                                 .alignment = bytes,
                                 .action = side ? ACTION_READ : ACTION_WRITE});
  }
  watched_copy(lowering, places[0], places[1], bytes);
  say(lowering, "}");
  return "0";
}
