#include "daemon/compiler/lower/pointer_calls.h"

#include "daemon/compiler/lower/access.h"
#include "daemon/compiler/lower/values.h"

#include <stdlib.h>

const char *write_vector_move(struct lowering *lowering, LLVMValueRef call) {
  const char *name = called_name(lowering, call);
  bool stores = builtin_called(call)->pointers == POINTERS_WRITTEN;
  const char *half = strstr(name, "_half");
  unsigned lanes = (unsigned)strtoul(name + strcspn(name, "123456789"), NULL, 10);
  lanes = lanes ? lanes : 1;
  unsigned stride = lanes == 3 && half && half[-1] == 'a' ? 4 : lanes;
  LLVMTypeRef type =
      half ? integer_type(lowering, 2, lanes) : LLVMTypeOf(stores ? LLVMGetOperand(call, 0) : call);
  struct place place = place_resolve(
      lowering, (struct reference){.pointer = LLVMGetOperand(call, stores + 1U),
                                   .index = signed_text(lowering, LLVMGetOperand(call, stores)),
                                   .stride = (uint64_t)stride * lane_bytes(type),
                                   .bytes = (uint64_t)lanes * lane_bytes(type),
                                   .alignment = lane_bytes(type),
                                   .action = stores ? ACTION_WRITE : ACTION_READ});
  if (!stores && !half)
    return access_load(lowering, place, type, all_lanes(type));
  if (!stores)
    return format(lowering, "vload%s(0, (half *)&%s)", half,
                  let(lowering, format(lowering, "any_%s", c_type(lowering, type)),
                      access_load(lowering, place, type, all_lanes(type))));
  const char *value = operand_text(lowering, call, 0);
  if (half) {
    const char *bits = let(lowering, format(lowering, "any_%s", c_type(lowering, type)), "0");
    emit(lowering, "vstore%s(%s, 0, (half *)&%s);", half, value, bits);
    value = bits;
  }
  access_store(lowering, place, type, all_lanes(type), value,
               half ? NULL : LLVMGetOperand(call, 0));
  return NULL;
}

static struct place resolve_parameter(struct lowering *lowering, LLVMValueRef call,
                                      const struct prototype *prototype, unsigned index,
                                      uint32_t action) {
  LLVMTypeRef type = parameter_type(lowering, &prototype->parameters[index]);
  return place_resolve(lowering,
                       (struct reference){.pointer = LLVMGetOperand(call, index),
                                          .bytes = (uint64_t)lanes_of(type) * lane_bytes(type),
                                          .alignment = size_of(lowering, type),
                                          .action = action});
}

const char *write_two_results(struct lowering *lowering, LLVMValueRef call,
                              const struct prototype *prototype) {
  unsigned last = prototype->count - 1;
  LLVMTypeRef type = parameter_type(lowering, &prototype->parameters[last]);
  struct place place = resolve_parameter(lowering, call, prototype, last, ACTION_WRITE);
  const char *second = let(lowering, parameter_c_type(lowering, &prototype->parameters[last]), "0");
  const char *first = let(lowering, c_type(lowering, LLVMTypeOf(call)),
                          format(lowering, "%s(%s, &%s)", called_name(lowering, call),
                                 arguments_text(lowering, call, prototype, 0, last), second));
  const char *bits = format(lowering, "as_%s(%s)", c_type(lowering, type), second);
  access_store(lowering, place, type, all_lanes(type), bits, NULL);
  return first;
}

/* Each thread copies its share at once, and waiting for the event is a barrier. A stride applies to
 * the side in global memory. */
const char *write_async_copy(struct lowering *lowering, LLVMValueRef call,
                             const struct prototype *prototype) {
  uint64_t bytes = size_of(lowering, parameter_type(lowering, &prototype->parameters[0]));
  const char *strided = strstr(called_name(lowering, call), "strided")
                            ? format(lowering, "mad_sat((long)nth, %s, 0L)",
                                     signed_text(lowering, LLVMGetOperand(call, 3)))
                            : "nth";
  emit(lowering, "for (ulong nth = FLAT_LOCAL_ID; nth < %s; nth += OWN_GROUP_SIZE) {",
       operand_text(lowering, call, 2));
  struct place places[2];
  for (unsigned side = 2; side-- > 0;) {
    LLVMValueRef pointer = LLVMGetOperand(call, side);
    places[side] = place_resolve(
        lowering, (struct reference){.pointer = pointer,
                                     .index = ir_space(pointer) == SPACE_LOCAL ? "nth" : strided,
                                     .stride = bytes,
                                     .bytes = bytes,
                                     .alignment = bytes,
                                     .action = side ? ACTION_READ : ACTION_WRITE});
  }
  access_copy(lowering, places[0], places[1], bytes);
  emit(lowering, "}");
  return "0";
}

static struct place resolve_bytes(struct lowering *lowering, LLVMValueRef call, unsigned index,
                                  uint64_t bytes) {
  return place_resolve(lowering, (struct reference){.pointer = LLVMGetOperand(call, index),
                                                    .bytes = bytes,
                                                    .alignment = ir_argument_alignment(call, index),
                                                    .action = index ? ACTION_READ : ACTION_WRITE});
}

/* It ends at the first byte that is out of bounds, so a wild size takes no longer than the object
 * allows. memmove goes backward if the target comes later. */
static void write_byte_loop(struct lowering *lowering, LLVMValueRef call, bool copies) {
  const char *size = operand_text(lowering, call, 2);
  const char *index = "(long)nth";
  if (builtin_called(call)->may_overlap)
    index = format(lowering, "(long)(%s > %s ? %s - 1 - nth : nth)",
                   address_text(lowering, LLVMGetOperand(call, 0)),
                   address_text(lowering, LLVMGetOperand(call, 1)), size);
  emit(lowering, "for (ulong nth = 0; nth < %s; nth++) {", size);
  struct place places[2];
  for (unsigned side = copies ? 2 : 1; side-- > 0;) {
    places[side] =
        place_resolve(lowering, (struct reference){.pointer = LLVMGetOperand(call, side),
                                                   .index = index,
                                                   .stride = 1,
                                                   .bytes = 1,
                                                   .action = side ? ACTION_READ : ACTION_WRITE});
    emit(lowering, "if (!%s)\nbreak;", places[side].guard);
  }
  if (copies)
    access_copy_byte(lowering, places[0], places[1]);
  else
    access_fill(lowering, places[0], operand_text(lowering, call, 1), 1);
  emit(lowering, "}");
}

void write_byte_move(struct lowering *lowering, LLVMValueRef call, bool copies) {
  LLVMValueRef size = LLVMGetOperand(call, 2);
  if (!LLVMIsAConstantInt(size) || builtin_called(call)->may_overlap) {
    write_byte_loop(lowering, call, copies);
    return;
  }
  uint64_t bytes = LLVMConstIntGetZExtValue(size);
  if (bytes && copies) {
    struct place source = resolve_bytes(lowering, call, 1, bytes);
    access_copy(lowering, resolve_bytes(lowering, call, 0, bytes), source, bytes);
  } else if (bytes) {
    access_fill(lowering, resolve_bytes(lowering, call, 0, bytes), operand_text(lowering, call, 1),
                bytes);
  }
}
