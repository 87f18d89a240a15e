/* Decides which objects get shadow cells, how many bytes each cell covers, and where the cells lie.
 *
 * A buffer that is only read, and has no unset bytes, needs none. Arguments that overlap share
 * theirs, so that a race through two names is found. A granularity is the largest power of two that
 * divides some sizes and offsets, which is the lowest bit of their bitwise or. */
#include "daemon/worker/instruments/check/checker.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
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

/* Gives the size of the object's narrowest access. If structs are copied into it, each of their
 * members needs cells of its own, or one that is set would hide its unset neighbour. */
static uint32_t max_granularity(const struct checker *checker, const Hd__Object *object) {
  const Hd__Resumable *map = checker->map;
  uint64_t sizes = object->granularity;
  if (object->copied_to && object->element && checks_for(checker, KIND_BIT(UNINITIALIZED)))
    sizes |= scalar_sizes(map, map->types[object->element - 1]);
  return (uint32_t)(sizes & -sizes);
}

/* Plans the cells of buffers that overlap. They are in rising order, and the last byte of any is
 * before `end`. */
static void plan_cluster(struct checker *checker, const struct bound_buffer *buffers, size_t count,
                         uint64_t end) {
  uint64_t start = buffers[0].range.start;
  uint64_t sizes = sizeof(uint64_t);
  bool has_unset = false;
  bool written = false;
  for (size_t i = 0; i < count; i++) {
    const Hd__Object *object = checker->map->objects[buffers[i].object];
    const struct shadow *shadow = &checker->shadows[buffers[i].object];
    sizes |=
        max_granularity(checker, object) | (buffers[i].range.start - start) | shadow->unset_edges;
    has_unset |= shadow->unset_count != 0;
    written |= object->written;
  }
  if (!has_unset && !(written && checks_for(checker, CELL_KINDS)))
    return;
  uint32_t granularity = (uint32_t)(sizes & -sizes);
  for (size_t i = 0; i < count; i++) {
    struct shadow *shadow = &checker->shadows[buffers[i].object];
    shadow->granularity = granularity;
    shadow->first_cell = checker->cells + (buffers[i].range.start - start) / granularity;
  }
  checker->cells += howmany(end - start, granularity);
  checker->shadowed_bytes += end - start;
}

static void plan_buffers(struct checker *checker) {
  const Hd__Resumable *map = checker->map;
  const struct arguments *arguments = &checker->engine->arguments;
  AUTO_FREE struct bound_buffer *buffers = xalloc(map->n_parameters + 1, sizeof *buffers);
  size_t count = 0;
  for (size_t i = 0; i < map->n_parameters; i++) {
    const struct binding *binding = &arguments->bindings[i];
    uint32_t object = map->parameters[i]->object;
    if (binding->buffer && map->objects[object]->granularity)
      buffers[count++] = (struct bound_buffer){
          binding->memory,
          {binding->start, binding->start + arguments_object_size(arguments, object)},
          object};
  }
  qsort(buffers, count, sizeof *buffers, by_place);
  for (size_t first = 0, next = 0; first < count; first = next) {
    uint64_t end = buffers[first].range.end;
    while (next < count && buffers[next].memory == buffers[first].memory &&
           buffers[next].range.start < end) {
      end = MAX(end, buffers[next].range.end);
      next++;
    }
    plan_cluster(checker, buffers + first, next - first, end);
  }
}

static void plan_variables(struct checker *checker) {
  for (uint32_t i = 0; i < checker->map->n_objects; i++) {
    const Hd__Object *object = checker->map->objects[i];
    struct bound_buffer variable = {.range = {0, object->size}, .object = i};
    if (object->space == HD__OBJECT__SPACE__VARIABLE && object->granularity && object->size)
      plan_cluster(checker, &variable, 1, object->size);
  }
}

static void plan_local_memory(struct checker *checker) {
  const Hd__Resumable *map = checker->map;
  struct engine *engine = checker->engine;
  for (size_t i = 0; i < map->n_objects; i++) {
    uint32_t granularity = max_granularity(checker, map->objects[i]);
    if (map->objects[i]->space != HD__OBJECT__SPACE__LOCAL || !granularity ||
        !checks_for(checker, KIND_BIT(RACE) | KIND_BIT(UNINITIALIZED)))
      continue;
    size_t cells = howmany(arguments_object_size(&engine->arguments, i), granularity);
    size_t at = layout_add_to_locals(&engine->layout, cells * sizeof(uint64_t));
    checker->shadows[i] =
        (struct shadow){.granularity = granularity, .first_cell = at / sizeof(uint64_t)};
  }
}

void shadows_plan(struct checker *checker, uint64_t job) {
  const Hd__Resumable *map = checker->map;
  checker->shadows = xalloc(map->n_objects, sizeof *checker->shadows);
  unset_cells_adopt(checker, job);
  plan_buffers(checker);
  plan_variables(checker);
  plan_local_memory(checker);
}
