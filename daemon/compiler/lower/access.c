#include "daemon/compiler/lower/access.h"

#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/partial_access.h"

static void announce(struct lowering *lowering, struct access access) {
  CALL_INSTRUMENTS(lowering, at_access, lowering, &access);
}

const char *access_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        uint32_t lanes) {
  const char *value = let(lowering, c_type(lowering, type), place_load(lowering, place, type));
  partial_load(lowering, place, type, value);
  announce(lowering, (struct access){ACCESS_LOAD, place, value, .type = type, .lanes = lanes});
  return value;
}

/* With instruments, only the lanes that the source names are stored, so that what they are shown is
 * all that happens. */
void access_store(struct lowering *lowering, struct place place, LLVMTypeRef type, uint32_t lanes,
                  const char *value, LLVMValueRef stored) {
  struct access access = {ACCESS_STORE, place,          value,
                          .type = type, .lanes = lanes, .stored = stored};
  if (!lowering->instrument_count || lanes == all_lanes(type)) {
    announce(lowering, access);
    text_add(&lowering->body, place_store(lowering, place, type, value));
    partial_store(lowering, place, type, value);
    return;
  }
  for (unsigned lane = 0; lane < lanes_of(type); lane++) {
    access.lanes = lanes & 1U << lane;
    if (!access.lanes)
      continue;
    announce(lowering, access);
    text_add(&lowering->body, place_store(lowering, place_of_lane(lowering, place, type, lane),
                                          lane_type(type), lane_text(lowering, value, type, lane)));
  }
}

void access_copy(struct lowering *lowering, struct place target, struct place source,
                 uint64_t bytes) {
  announce(lowering, (struct access){ACCESS_COPY, target, .bytes = bytes, .source = &source});
  place_copy(lowering, target, source, bytes);
  partial_copy(lowering, target, source, bytes);
}

void access_copy_byte(struct lowering *lowering, struct place target, struct place source) {
  announce(lowering,
           (struct access){ACCESS_COPY, target, .is_piece = true, .bytes = 1, .source = &source});
  place_copy(lowering, target, source, 1);
}

void access_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes) {
  announce(lowering, (struct access){ACCESS_FILL, target, byte, .bytes = bytes});
  place_fill(lowering, target, byte, bytes);
}

void access_atomic(struct lowering *lowering, struct place place, LLVMTypeRef type,
                   enum atomic_use use) {
  announce(lowering,
           (struct access){ACCESS_ATOMIC, place, .type = type, .lanes = 1, .atomic_use = use});
}

void access_announce_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                           const char *value) {
  announce(lowering,
           (struct access){ACCESS_STORE, place, value, .type = type, .lanes = all_lanes(type)});
}

struct real_address real_address_of(struct lowering *lowering, struct place place) {
  if (place.space == IN_FRAME)
    return (struct real_address){.global = format(lowering, "IN_FRAME(%s)", place.offset)};
  if (place.space != ANYWHERE) {
    const char *address = format(lowering, "%s + (%s)", place.base, place.offset);
    return place.space == IN_LOCAL ? (struct real_address){.local = address}
                                   : (struct real_address){.global = address};
  }
  const char *object = place.base;
  const char *offset = format(lowering, "OBJECT_OFFSET(%s) + (%s)", object, place.offset);
  return (struct real_address){
      .is_local = format(lowering, "(%s >= FIRST_LOCAL && %s < FIRST_PRIVATE)", object, object),
      .local = format(lowering, "locals + %s", offset),
      .global = format(lowering, "%s >= FIRST_PRIVATE ? IN_FRAME(%s) : GLOBAL_BASE(%s) + (%s)",
                       object, offset, object, place.offset)};
}
