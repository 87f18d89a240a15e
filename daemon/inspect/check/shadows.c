/* Which objects get cells, and where. A buffer that is only read, and has no unset bytes, needs
 * none. Arguments that overlap share theirs, so that a race through two names is found. */
#include "daemon/inspect/check/checker.h"

#include <sys/param.h>

enum { CELLS_IN_READ = 1 << 20 };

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

/* The buffers overlap, and end at `end`. */
static void plan_cluster(struct machine *machine, const struct bound_buffer *buffers, size_t count,
                         uint64_t end) {
  struct checker *checker = machine->checker;
  uint64_t start = buffers[0].range.start;
  uint64_t sizes = sizeof(uint64_t);
  bool needed = false;
  for (size_t i = 0; i < count; i++) {
    const Hd__Object *object = machine->facts.map->objects[buffers[i].object];
    sizes |= object->grain | (buffers[i].range.start - start);
    needed |= checker->shadows[buffers[i].object].unset.count ||
              (object->written && checks_for(checker, KIND_BIT(RACE) | KIND_BIT(NOT_A_NUMBER)));
  }
  if (!needed)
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
    uint32_t grain = map->objects[i]->grain;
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
  (void)begin;
  plan_buffers(machine);
  plan_local_memory(machine);
}

/* Those that lie wholly within the bytes. */
static struct range cells_in(const struct shadow *shadow, struct range bytes) {
  uint64_t start = howmany(bytes.start, shadow->grain);
  return (struct range){start, MAX(start, bytes.end / shadow->grain)};
}

static bool fill_cells(struct machine *machine, uint64_t first, uint64_t count, uint64_t cell) {
  const struct checker *checker = machine->checker;
  return !count ||
         cl_succeeded(clEnqueueFillBuffer(machine->cl->queue, checker->ledger, &cell, sizeof cell,
                                          (first_buffer_cell(checker) + first) * sizeof cell,
                                          count * sizeof cell, 0, NULL, NULL),
                      "clear the shadow memory");
}

bool shadows_fill(struct machine *machine) {
  if (!fill_cells(machine, 0, machine->checker->cells, CELL_SET))
    return false;
  for (size_t i = 0; i < machine->facts.map->n_objects; i++) {
    const struct shadow *shadow = &machine->checker->shadows[i];
    for (size_t j = 0; shadow->grain && j < shadow->unset.count; j++) {
      struct range cells = cells_in(shadow, shadow->unset.items[j]);
      if (!fill_cells(machine, shadow->first_cell + cells.start, range_size(cells), 0))
        return false;
    }
  }
  return true;
}

void shadows_clear_group(struct machine *machine, uint32_t slot) {
  struct store *locals = &machine->slots.locals;
  size_t start = slot * locals->slot_bytes;
  struct range cells = {start + machine->checker->local_cells_at, start + locals->slot_bytes};
  memset(mirror_change(&locals->mirror, cells) + cells.start, 0, range_size(cells));
}

/* Adds the bytes of those cells that are still unset, but gives up once they are too scattered. */
static bool find_unset(struct machine *machine, const struct shadow *shadow, struct range cells,
                       struct ranges *unset) {
  AUTO_FREE uint64_t *read = xresize(NULL, MIN(range_size(cells), CELLS_IN_READ) + 1, sizeof *read);
  for (uint64_t at = cells.start; at < cells.end && unset->count <= MAX_UNSET_RANGES;
       at += CELLS_IN_READ) {
    size_t count = MIN(cells.end - at, CELLS_IN_READ);
    size_t first = first_buffer_cell(machine->checker) + shadow->first_cell + at;
    if (!cl_succeeded(clEnqueueReadBuffer(machine->cl->queue, machine->checker->ledger, CL_TRUE,
                                          first * sizeof *read, count * sizeof *read, read, 0, NULL,
                                          NULL),
                      "read the shadow memory"))
      return false;
    for (size_t i = 0, start = 0; i <= count && unset->count <= MAX_UNSET_RANGES; i++) {
      if (i < count && !(read[i] & CELL_SET))
        continue;
      if (start < i)
        ranges_add(unset, (struct range){(at + start) * shadow->grain, (at + i) * shadow->grain});
      start = i + 1;
    }
  }
  return true;
}

static void list_unset(uint32_t argument, const struct ranges *unset, struct arena *arena,
                       struct bytes *list) {
  for (size_t i = 0; unset->count <= MAX_UNSET_RANGES && i < unset->count; i++) {
    Hd__Unset *item = must(arena_alloc(arena, sizeof *item));
    hd__unset__init(item);
    item->argument = argument;
    item->start = unset->items[i].start;
    item->end = unset->items[i].end;
    must_succeed(bytes_append(list, &item, sizeof(Hd__Unset *)));
  }
}

bool shadows_report_unset(struct machine *machine, struct arena *arena, Hd__Progress *progress) {
  const Hd__Resumable *map = machine->facts.map;
  struct bytes list = {0};
  bool read = true;
  for (uint32_t i = 0; read && i < map->n_parameters; i++) {
    uint32_t object = map->parameters[i]->object;
    const struct shadow *shadow = &machine->checker->shadows[object];
    struct ranges unset = {0};
    for (size_t j = 0; read && map->objects[object]->written && j < shadow->unset.count; j++)
      read = find_unset(machine, shadow, cells_in(shadow, shadow->unset.items[j]), &unset);
    list_unset(i, &unset, arena, &list);
    ranges_clear(&unset);
  }
  progress->n_unset = bytes_length(&list) / sizeof(Hd__Unset *);
  if (progress->n_unset)
    progress->unset = must(arena_copy(arena, bytes_front(&list), bytes_length(&list)));
  bytes_free(&list);
  return read;
}
