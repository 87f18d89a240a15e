/* Shows each access to the shadow of its memory, a *unit* of up to 8 bytes at a time.
 *
 * Local memory and buffers have shadow cells, which the worker's TOUCH macros update. They find
 * races, and say which bytes of the unit were unset, as a ulong with 0xff for each. An object's
 * granularity, the bytes that share a cell, is the largest that no access to it splits.
 *
 *   x = p[i];      ulong unset = 0;
 *                  TOUCH_GLOBAL(unset, object, offset, address, 4, point, ...);
 *                  if (unset) RECORD_HIT(...);
 *
 * Private memory cannot race, so its shadow is only those bytes of 0xff. They lie in a second half
 * of the frame, PRIVATE_SHADOW bytes after the bytes that they describe. */
#include "daemon/compiler/lower/check/checker.h"
#include "daemon/compiler/lower/lockstep.h"

#include <inttypes.h>
#include <sys/param.h>

/* Copies are shown in units of at most this many bytes. The worker narrows the granularity further
 * if a struct has narrower members. */
enum { MAX_COPIED_UNIT = 4 };

/* A shadow cell has room for the number of a race site up to this. */
enum { MAX_RACE_SITES = 1 << 14 };

struct unit {
  struct place place;
  uint64_t bytes;
  uint32_t action;
  const char *bits;  /* that are written */
  const char *unset; /* among those */
  bool is_copy;
};

static bool keeps_cells(const struct lowering *lowering) {
  return lowering->request->checks &
         (KIND_BIT(RACE) | KIND_BIT(UNINITIALIZED) | KIND_BIT(NOT_A_NUMBER));
}

unsigned shadow_cost(struct lowering *lowering, LLVMValueRef instruction) {
  enum { FRAME_COST = 1, CELL_COST = 8 };
  if (shared_actions(instruction))
    return keeps_cells(lowering) ? CELL_COST : 0;
  return CHECKS(lowering, UNINITIALIZED) ? FRAME_COST : 0;
}

static bool has_shadow(const struct lowering *lowering, struct place place) {
  if (place.space == IN_FRAME)
    return CHECKS(lowering, UNINITIALIZED);
  return keeps_cells(lowering) &&
         (place.target == ANY_OBJECT ||
          object_at(lowering, place.target)->space != HD__OBJECT__SPACE__CONSTANT);
}

/* Tells the worker, through the map, what shadow the objects need that a unit may lie in. */
static void note_use(struct lowering *lowering, const struct unit *unit, Hd__Object__Space space) {
  uint32_t bytes = (uint32_t)MIN(unit->bytes, unit->place.alignment);
  bool any = unit->place.target == ANY_OBJECT;
  uint32_t end = any ? lowering->first_private : unit->place.target + 1;
  for (uint32_t i = any ? 1 : unit->place.target; i < end; i++) {
    Hd__Object *object = object_at(lowering, i);
    bool is_variable = object->space == HD__OBJECT__SPACE__VARIABLE;
    if ((is_variable ? HD__OBJECT__SPACE__BUFFER : object->space) != space)
      continue;
    object->granularity = object->granularity ? MIN(object->granularity, bytes) : bytes;
    object->written |= unit->action != ACTION_READ;
    object->copied_to |= unit->is_copy;
  }
}

static const char *address_in(struct lowering *lowering, const struct place *place, bool local) {
  if (place->space != ANYWHERE)
    return format(lowering, "%s + (%s)", place->base, place->offset);
  return format(lowering, local ? "locals + OBJECT_OFFSET(%s) + (%s)" : "GLOBAL_BASE(%s) + (%s)",
                place->object, place->within);
}

/* Returns the number by which shadow cells name a RACE check site. That of a write is followed by
 * its SAME_VALUE check site. */
static uint32_t add_race_site(struct lowering *lowering, struct check_site site) {
  Hd__Resumable *map = lowering->map;
  uint32_t race = add_check_site(lowering, site);
  uint32_t *known = table_at(&checker_of(lowering)->race_sites, map->check_sites[race]);
  if (*known)
    return *known - 1;
  site.cause = HD__CHECK_SITE__CAUSE__SAME_VALUE;
  if (site.action == ACTION_WRITE)
    add_check_site(lowering, site);
  APPEND(lowering->arena, map->race_sites, map->n_race_sites, race);
  if (map->n_race_sites == MAX_RACE_SITES)
    refuse(lowering, "it shares memory between threads on more than %d lines", MAX_RACE_SITES);
  *known = (uint32_t)map->n_race_sites;
  return *known - 1;
}

static void touch_cells(struct lowering *lowering, const struct unit *unit, bool local,
                        const char *result) {
  const struct place *place = &unit->place;
  const struct live_value *epoch = checker_of(lowering)->epochs[local];
  uint32_t race_site =
      CHECKS(lowering, RACE)
          ? add_race_site(lowering, CHECK_SITE(RACE, .point = place->point, .object = place->target,
                                               .action = unit->action))
          : 0;
  note_use(lowering, unit, local ? HD__OBJECT__SPACE__LOCAL : HD__OBJECT__SPACE__BUFFER);
  const char *point = point_text(lowering, place->point);
  emit(lowering, "TOUCH_%s(%s, %s, %s, %s, %" PRIu64 ", %s, %s, %u, %s, %s, %s, %d);",
       local ? "LOCAL" : "GLOBAL", result, place->object, place->within,
       address_in(lowering, place, local), unit->bytes, point,
       outline_number(lowering, NUMBER_OF_OTHER, race_site), unit->action,
       epoch ? outline_input(lowering, "uint", live_load(lowering, epoch, epoch->type)) : "0",
       unit->bits, unit->unset, is_forked(lowering, place->target, unit->action));
}

static void touch_frame(struct lowering *lowering, const struct unit *unit, const char *offset,
                        const char *result) {
  if (!CHECKS(lowering, UNINITIALIZED))
    return;
  LLVMTypeRef type = integer_type(lowering, unit->bytes, 1);
  struct place shadow = {.space = IN_FRAME,
                         .offset = format(lowering, "PRIVATE_SHADOW + %s", offset),
                         .alignment = unit->place.alignment};
  checker_of(lowering)->shadows_frame = true;
  if (unit->action == ACTION_READ)
    emit(lowering, "%s = %s;", result, place_load(lowering, shadow, type));
  else
    text_add(&lowering->body,
             place_store(lowering, shadow, type,
                         format(lowering, "((%s)%s)", c_type(lowering, type), unit->unset)));
}

/* Shows one unit to the shadow, if it has one and is in bounds. Returns the bytes that were
 * unset. */
static const char *touch(struct lowering *lowering, struct unit unit) {
  const struct place *place = &unit.place;
  if (!has_shadow(lowering, *place))
    return "0UL";
  const char *result = let(lowering, "ulong", "0");
  emit(lowering, "if (%s) {",
       place->in_bounds ? format(lowering, "GUARD(%s)", place->in_bounds) : "1");
  if (place->space == IN_FRAME) {
    touch_frame(lowering, &unit, place->offset, result);
  } else if (place->space != ANYWHERE) {
    touch_cells(lowering, &unit, place->space == IN_LOCAL, result);
  } else {
    emit(lowering, "if (%s >= FIRST_PRIVATE) {", place->object);
    touch_frame(lowering, &unit,
                format(lowering, "OBJECT_OFFSET(%s) + %s", place->object, place->within), result);
    emit(lowering, "} else if (%s >= FIRST_LOCAL) {", place->object);
    touch_cells(lowering, &unit, true, result);
    emit(lowering, "} else {");
    touch_cells(lowering, &unit, false, result);
    emit(lowering, "}");
  }
  emit(lowering, "}");
  return result;
}

static const char *touch_to_read(struct lowering *lowering, struct place place, uint64_t bytes) {
  return touch(lowering, (struct unit){place, bytes, ACTION_READ, "0UL", "0UL", false});
}

static void check_at(struct lowering *lowering, const char *condition, struct place place,
                     struct check_site site) {
  site.point = place.point;
  site.object = place.target;
  emit_check(lowering, condition, site,
             format(lowering, "POINTER_TO(%s) + %s, 0, 0", place.object, place.within));
}

static void check_unset(struct lowering *lowering, const char *unset, struct place place,
                        uint32_t action, uint64_t bytes) {
  if (CHECKS(lowering, UNINITIALIZED) && has_shadow(lowering, place))
    check_at(lowering, unset, place, CHECK_SITE(UNSET_READ, .action = action, .size = bytes));
}

static void check_input_nan(struct lowering *lowering, struct place place, const char *is_nan,
                            uint64_t bytes) {
  if (is_nan && place.space == IN_GLOBAL && has_shadow(lowering, place))
    check_at(lowering,
             format(lowering, "%s && IS_INPUT(%s, %s)", is_nan, place.object, place.within), place,
             CHECK_SITE(NAN_READ, .action = ACTION_READ, .size = bytes));
}

/* A vector that may carry unset lanes on gets a mask of them. Anything else is tested at once. */
static void touch_loaded(struct lowering *lowering, const struct access *load) {
  uint64_t bytes = lane_bytes(load->type);
  bool passes_on = unset_facts_of(lowering, lowering->at)->may_be_unset;
  const char *mask = "0";
  for (unsigned lane = 0; lane < lanes_of(load->type); lane++) {
    if (!(load->lanes >> lane & 1))
      continue;
    struct place part = place_of_lane(lowering, load->place, load->type, lane);
    const char *unset = touch_to_read(lowering, part, bytes);
    if (passes_on)
      mask = format(lowering, "%s | (%s != 0) << %u", mask, unset, lane);
    else
      check_unset(lowering, unset, part, ACTION_READ, bytes);
    check_input_nan(lowering, part, lane_is_nan(lowering, load->value, load->type, lane), bytes);
  }
  if (!passes_on)
    return;
  mask = outline_output(lowering, mask);
  outline_pause(lowering);
  unset_define(lowering, lowering->at, mask);
  outline_resume(lowering);
}

static void touch_stored(struct lowering *lowering, const struct access *store) {
  const char *unset = store->stored ? unset_lanes(lowering, store->stored) : "0";
  if (!equal(unset, "0"))
    unset = outline_input(lowering, "uint", unset);
  for (unsigned lane = 0; lane < lanes_of(store->type); lane++)
    if (store->lanes >> lane & 1)
      touch(lowering,
            (struct unit){.place = place_of_lane(lowering, store->place, store->type, lane),
                          .bytes = lane_bytes(store->type),
                          .action = ACTION_WRITE,
                          .bits = lane_bits(lowering, store->value, store->type, lane),
                          .unset = format(lowering, "(-(ulong)(%s >> %u & 1))", unset, lane)});
}

static void touch_atomically(struct lowering *lowering, const struct access *atomic) {
  struct place place = atomic->place;
  uint64_t bytes = lane_bytes(atomic->type);
  const char *unset =
      touch(lowering, (struct unit){place, bytes, ACTION_ATOMIC, "0UL", "0UL", false});
  if (atomic->atomic_use != ATOMIC_ONLY_REPLACES)
    check_unset(lowering, unset, place,
                atomic->atomic_use == ATOMIC_ONLY_READS ? ACTION_READ : ACTION_ATOMIC, bytes);
}

/* Shows a copy or a fill. A copy carries unset bytes along,
 * as a struct's padding is, and is a finding only if all of its bytes are unset. */
static void touch_units(struct lowering *lowering, const struct access *access) {
  struct place target = access->place;
  const struct place *source = access->source;
  uint64_t bytes = access->bytes;
  uint64_t sizes = MAX_COPIED_UNIT | bytes | target.alignment | (source ? source->alignment : 0);
  struct unit unit = {place_moved(lowering, target, "done"),
                      sizes & -sizes,
                      ACTION_WRITE,
                      NULL,
                      "0UL",
                      source != NULL};
  const char *wholly_unset = source ? let(lowering, "bool", "true") : NULL;
  emit(lowering, "for (uint done = 0; done < %" PRIu64 "; done += %" PRIu64 ") {", bytes,
       unit.bytes);
  if (source) {
    struct place from = place_moved(lowering, *source, "done");
    unit.unset = touch_to_read(lowering, from, unit.bytes);
    unit.bits = format(lowering, "(ulong)%s",
                       place_load(lowering, from, integer_type(lowering, unit.bytes, 1)));
    emit(lowering, "%s &= %s == BYTES_MASK(%" PRIu64 ");", wholly_unset, unit.unset, unit.bytes);
  } else {
    unit.bits = format(lowering, "(%s * 0x01010101UL)", access->value);
  }
  touch(lowering, unit);
  emit(lowering, "}");
  if (source && !access->is_piece)
    check_unset(lowering, wholly_unset, *source, ACTION_READ, bytes);
}

void shadow_access(struct lowering *lowering, const struct access *access) {
  switch (access->kind) {
  case ACCESS_LOAD:
    touch_loaded(lowering, access);
    break;
  case ACCESS_STORE:
    touch_stored(lowering, access);
    break;
  case ACCESS_ATOMIC:
    touch_atomically(lowering, access);
    break;
  case ACCESS_COPY:
  case ACCESS_FILL:
    if (has_shadow(lowering, access->place) ||
        (access->source && has_shadow(lowering, *access->source)))
      touch_units(lowering, access);
    break;
  }
}

void shadow_reset(struct lowering *lowering, uint32_t object, bool set) {
  const Hd__Object *home = object_at(lowering, object);
  if (!CHECKS(lowering, UNINITIALIZED) || !home->size)
    return;
  uint64_t offsets = home->offset | FRAME_GRANULE;
  struct place shadow = {.space = IN_FRAME,
                         .offset = format(lowering, "PRIVATE_SHADOW + %" PRIu64, home->offset),
                         .alignment = offsets & -offsets};
  checker_of(lowering)->shadows_frame = true;
  place_fill(lowering, shadow, set ? "0" : "255", home->size);
}

void shadow_finish(struct lowering *lowering) {
  if (lowering->map->warps && lowering->map->n_race_sites)
    add_check_site(lowering, CHECK_SITE(LOCKSTEP, .point = 0));
  if (!checker_of(lowering)->shadows_frame)
    return;
  text_format(&lowering->preamble, "#define PRIVATE_SHADOW %" PRIu64 "\n",
              lowering->map->frame_bytes);
  lowering->map->frame_bytes *= 2;
}
