#include "daemon/compiler/lower/places.h"

#include "daemon/compiler/lower/check_sites.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/outline.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/targets.h"
#include "daemon/compiler/lower/values.h"

#include <inttypes.h>
#include <sys/param.h>

enum { MAX_UNROLLED_UNITS = 8 };

static const char *number(struct lowering *lowering, uint64_t value) {
  return format(lowering, "%" PRIu64 "UL", value);
}

static bool is_argument(const Hd__Object *object) {
  return object->space == HD__OBJECT__SPACE__BUFFER ||
         (object->space == HD__OBJECT__SPACE__LOCAL && !object->size);
}

struct place place_of_object(struct lowering *lowering, uint32_t index) {
  const Hd__Object *object = object_at(lowering, index);
  struct place place = {.space = IN_GLOBAL,
                        .base = "constants",
                        .offset = number(lowering, object->offset),
                        .alignment = FRAME_GRANULE};
  if (object->space == HD__OBJECT__SPACE__PRIVATE)
    place.space = IN_FRAME;
  if (object->space == HD__OBJECT__SPACE__BUFFER)
    place.base = format(lowering, "ARGUMENT(buffer%u)", index);
  if (object->space == HD__OBJECT__SPACE__LOCAL) {
    place.space = IN_LOCAL;
    place.base =
        is_argument(object) ? format(lowering, "(locals + ARGUMENT(offset%u))", index) : "locals";
  }
  return place;
}

struct place place_moved(struct lowering *lowering, struct place place, const char *bytes) {
  place.offset = format(lowering, "%s + %s", place.offset, bytes);
  if (place.within)
    place.within = format(lowering, "%s + %s", place.within, bytes);
  return place;
}

struct place place_of_lane(struct lowering *lowering, struct place place, LLVMTypeRef type,
                           unsigned lane) {
  place = place_moved(lowering, place, format(lowering, "%u", lane * lane_bytes(type)));
  place.alignment = MIN(place.alignment, lane_bytes(type));
  return place;
}

static struct place place_within(struct lowering *lowering, uint32_t target, const char *offset) {
  struct place place = place_moved(lowering, place_of_object(lowering, target), offset);
  place.target = target;
  place.object = format(lowering, "%u", target);
  place.within = offset;
  return place;
}

static void check_bounds(struct lowering *lowering, struct reference reference, const char *pointer,
                         struct place *place) {
  bool varies = place->target == ANY_OBJECT || (is_outlining(lowering) && place->space == IN_FRAME);
  const Hd__Object *object = varies ? NULL : object_at(lowering, place->target);
  const char *size = !object               ? format(lowering, "OBJECT_SIZE(%s)", place->object)
                     : is_argument(object) ? format(lowering, "ARGUMENT(size%u)", place->target)
                                           : number(lowering, object->size);
  const char *fits = let(
      lowering, "bool",
      format(lowering, "FITS(%s, %s, %s)", place->within, number(lowering, reference.bytes), size));
  place->point = add_access_point(lowering);
  place->guard = format(lowering, "GUARD(%s)", fits);
  struct check_site site = CHECK_SITE(STRAY, .point = place->point, .object = place->target,
                                      .action = reference.action, .size = reference.bytes);
  uint32_t stray = lowering->map->points[place->point]->check_site = add_check_site(lowering, site);
  emit(lowering, "if (UNLIKELY(!%s))\nSTRAY(%s, %s, %s);", fits, site_text(lowering, stray),
       point_text(lowering, place->point), pointer);
  place->pointer = pointer;
  place->size = size;
  place->in_bounds = fits;
  /* Drivers pad a local argument too, and some programs' results rely on that. So an access to the
   * padding, which has been reported above, is still made. */
  if (object && is_argument(object) && place->space == IN_LOCAL)
    place->guard =
        format(lowering, "GUARD(%s || IN_PADDING(%s, %s, %s, %" PRIu64 "))", fits, place->within,
               number(lowering, reference.bytes), size, reference.alignment);
}

const char *object_in_space(struct lowering *lowering, const char *pointer,
                            enum address_space space) {
  static const char *const ranges[] = {
      [SPACE_PRIVATE] = "FIRST_PRIVATE, OBJECTS",
      [SPACE_GLOBAL] = "1, FIRST_LOCAL",
      [SPACE_CONSTANT] = "1, FIRST_LOCAL",
      [SPACE_LOCAL] = "FIRST_LOCAL, FIRST_PRIVATE",
      [SPACE_GENERIC] = "1, OBJECTS",
  };
  return format(lowering, "object_among(%s, %s)", pointer, ranges[space]);
}

/* Finds the object at run time, among those of the pointer's address space. */
static struct place resolve_among_objects(struct lowering *lowering, struct reference reference,
                                          const char *pointer) {
  enum address_space space = MIN(ir_space(reference.pointer), SPACE_GENERIC);
  const char *object = let(lowering, "uint", object_in_space(lowering, pointer, space));
  const char *offset =
      let(lowering, "ulong", format(lowering, "%s - POINTER_TO(%s)", pointer, object));
  struct place place = {.space = ANYWHERE,
                        .base = object,
                        .offset = offset,
                        .target = ANY_OBJECT,
                        .object = object,
                        .within = offset};
  if (space == SPACE_GLOBAL || space == SPACE_CONSTANT) {
    place.space = IN_GLOBAL;
    place.base = let(lowering, "global uchar *", format(lowering, "GLOBAL_BASE(%s)", object));
  } else if (space != SPACE_GENERIC) {
    place.space = space == SPACE_LOCAL ? IN_LOCAL : IN_FRAME;
    place.base = "locals";
    place.offset =
        let(lowering, "ulong", format(lowering, "OBJECT_OFFSET(%s) + %s", object, offset));
  }
  return place;
}

/* One outlined function serves all private objects, so there the object is a variable. */
static struct place resolve_in_target(struct lowering *lowering, uint32_t target,
                                      const char *pointer) {
  bool varies = is_outlining(lowering) && target >= lowering->first_private;
  const char *object =
      varies ? outline_number(lowering, NUMBER_OF_OBJECT, target) : format(lowering, "%u", target);
  const char *offset =
      let(lowering, "ulong", format(lowering, "%s - POINTER_TO(%s)", pointer, object));
  struct place place = place_within(lowering, target, offset);
  place.object = object;
  if (varies)
    place.offset =
        let(lowering, "ulong", format(lowering, "OBJECT_OFFSET(%s) + %s", object, offset));
  return place;
}

static struct place resolve_at_run_time(struct lowering *lowering, struct reference reference) {
  const char *pointer = value_text(lowering, reference.pointer);
  if (reference.index)
    pointer =
        let(lowering, "ulong", advanced_text(lowering, pointer, reference.index, reference.stride));
  uint32_t target = target_of(lowering, reference.pointer);
  if (target == ANY_OBJECT && lowering->takes_addresses)
    pointer =
        let(lowering, "ulong",
            format(lowering, "POINTER_OBJECT(%s) < OBJECTS ? %s : pointer_at(objects, %s, %s, %u)",
                   pointer, pointer, pointer, number(lowering, reference.bytes), reference.action));
  struct place place = target && target != ANY_OBJECT
                           ? resolve_in_target(lowering, target, pointer)
                           : resolve_among_objects(lowering, reference, pointer);
  check_bounds(lowering, reference, pointer, &place);
  return place;
}

struct place place_resolve(struct lowering *lowering, struct reference reference) {
  uint32_t object;
  uint64_t offset;
  struct place place;
  reference.alignment = MAX(reference.alignment, 1);
  if (!reference.index && !is_outlining(lowering) &&
      known_address(lowering, reference.pointer, &object, &offset) &&
      range_fits(offset, reference.bytes, object_at(lowering, object)->size) &&
      offset % reference.alignment == 0) {
    place = place_within(lowering, object, number(lowering, offset));
  } else {
    place = resolve_at_run_time(lowering, reference);
  }
  place.alignment = reference.alignment;
  CALL_INSTRUMENTS(lowering, at_place, lowering, &reference, &place);
  return place;
}

static const char *place_pointer(struct lowering *lowering, struct place place, const char *type) {
  return format(lowering, "(%s%s %s *)(%s + (%s))", place.is_volatile ? "volatile " : "",
                place.space == IN_LOCAL ? "LOCAL" : "global", type, place.base, place.offset);
}

/* One access, `bytes` past the place. With a `value`, it is a store. */
static const char *piece(struct lowering *lowering, struct place place, LLVMTypeRef type,
                         unsigned bytes, const char *value) {
  const char *name = c_type(lowering, type);
  place = bytes ? place_moved(lowering, place, number(lowering, bytes)) : place;
  if (place.space == ANYWHERE)
    return value
               ? format(lowering, "POKE(%s, %s, %s, %s);\n", name, place.base, place.offset, value)
               : format(lowering, "PEEK(%s, %s, %s)", name, place.base, place.offset);
  if (place.space == IN_FRAME && lanes_of(type) > 1) {
    const char *lane = c_type(lowering, lane_type(type));
    return value ? format(lowering, "SET_PRIVATE%u(%s, %s, %s);\n", lanes_of(type), lane,
                          place.offset, value)
                 : format(lowering, "PRIVATE%u(%s, %s)", lanes_of(type), lane, place.offset);
  }
  const char *memory =
      place.space == IN_FRAME
          ? format(lowering, "PRIVATE(%s, %s)", name, place.offset)
          : format(lowering, "(*%s)",
                   place_pointer(lowering, place, format(lowering, "any_%s", name)));
  return value ? format(lowering, "%s = %s;\n", memory, value) : memory;
}

static bool in_one_piece(struct place place, LLVMTypeRef type) {
  if (place.space == IN_FRAME)
    return place.alignment >= lane_bytes(type);
  bool plain = place.space == IN_LOCAL || place.space == IN_GLOBAL;
  return (lanes_of(type) == 1 || (plain && lanes_of(type) != 3)) &&
         place.alignment >= (uint64_t)lanes_of(type) * lane_bytes(type);
}

static const char *load_at(struct lowering *lowering, struct place place, LLVMTypeRef type,
                           unsigned start) {
  if (in_one_piece(place, type))
    return piece(lowering, place, type, start, NULL);
  bool scalar = lanes_of(type) == 1;
  LLVMTypeRef vector = scalar ? integer_type(lowering, 1, lane_bytes(type)) : type;
  const char *lanes[MAX_LANES] = {0};
  for (unsigned i = 0; i < lanes_of(vector) && i < MAX_LANES; i++)
    lanes[i] = load_at(lowering, place, lane_type(vector), start + i * lane_bytes(vector));
  const char *joined = join_lanes(lowering, vector, lanes);
  return scalar ? format(lowering, "as_%s%s", c_type(lowering, type), joined) : joined;
}

const char *place_guarded(struct lowering *lowering, struct place place, LLVMTypeRef type,
                          const char *value) {
  const char *name = c_type(lowering, type);
  return place.guard ? format(lowering, "((%s)(%s ? %s : (%s)0))", name, place.guard, value, name)
                     : value;
}

const char *place_load(struct lowering *lowering, struct place place, LLVMTypeRef type) {
  const char *value = load_at(lowering, place, type, 0);
  return place_guarded(lowering, place, type, value);
}

static const char *store_at(struct lowering *lowering, struct place place, LLVMTypeRef type,
                            unsigned start, const char *value) {
  if (in_one_piece(place, type))
    return piece(lowering, place, type, start, value);
  if (lanes_of(type) == 1) {
    type = integer_type(lowering, 1, lane_bytes(type));
    value = format(lowering, "as_%s(%s)", c_type(lowering, type), value);
  }
  struct bytes text = {0};
  for (unsigned i = 0; i < lanes_of(type); i++)
    text_add(&text, store_at(lowering, place, lane_type(type), start + i * lane_bytes(type),
                             lane_text(lowering, value, type, i)));
  return text_finish(&text, lowering->arena);
}

const char *place_store(struct lowering *lowering, struct place place, LLVMTypeRef type,
                        const char *value) {
  const char *stores = store_at(lowering, place, type, 0, value);
  return place.guard ? format(lowering, "if (%s) {\n%s}\n", place.guard, stores) : stores;
}

/* Stores the bytes of `source`, or without one a repeated `byte`. */
static void move_units(struct lowering *lowering, struct place target, const struct place *source,
                       const char *byte, uint64_t bytes) {
  uint64_t sizes = FRAME_GRANULE | bytes | target.alignment | (source ? source->alignment : 0);
  uint64_t unit = sizes & -sizes;
  LLVMTypeRef type = integer_type(lowering, unit, 1);
  bool unrolled = bytes / unit <= MAX_UNROLLED_UNITS;
  if (!unrolled)
    emit(lowering, "for (uint done = 0; done < %" PRIu64 "; done += %" PRIu64 ")", bytes, unit);
  for (uint64_t done = 0; done < (unrolled ? bytes : unit); done += unit) {
    const char *offset = unrolled ? number(lowering, done) : "done";
    const char *value =
        source ? place_load(lowering, place_moved(lowering, *source, offset), type)
               : format(lowering, "(%s)(%s * 0x0101010101010101UL)", c_type(lowering, type), byte);
    text_add(&lowering->body,
             place_store(lowering, place_moved(lowering, target, offset), type, value));
  }
}

void place_copy(struct lowering *lowering, struct place target, struct place source,
                uint64_t bytes) {
  move_units(lowering, target, &source, NULL, bytes);
}

void place_fill(struct lowering *lowering, struct place target, const char *byte, uint64_t bytes) {
  move_units(lowering, target, NULL, byte, bytes);
}
