/* Shows each access to the shadow of its memory, a unit of up to 8 bytes at a time.
 *
 * A unit's unset bytes are a ulong with 0xff for each. The frame keeps just that, at a fixed
 * distance from the private object. Local memory and buffers have a cell for each grain of their
 * bytes, which also finds races; an object's grain is the largest that no access to it splits. */
#include "daemon/compiler/lower/check/checker.h"

#include <inttypes.h>
#include <sys/param.h>

/* Copies are watched in units of at most this. The worker narrows the grain further if a struct has
 * narrower members. */
enum { MAX_COPIED_GRAIN = 4 };

struct unit {
  struct place place;
  uint64_t bytes;
  uint32_t action;
  const char *bits;  /* that are written */
  const char *unset; /* among those */
  bool is_copy;
};

static bool keeps_cells(const struct lowering *lowering) {
  return lowering->checks & (KIND_BIT(RACE) | KIND_BIT(UNINITIALIZED) | KIND_BIT(NOT_A_NUMBER));
}

static bool is_watched(const struct lowering *lowering, struct place place) {
  if (place.space == IN_FRAME)
    return CHECKS(lowering, UNINITIALIZED);
  return keeps_cells(lowering) &&
         (place.target == ANY_OBJECT ||
          object_at(lowering, place.target)->space != HD__OBJECT__SPACE__CONSTANT);
}

static void note_use(struct lowering *lowering, const struct unit *unit, Hd__Object__Space space) {
  uint32_t grain = (uint32_t)MIN(unit->bytes, unit->place.alignment);
  bool any = unit->place.target == ANY_OBJECT;
  uint32_t end = any ? lowering->first_private : unit->place.target + 1;
  for (uint32_t i = any ? 1 : unit->place.target; i < end; i++) {
    Hd__Object *object = object_at(lowering, i);
    if (object->space != space)
      continue;
    object->grain = object->grain ? MIN(object->grain, grain) : grain;
    object->written |= unit->action != ACTION_READ;
    object->copied_to |= unit->is_copy;
  }
}

static const char *address_in(struct lowering *lowering, const struct place *place, bool local) {
  if (place->space != ANYWHERE)
    return spell(lowering, "%s + (%s)", place->base, place->offset);
  return spell(lowering, local ? "locals + OBJECT_OFFSET(%s) + (%s)" : "GLOBAL_BASE(%s) + (%s)",
               place->object, place->within);
}

static void touch_cells(struct lowering *lowering, const struct unit *unit, bool local,
                        const char *result) {
  const struct place *place = &unit->place;
  const struct cell *epoch = lowering->epochs[local];
  uint32_t racer =
      CHECKS(lowering, RACE)
          ? add_racer(lowering, CHECK_SITE(RACE, .point = place->point, .object = place->target,
                                           .action = unit->action))
          : 0;
  note_use(lowering, unit, local ? HD__OBJECT__SPACE__LOCAL : HD__OBJECT__SPACE__BUFFER);
  say(lowering, "TOUCH_%s(%s, %s, %s, %s, %" PRIu64 ", %u, %u, %u, %s, %s, %s);",
      local ? "LOCAL" : "GLOBAL", result, place->object, place->within,
      address_in(lowering, place, local), unit->bytes, place->point, racer, unit->action,
      epoch ? cell_load(lowering, epoch, epoch->type) : "0", unit->bits, unit->unset);
}

static void touch_frame(struct lowering *lowering, const struct unit *unit, const char *offset,
                        const char *result) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  LLVMTypeRef type = integer_type(lowering, unit->bytes, 1);
  struct place shadow = {.space = IN_FRAME,
                         .offset = spell(lowering, "PRIVATE_SHADOW + %s", offset),
                         .alignment = unit->place.alignment};
  lowering->shadows_frame = true;
  if (unit->action == ACTION_READ)
    say(lowering, "%s = %s;", result, place_load(lowering, shadow, type));
  else
    text_add(&lowering->body,
             place_store(lowering, shadow, type,
                         spell(lowering, "((%s)%s)", c_type(lowering, type), unit->unset)));
}

/* Gives the bytes that were unset. */
static const char *touch(struct lowering *lowering, struct unit unit) {
  const struct place *place = &unit.place;
  if (!is_watched(lowering, *place))
    return "0UL";
  const char *result = let(lowering, "ulong", "0");
  say(lowering, "if (%s) {", place->fits ? place->fits : "1");
  if (place->space == IN_FRAME) {
    touch_frame(lowering, &unit, place->offset, result);
  } else if (place->space != ANYWHERE) {
    touch_cells(lowering, &unit, place->space == IN_LOCAL, result);
  } else {
    say(lowering, "if (%s >= FIRST_PRIVATE) {", place->object);
    touch_frame(lowering, &unit,
                spell(lowering, "OBJECT_OFFSET(%s) + %s", place->object, place->within), result);
    say(lowering, "} else if (%s >= FIRST_LOCAL) {", place->object);
    touch_cells(lowering, &unit, true, result);
    say(lowering, "} else {");
    touch_cells(lowering, &unit, false, result);
    say(lowering, "}");
  }
  say(lowering, "}");
  return result;
}

static const char *touch_to_read(struct lowering *lowering, struct place place, uint64_t bytes) {
  return touch(lowering, (struct unit){place, bytes, ACTION_READ, "0UL", "0UL", false});
}

static struct place lane_place(struct lowering *lowering, struct place place, LLVMTypeRef type,
                               unsigned lane) {
  place = place_moved(lowering, place, spell(lowering, "%u", lane * lane_bytes(type)));
  place.alignment = MIN(place.alignment, lane_bytes(type));
  return place;
}

static void sense_at(struct lowering *lowering, const char *condition, struct place place,
                     struct check_site check_site) {
  check_site.point = place.point;
  check_site.object = place.target;
  sense(lowering, condition, check_site,
        spell(lowering, "POINTER_TO(%s) + %s, 0, 0", place.object, place.within));
}

static void sense_unset(struct lowering *lowering, const char *unset, struct place place,
                        uint32_t action, uint64_t bytes) {
  if (CHECKS(lowering, UNINITIALIZED) && is_watched(lowering, place))
    sense_at(lowering, unset, place, CHECK_SITE(UNSET_READ, .action = action, .size = bytes));
}

static void sense_nan(struct lowering *lowering, struct place place, const char *is_nan,
                      uint64_t bytes) {
  if (is_nan && place.space == IN_GLOBAL && is_watched(lowering, place))
    sense_at(lowering,
             spell(lowering, "%s && IS_INPUT(%s, %s)", is_nan, place.object, place.within), place,
             CHECK_SITE(NAN_READ, .action = ACTION_READ, .size = bytes));
}

const char *watched_load(struct lowering *lowering, struct place place, LLVMTypeRef type,
                         uint32_t lanes) {
  const char *value = let(lowering, c_type(lowering, type), place_load(lowering, place, type));
  place_partial_load(lowering, place, type, value);
  bool passes_on = facts_of(lowering, lowering->at)->may_be_unset;
  const char *mask = "0";
  for (unsigned lane = 0; lowering->checks && lane < lanes_of(type); lane++) {
    if (!(lanes >> lane & 1))
      continue;
    struct place part = lane_place(lowering, place, type, lane);
    const char *unset = touch_to_read(lowering, part, lane_bytes(type));
    if (passes_on)
      mask = spell(lowering, "%s | (%s != 0) << %u", mask, unset, lane);
    else
      sense_unset(lowering, unset, part, ACTION_READ, lane_bytes(type));
    sense_nan(lowering, part, lane_is_nan(lowering, value, type, lane), lane_bytes(type));
  }
  if (passes_on)
    unset_define(lowering, lowering->at, mask);
  return value;
}

void watched_store(struct lowering *lowering, struct place place, LLVMTypeRef type, uint32_t lanes,
                   const char *value, const char *unset) {
  bool whole = !lowering->checks || lanes == all_lanes(type);
  for (unsigned lane = 0; lowering->checks && lane < lanes_of(type); lane++) {
    if (!(lanes >> lane & 1))
      continue;
    struct place part = lane_place(lowering, place, type, lane);
    touch(lowering, (struct unit){part, lane_bytes(type), ACTION_WRITE,
                                  lane_bits(lowering, value, type, lane),
                                  spell(lowering, "(-(ulong)(%s >> %u & 1))", unset, lane), false});
    if (!whole)
      text_add(&lowering->body, place_store(lowering, part, lane_type(type),
                                            lane_text(lowering, value, type, lane)));
  }
  if (!whole)
    return;
  text_add(&lowering->body, place_store(lowering, place, type, value));
  place_partial_store(lowering, place, type, value);
}

/* The bytes come from `source`, or without one are `byte` repeated. */
static void watch_units(struct lowering *lowering, struct place target, const struct place *source,
                        const char *byte, uint64_t bytes) {
  uint64_t sizes = MAX_COPIED_GRAIN | bytes | target.alignment | (source ? source->alignment : 0);
  struct unit unit = {place_moved(lowering, target, "done"),
                      sizes & -sizes,
                      ACTION_WRITE,
                      NULL,
                      "0UL",
                      source != NULL};
  const char *wholly_unset = source ? let(lowering, "bool", "true") : NULL;
  say(lowering, "for (uint done = 0; done < %" PRIu64 "; done += %" PRIu64 ") {", bytes,
      unit.bytes);
  if (source) {
    struct place from = place_moved(lowering, *source, "done");
    unit.unset = touch_to_read(lowering, from, unit.bytes);
    unit.bits = spell(lowering, "(ulong)%s",
                      place_load(lowering, from, integer_type(lowering, unit.bytes, 1)));
    say(lowering, "%s &= %s == BYTES_MASK(%" PRIu64 ");", wholly_unset, unit.unset, unit.bytes);
  } else {
    unit.bits = spell(lowering, "(%s * 0x01010101UL)", byte);
  }
  touch(lowering, unit);
  say(lowering, "}");
  if (source)
    sense_unset(lowering, wholly_unset, *source, ACTION_READ, bytes);
}

void watched_copy(struct lowering *lowering, struct place target, struct place source,
                  uint64_t bytes) {
  if (is_watched(lowering, target) || is_watched(lowering, source))
    watch_units(lowering, target, &source, NULL, bytes);
  place_copy(lowering, target, source, bytes);
  place_partial_copy(lowering, target, source, bytes);
}

void watched_fill(struct lowering *lowering, struct place target, const char *byte,
                  uint64_t bytes) {
  if (is_watched(lowering, target))
    watch_units(lowering, target, NULL, byte, bytes);
  place_fill(lowering, target, byte, bytes);
}

void watch_atomic(struct lowering *lowering, struct place place, uint64_t bytes, bool needs_value) {
  const char *unset =
      touch(lowering, (struct unit){place, bytes, ACTION_ATOMIC, "0UL", "0UL", false});
  if (needs_value)
    sense_unset(lowering, unset, place, ACTION_ATOMIC, bytes);
}

void watch_reset(struct lowering *lowering, uint32_t object, bool set) {
  const Hd__Object *home = object_at(lowering, object);
  if (!CHECKS(lowering, UNINITIALIZED) || !home->size)
    return;
  uint64_t offsets = home->offset | FRAME_GRANULE;
  struct place shadow = {.space = IN_FRAME,
                         .offset = spell(lowering, "PRIVATE_SHADOW + %" PRIu64, home->offset),
                         .alignment = offsets & -offsets};
  lowering->shadows_frame = true;
  place_fill(lowering, shadow, set ? "0" : "255", home->size);
}
