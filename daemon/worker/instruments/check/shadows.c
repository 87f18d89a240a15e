/* Which objects get cells, and where. A buffer that is only read, and has no unset bytes, needs
 * none. Arguments that overlap share theirs, so that a race through two names is found. */
#include "daemon/worker/instruments/check/checker.h"

#include <sys/param.h>

/* The checks that need to know what a kernel has written to a buffer. */
#define CELL_KINDS (KIND_BIT(RACE) | KIND_BIT(NOT_A_NUMBER) | KIND_BIT(UNINITIALIZED))

struct bound_buffer {
  uint64_t memory;
  struct range range;
  uint32_t object;
};

static int by_place(const void *a, const void *b) {
  const struct bound_buffer *first = a;
  const struct bound_buffer *second = b;
  if (first->memory != second->memory)
    return first->memory < second->memory ? -1 : 1;
  return (first->range.start > second->range.start) - (first->range.start < second->range.start);
}

/* The bitwise or of the sizes of a type's scalars. */
static uint64_t scalar_sizes(const Hd__Resumable *map, const Hd__Type *type) {
  if (type->kind == HD__TYPE__KIND__ARRAY)
    return scalar_sizes(map, map->types[type->element]);
  if (type->kind == HD__TYPE__KIND__VECTOR)
    return type->size / (type->count == 3 ? 4 : type->count);
  uint64_t sizes = type->n_members ? 0 : type->size;
  for (size_t i = 0; i < type->n_members; i++)
    sizes |= scalar_sizes(map, map->types[type->members[i]->type]);
  return sizes;
}

/* The object's narrowest access. If structs are copied into it, each of their members needs cells
 * of its own, or one that is set would hide its unset neighbour. */
static uint32_t widest_grain(const struct machine *machine, const Hd__Object *object) {
  const Hd__Resumable *map = machine->facts.map;
  uint64_t sizes = object->grain;
  if (object->copied_to && object->element && checks_for(machine->checker, KIND_BIT(UNINITIALIZED)))
    sizes |= scalar_sizes(map, map->types[object->element - 1]);
  return (uint32_t)(sizes & -sizes);
}

/* The buffers overlap, and end at `end`. */
static void plan_cluster(struct machine *machine, const struct bound_buffer *buffers, size_t count,
                         uint64_t end) {
  struct checker *checker = machine->checker;
  uint64_t start = buffers[0].range.start;
  uint64_t sizes = sizeof(uint64_t);
  bool has_unset = false;
  bool written = false;
  for (size_t i = 0; i < count; i++) {
    const Hd__Object *object = machine->facts.map->objects[buffers[i].object];
    const struct shadow *shadow = &checker->shadows[buffers[i].object];
    sizes |= widest_grain(machine, object) | (buffers[i].range.start - start) | shadow->unset_edges;
    has_unset |= shadow->unset_count != 0;
    written |= object->written;
  }
  if (!has_unset && !(written && checks_for(checker, CELL_KINDS)))
    return;
  uint32_t grain = (uint32_t)(sizes & -sizes);
  for (size_t i = 0; i < count; i++) {
    struct shadow *shadow = &checker->shadows[buffers[i].object];
    shadow->grain = grain;
    shadow->first_cell = checker->cells + (buffers[i].range.start - start) / grain;
  }
  checker->cells += howmany(end - start, grain);
  checker->shadowed_bytes += end - start;
}

static void plan_buffers(struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  AUTO_FREE struct bound_buffer *buffers = xalloc(map->n_parameters + 1, sizeof *buffers);
  size_t count = 0;
  for (size_t i = 0; i < map->n_parameters; i++) {
    const uint64_t *words = &machine->run->arguments[3 * i];
    uint32_t object = map->parameters[i]->object;
    if (machine->bindings[i].buffer && map->objects[object]->grain)
      buffers[count++] = (struct bound_buffer){words[0], {words[1], words[1] + words[2]}, object};
  }
  qsort(buffers, count, sizeof *buffers, by_place);
  for (size_t first = 0, next = 0; first < count; first = next) {
    uint64_t end = buffers[first].range.end;
    while (next < count && buffers[next].memory == buffers[first].memory &&
           buffers[next].range.start < end) {
      end = MAX(end, buffers[next].range.end);
      next++;
    }
    plan_cluster(machine, buffers + first, next - first, end);
  }
}

static void plan_local_memory(struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  struct checker *checker = machine->checker;
  size_t *bytes = &machine->slots.locals.slot_bytes;
  checker->local_cells_at = *bytes;
  for (size_t i = 0; i < map->n_objects; i++) {
    uint32_t grain = widest_grain(machine, map->objects[i]);
    if (map->objects[i]->space != HD__OBJECT__SPACE__LOCAL || !grain ||
        !checks_for(checker, KIND_BIT(RACE) | KIND_BIT(UNINITIALIZED)))
      continue;
    checker->shadows[i] = (struct shadow){.grain = grain, .first_cell = *bytes / sizeof(uint64_t)};
    *bytes += howmany(machine_object_size(machine, i), grain) * sizeof(uint64_t);
  }
  *bytes = roundup(*bytes, (size_t)LOCAL_ALIGNMENT);
}

void shadows_plan(struct machine *machine, const Hd__Begin *begin) {
  const Hd__Resumable *map = machine->facts.map;
  struct checker *checker = machine->checker;
  checker->shadows = xalloc(map->n_objects, sizeof *checker->shadows);
  unset_cells_adopt(machine, begin->job);
  plan_buffers(machine);
  plan_local_memory(machine);
}

void shadows_clear_group(struct machine *machine, uint32_t slot) {
  struct store *locals = &machine->slots.locals;
  size_t start = slot * locals->slot_bytes;
  struct range cells = {start + machine->checker->local_cells_at, start + locals->slot_bytes};
  memset(mirror_change(&locals->mirror, cells) + cells.start, 0, range_size(cells));
}
