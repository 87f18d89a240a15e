#include "daemon/worker/instruments/check/hit_text.h"

#include "daemon/worker/query/format.h"
#include "proto/base/text.h"

#include <inttypes.h>

struct wording {
  struct bytes *text;
  struct debuggee *debuggee;
  const Hd__Resumable *map;
  const struct hit *hit;
  const Hd__CheckSite *check_site;
};

static const char *verb(uint32_t action) {
  return action == ACTION_READ ? "read" : action == ACTION_WRITE ? "wrote" : "atomically changed";
}

static char lane_letter(uint64_t lanes, uint64_t lane) {
  return (lanes > 4 ? "0123456789abcdef" : "xyzw")[lane];
}

/* An access with one target is checked against that, even if `set` has changed its pointer. */
static struct address locate(const struct wording *wording, uint64_t pointer) {
  struct address address = address_of_pointer(pointer);
  uint32_t target = wording->check_site->object;
  return address.object && target ? (struct address){target, pointer - POINTER_TO(target)}
                                  : address;
}

static const char *name_at(const struct wording *wording, uint64_t pointer) {
  uint64_t object = locate(wording, pointer).object;
  return object_name(wording->map->objects[object < wording->map->n_objects ? object : 0]);
}

/* Of the variable that is the whole object; NULL for an argument that points to it. */
static const Hd__Type *declared_type(const Hd__Resumable *map, uint64_t object) {
  for (size_t i = 0; i < map->n_variables; i++)
    if (map->variables[i]->object == object)
      return map->variables[i]->is_address ? NULL : map->types[map->variables[i]->type];
  return NULL;
}

/* Narrows the type and the offset to the part that holds all the bytes. False if none does. */
static bool add_part(const struct wording *wording, const Hd__Type **type, uint64_t *offset,
                     uint64_t bytes) {
  const Hd__Type *whole = *type;
  if (whole->kind == HD__TYPE__KIND__VECTOR && bytes * whole->count <= whole->size) {
    uint64_t lane = *offset / (whole->size / (whole->count == 3 ? 4 : whole->count));
    text_format(wording->text, whole->count > 4 ? ".s%c" : ".%c", lane_letter(whole->count, lane));
    return false;
  }
  if (whole->kind == HD__TYPE__KIND__ARRAY) {
    *type = wording->map->types[whole->element];
    if (!(*type)->size || bytes > (*type)->size)
      return false;
    text_format(wording->text, "[%" PRIu64 "]", *offset / (*type)->size);
    *offset %= (*type)->size;
    return true;
  }
  for (size_t i = 0; whole->kind == HD__TYPE__KIND__STRUCT && i < whole->n_members; i++) {
    const Hd__Member *member = whole->members[i];
    *type = wording->map->types[member->type];
    if (*offset < member->offset || *offset - member->offset + bytes > (*type)->size)
      continue;
    text_format(wording->text, "%s%s", *member->name ? "." : "", member->name);
    *offset -= member->offset;
    return true;
  }
  return false;
}

/* "carry", "tile[2][3]", "points[7].position.y". The bytes lie within the object. */
static void add_place(const struct wording *wording, uint64_t pointer, uint64_t bytes) {
  struct address address = locate(wording, pointer);
  const Hd__Object *object = wording->map->objects[address.object];
  const Hd__Type *type = declared_type(wording->map, address.object);
  text_add(wording->text, object_name(object));
  if (!type && (type = object_element(wording->map, object))) {
    text_format(wording->text, "[%" PRIu64 "]", address.offset / type->size);
    address.offset %= type->size;
  }
  while (type && address.offset < type->size && add_part(wording, &type, &address.offset, bytes))
    ;
}

/* Whether the hit stands for several places in the example's object. */
static bool has_span(const struct wording *wording) {
  const struct hit *hit = wording->hit;
  uint64_t object = locate(wording, hit->details[0]).object;
  struct address low = locate(wording, hit->low);
  struct address high = locate(wording, hit->high);
  return hit->low != hit->high && low.object == object && high.object == object &&
         IS_IN_REACH(low.offset) && IS_IN_REACH(high.offset);
}

static void add_span(struct bytes *text, int64_t low, int64_t high) {
  text_format(text, "%" PRId64, low);
  if (high != low)
    text_format(text, "..%" PRId64, high);
}

/* Counted in elements of that size. */
static void add_indices(const struct wording *wording, uint64_t size) {
  const struct hit *hit = wording->hit;
  bool span = has_span(wording);
  add_span(wording->text,
           element_index(locate(wording, span ? hit->low : hit->details[0]).offset, size),
           element_index(locate(wording, span ? hit->high : hit->details[0]).offset, size));
}

/* "out[0..63]", or the first and the last where that is not so simple. */
static void add_places(const struct wording *wording) {
  const struct hit *hit = wording->hit;
  uint64_t number = locate(wording, hit->details[0]).object;
  const Hd__Type *element = object_element(wording->map, wording->map->objects[number]);
  const Hd__Type *declared = declared_type(wording->map, number);
  bool flat = element && wording->check_site->size >= element->size &&
              (!declared || (declared->kind == HD__TYPE__KIND__ARRAY &&
                             wording->map->types[declared->element] == element));
  if (flat) {
    text_format(wording->text, "%s[", name_at(wording, hit->details[0]));
    add_indices(wording, element->size);
    text_add(wording->text, "]");
  } else if (element && has_span(wording)) {
    add_place(wording, hit->low, wording->check_site->size);
    text_add(wording->text, " to ");
    add_place(wording, hit->high, wording->check_site->size);
  } else {
    add_place(wording, hit->details[0], wording->check_site->size);
  }
}

/* "1000 floats", "1 element of type struct point", "12 bytes". */
static void add_length(struct bytes *text, const Hd__Type *element, uint64_t bytes) {
  uint64_t count = element ? bytes / element->size : bytes;
  const char *plural = count == 1 ? "" : "s";
  if (element && element->kind != HD__TYPE__KIND__SCALAR)
    text_format(text, "%" PRIu64 " element%s of type %s", count, plural, element->name);
  else
    text_format(text, "%" PRIu64 " %s%s", count, element ? element->name : "byte", plural);
}

static void word_stray(const struct wording *wording) {
  struct bytes *text = wording->text;
  uint64_t pointer = wording->hit->details[0];
  uint64_t bytes = wording->check_site->size;
  struct address address = locate(wording, pointer);
  text_format(text, "%s ", verb(wording->check_site->action));
  if (!address.object || address.object >= wording->map->n_objects) {
    text_format(text,
                address.object ? "through a pointer to nothing, 0x%" PRIx64
                               : "through a null pointer",
                pointer);
    return;
  }
  const Hd__Type *element = object_element(wording->map, wording->map->objects[address.object]);
  const char *name = name_at(wording, pointer);
  if (!IS_IN_REACH(address.offset)) {
    text_format(text, "%lu TiB or more %s the start of %s", POINTER_REACH >> 40,
                (int64_t)address.offset < 0 ? "before" : "past", name);
  } else if (element) {
    uint64_t start = (uint64_t)element_index(address.offset, element->size) * element->size;
    if (address.offset - start + bytes > element->size)
      text_format(text, "%" PRIu64 " bytes at ", bytes);
    text_format(text, "%s[", name);
    add_indices(wording, element->size);
    text_add(text, "]");
  } else {
    text_add(text, "byte ");
    add_indices(wording, 1);
    text_format(text, " of %s", name);
  }
  uint64_t size = wording->debuggee->object_size(wording->debuggee, address.object);
  if (address.offset <= size && bytes <= size - address.offset) {
    text_add(text, ", through a pointer of another address space");
    return;
  }
  text_format(text, ", but %s has ", name);
  add_length(text, element, size);
}

static void word_index(const struct wording *wording) {
  text_add(wording->text, "used the index ");
  add_span(wording->text, (int64_t)wording->hit->low, (int64_t)wording->hit->high);
  uint64_t pointer = wording->hit->details[1];
  text_format(wording->text, " on %s of %" PRIu64, pointer ? "an array" : "a vector",
              wording->check_site->size);
  if (pointer)
    text_format(wording->text, " within %s", name_at(wording, pointer));
}

static void word_alignment(const struct wording *wording) {
  uint64_t pointer = wording->hit->details[0];
  text_format(wording->text,
              "%s at byte %" PRIu64 " of %s, but the type needs a multiple of %" PRIu64,
              verb(wording->check_site->action), locate(wording, pointer).offset,
              name_at(wording, pointer), wording->check_site->size);
}

static void word_mode(const struct wording *wording) {
  uint32_t action = wording->check_site->action;
  text_format(wording->text, "%s ", verb(action));
  add_places(wording);
  text_format(wording->text, ", but %s is %s", name_at(wording, wording->hit->details[0]),
              action == ACTION_READ    ? "write-only"
              : action == ACTION_WRITE ? "read-only"
                                       : "not both readable and writable");
}

static void word_division(const struct wording *wording) {
  text_add(wording->text, "divided an integer by zero");
}

static void add_line(const struct wording *wording, uint64_t index) {
  const Hd__Point *point = wording->map->points[index];
  text_format(wording->text, "%s:%u", wording->map->files[point->file], point->line);
}

static void word_race(const struct wording *wording) {
  const struct hit *hit = wording->hit;
  const Hd__CheckSite *rival = rival_of(wording->map, hit);
  struct bytes *text = wording->text;
  uint64_t object = locate(wording, hit->details[0]).object;
  bool same_value = wording->check_site->cause == HD__CHECK_SITE__CAUSE__SAME_VALUE;
  text_format(text, "raced on %s%s: thread %" PRIu64 " %s ", name_at(wording, hit->details[0]),
              same_value ? " with writes of the same value" : "", hit->thread,
              verb(wording->check_site->action));
  add_place(wording, hit->details[0], wording->map->objects[object]->grain);
  text_add(text, " at ");
  add_line(wording, hit->point);
  if (rival) {
    text_format(text, ", and thread %u %s it at ", (uint32_t)hit->details[1], verb(rival->action));
    add_line(wording, rival->point);
  } else {
    text_add(text, ", and another thread used it");
  }
  if (hit->details[2])
    text_add(text, ", in another group");
  else
    text_format(text, ", with no barrier(CLK_%s_MEM_FENCE) between",
                wording->map->objects[object]->space == HD__OBJECT__SPACE__LOCAL ? "LOCAL"
                                                                                 : "GLOBAL");
}

static void word_divergence(const struct wording *wording) {
  const uint64_t *details = wording->hit->details;
  text_format(wording->text,
              "waited at a barrier that not all of the group reached: in group %" PRIu64
              ", %u waited at ",
              wording->hit->thread / wording->debuggee->facts->group_size, (uint32_t)details[0]);
  add_line(wording, wording->hit->point);
  if (details[1]) {
    const Hd__Point *other = wording->map->points[details[2]];
    const Hd__Point *own = wording->map->points[wording->hit->point];
    text_format(wording->text, ", %" PRIu64 " at ", details[1]);
    add_line(wording, details[2]);
    if (other->file == own->file && other->line == own->line)
      text_add(wording->text, " by another way");
  }
  text_format(wording->text, ", and %" PRIu64 " had left the kernel", details[0] >> 32);
}

static void word_unset_read(const struct wording *wording) {
  text_format(wording->text, "%s ", verb(wording->check_site->action));
  add_places(wording);
  text_add(wording->text, " before anything was written there");
}

static void word_unset_lane(const struct wording *wording) {
  const Hd__CheckSite *check_site = wording->check_site;
  const char *name =
      check_site->object ? object_name(wording->map->objects[check_site->object]) : "a vector";
  if (equal(check_site->operation, "copied")) {
    text_format(wording->text, "copied from %s before anything was written there", name);
    return;
  }
  text_format(wording->text, "used %s",
              check_site->size > 4 ? ".s"
              : check_site->size   ? "."
                                   : "a lane");
  for (uint64_t lane = 0; lane < check_site->size; lane++)
    if (wording->hit->details[0] >> lane & 1)
      text_format(wording->text, "%c", lane_letter(check_site->size, lane));
  text_format(wording->text, " of %s before anything was written there", name);
}

static void word_new_nan(const struct wording *wording) {
  uint64_t size = wording->check_site->size;
  size_t shown = 0;
  text_add(wording->text, "made a NaN from ");
  for (const char *at = wording->check_site->operation; *at; at++)
    if (*at == '#' && shown < HIT_DETAILS)
      print_scalar(wording->text,
                   size == 8   ? F64
                   : size == 4 ? F32
                               : F16,
                   wording->hit->details[shown++]);
    else
      text_append(wording->text, at, 1);
}

static void word_nan_read(const struct wording *wording) {
  text_add(wording->text, "read a NaN that was in the input: ");
  add_place(wording, wording->hit->details[0], wording->check_site->size);
}

void word_hit(struct bytes *text, struct debuggee *debuggee, const struct hit *hit) {
  static void (*const by_cause[])(const struct wording *) = {
      [HD__CHECK_SITE__CAUSE__STRAY] = word_stray,
      [HD__CHECK_SITE__CAUSE__INDEX] = word_index,
      [HD__CHECK_SITE__CAUSE__ALIGNMENT] = word_alignment,
      [HD__CHECK_SITE__CAUSE__MODE] = word_mode,
      [HD__CHECK_SITE__CAUSE__DIVISION] = word_division,
      [HD__CHECK_SITE__CAUSE__RACE] = word_race,
      [HD__CHECK_SITE__CAUSE__SAME_VALUE] = word_race,
      [HD__CHECK_SITE__CAUSE__DIVERGENCE] = word_divergence,
      [HD__CHECK_SITE__CAUSE__UNSET_READ] = word_unset_read,
      [HD__CHECK_SITE__CAUSE__UNSET_LANE] = word_unset_lane,
      [HD__CHECK_SITE__CAUSE__NAN_MADE] = word_new_nan,
      [HD__CHECK_SITE__CAUSE__NAN_READ] = word_nan_read,
  };
  by_cause[hit->check_site->cause](
      &(struct wording){text, debuggee, debuggee->facts->map, hit, hit->check_site});
}
