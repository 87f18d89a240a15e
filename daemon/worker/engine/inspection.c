/* The debuggee's operations: reading and changing a stopped job's threads and memory. */
#include "daemon/worker/engine/engine.h"

static struct machine *machine_of(struct debuggee *debuggee) {
  return (struct machine *)debuggee;
}

enum group_phase machine_group(const struct machine *machine, uint64_t group, uint32_t *slot) {
  uint32_t held = machine->slots.by_group[group];
  if (held) {
    *slot = held - 1;
    return GROUP_ACTIVE;
  }
  return ranges_cover(&machine->waiting, (struct range){group, group + 1}) ? GROUP_NOT_STARTED
                                                                           : GROUP_COMPLETED;
}

static uint64_t phase_end(struct debuggee *debuggee, uint64_t group) {
  struct machine *machine = machine_of(debuggee);
  struct range rest = {group, machine->facts.groups};
  struct range waiting;
  return ranges_next_piece(&machine->waiting, &rest, &waiting) && waiting.start == group
             ? waiting.end
             : group + 1;
}

static struct range part_of(uint32_t slot, size_t slot_bytes) {
  return (struct range){slot * slot_bytes, (slot + UINT64_C(1)) * slot_bytes};
}

const uint32_t *machine_words(struct machine *machine, uint32_t slot) {
  struct store *words = &machine->slots.words;
  struct range part = part_of(slot, words->slot_bytes);
  return (const uint32_t *)(mirror_read(&words->mirror, part) + part.start);
}

uint32_t *machine_change_words(struct machine *machine, uint32_t slot) {
  struct store *words = &machine->slots.words;
  struct range part = part_of(slot, words->slot_bytes);
  return (uint32_t *)(mirror_change(&words->mirror, part) + part.start);
}

/* One granule of every frame. Of two threads that make it at once, one gives way. */
static struct mirror *column_mirror(struct machine *machine, uint64_t granule) {
  struct slots *slots = &machine->slots;
  struct mirror *known = slots->columns[granule];
  if (known)
    return known;
  size_t row_bytes = (size_t)machine->lanes * FRAME_GRANULE;
  struct mirror *made = xalloc(1, sizeof *made);
  *made = mirror_copy(&machine->mirrors, slots->frames.buffer,
                      (size_t)slots->capacity * machine->slot_threads * FRAME_GRANULE,
                      (struct layout){granule * row_bytes, row_bytes,
                                      machine->lanes * machine->facts.map->frame_bytes});
  if (atomic_compare_exchange_strong(&slots->columns[granule], &known, made))
    return made;
  mirror_free(made);
  free(made);
  return known;
}

static struct frame_column find_column(struct machine *machine, uint32_t slot, uint64_t offset,
                                       bool to_change) {
  const struct store *frames = &machine->slots.frames;
  if (machine->shared)
    return (struct frame_column){frames->pages + slot * frames->slot_bytes + offset,
                                 machine->facts.map->frame_bytes};
  struct mirror *mirror = column_mirror(machine, offset / FRAME_GRANULE);
  struct range part = part_of(slot, (size_t)machine->slot_threads * FRAME_GRANULE);
  const uint8_t *all = to_change ? mirror_change(mirror, part) : mirror_read(mirror, part);
  return (struct frame_column){all + part.start + offset % FRAME_GRANULE, FRAME_GRANULE};
}

static struct frame_column frame_column(struct debuggee *debuggee, uint32_t slot, uint64_t offset) {
  return find_column(machine_of(debuggee), slot, offset, false);
}

uint64_t machine_object_size(const struct machine *machine, uint64_t object) {
  return object < machine->facts.map->n_objects ? machine->objects[2 * object + 1] : 0;
}

/* Of a local object or a buffer. `*start` is where it lies in the mirror. */
static struct mirror *mirror_of(struct machine *machine, uint32_t slot, uint32_t object,
                                uint64_t *start) {
  if (machine->facts.map->objects[object]->space != HD__OBJECT__SPACE__LOCAL) {
    const struct binding *binding = &machine->bindings[machine->argument_of[object]];
    *start = binding->start;
    return &binding->first->mirror;
  }
  *start = machine->objects[(size_t)2 * object] + slot * machine->slots.locals.slot_bytes;
  return &machine->slots.locals.mirror;
}

static const uint8_t *read_object(struct debuggee *debuggee, uint32_t slot, uint32_t object,
                                  struct range wanted) {
  struct machine *machine = machine_of(debuggee);
  if (machine->facts.map->objects[object]->space == HD__OBJECT__SPACE__CONSTANT ||
      !machine_object_size(machine, object))
    return machine->constants + machine->facts.map->objects[object]->offset;
  uint64_t start;
  struct mirror *mirror = mirror_of(machine, slot, object, &start);
  return mirror_read(mirror, (struct range){start + wanted.start, start + wanted.end}) + start;
}

static enum readiness write_object(struct debuggee *debuggee, uint32_t slot, uint32_t thread,
                                   uint32_t object, uint64_t offset, const void *data, size_t size,
                                   struct problem *problem) {
  struct machine *machine = machine_of(debuggee);
  const Hd__Object *home = machine->facts.map->objects[object];
  if (home->space == HD__OBJECT__SPACE__PRIVATE) {
    for (size_t i = 0; i < size; i++) {
      struct frame_column column = find_column(machine, slot, home->offset + offset + i, true);
      ((uint8_t *)column.base)[thread * column.stride] = ((const uint8_t *)data)[i];
    }
    return READY;
  }
  if (home->space == HD__OBJECT__SPACE__CONSTANT)
    return problem_set(problem, HD__STATUS__INVALID,
                       "'%s' cannot be changed: it is a constant, or the argument of a thread that "
                       "is not running",
                       home->name);
  if (home->space == HD__OBJECT__SPACE__BUFFER) {
    struct binding *binding = &machine->bindings[machine->argument_of[object]];
    if (!binding->assignable)
      return problem_set(problem, HD__STATUS__INVALID,
                         "'%s' cannot be changed while another job is reading that buffer",
                         home->name);
    binding->assigned = true;
  }
  uint64_t start;
  struct mirror *mirror = mirror_of(machine, slot, object, &start);
  start += offset;
  memcpy(mirror_change(mirror, (struct range){start, start + size}) + start, data, size);
  return READY;
}

static uint8_t *marks(struct debuggee *debuggee) {
  return machine_of(debuggee)->marks;
}

static enum group_phase group_phase(struct debuggee *debuggee, uint64_t group, uint32_t *slot) {
  return machine_group(machine_of(debuggee), group, slot);
}

static const uint32_t *group_words(struct debuggee *debuggee, uint32_t slot) {
  return machine_words(machine_of(debuggee), slot);
}

static uint64_t object_size(struct debuggee *debuggee, uint64_t object) {
  return machine_object_size(machine_of(debuggee), object);
}

struct debuggee machine_debuggee(const struct machine *machine) {
  return (struct debuggee){.facts = &machine->facts,
                           .group_phase = group_phase,
                           .phase_end = phase_end,
                           .words = group_words,
                           .frame_column = frame_column,
                           .object_size = object_size,
                           .object = read_object,
                           .write = write_object,
                           .marks = marks};
}
