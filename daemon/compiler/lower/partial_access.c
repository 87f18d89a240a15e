#include "daemon/compiler/lower/partial_access.h"

#include <inttypes.h>

static struct place byte_of(struct lowering *lowering, struct place place) {
  place = place_moved(lowering, place, "byte");
  place.alignment = 1;
  if (place.guard)
    place.guard = format(lowering, "%s < %s", place.within, place.size);
  return place;
}

static void open_block(struct lowering *lowering, const char *guard) {
  emit(lowering, "#if CHECKED\nif (UNLIKELY(!(%s))) {", guard);
}

static void open_loop(struct lowering *lowering, uint64_t bytes) {
  emit(lowering, "#pragma unroll 1\nfor (uint byte = 0; byte < %" PRIu64 "; byte++)", bytes);
}

static void close_block(struct lowering *lowering) {
  emit(lowering, "}\n#endif");
}

void partial_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                  const char *variable) {
  if (!place.guard || lanes_of(type) == 1)
    return;
  open_block(lowering, place.guard);
  const char *copy = let(lowering, c_type(lowering, type), variable);
  open_loop(lowering, (uint64_t)lanes_of(type) * lane_bytes(type));
  emit(lowering, "((uchar *)&%s)[byte] = %s;\n%s = %s;", copy,
       place_load(lowering, byte_of(lowering, place), integer_type(lowering, 1, 1)), variable,
       copy);
  close_block(lowering);
}

void partial_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                   const char *value) {
  if (!place.guard || lanes_of(type) == 1)
    return;
  open_block(lowering, place.guard);
  const char *copy = let(lowering, c_type(lowering, type), value);
  open_loop(lowering, (uint64_t)lanes_of(type) * lane_bytes(type));
  text_add(&lowering->body,
           place_store(lowering, byte_of(lowering, place), integer_type(lowering, 1, 1),
                       format(lowering, "((uchar *)&%s)[byte]", copy)));
  close_block(lowering);
}

void partial_copy(struct lowering *lowering, struct place target, struct place source,
                  uint64_t bytes) {
  if (!target.guard && !source.guard)
    return;
  LLVMTypeRef type = integer_type(lowering, 1, 1);
  open_block(lowering, format(lowering, "%s && %s", target.guard ? target.guard : "1",
                              source.guard ? source.guard : "1"));
  open_loop(lowering, bytes);
  text_add(&lowering->body, place_store(lowering, byte_of(lowering, target), type,
                                        place_load(lowering, byte_of(lowering, source), type)));
  close_block(lowering);
}
