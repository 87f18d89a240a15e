#include "daemon/worker/engine/inspection.h"

#include "daemon/worker/engine/fault.h"

#include <string.h>

static struct engine *engine_of(struct debuggee *debuggee) {
  return (struct engine *)debuggee;
}

static enum group_phase group_phase(struct debuggee *debuggee, uint64_t group, uint32_t *slot) {
  return run_state_phase(&engine_of(debuggee)->state, group, slot);
}

static uint64_t phase_end(struct debuggee *debuggee, uint64_t group) {
  const struct run_state *state = &engine_of(debuggee)->state;
  struct range rest = {group, state->groups};
  struct range waiting;
  return ranges_next_piece(&state->waiting, &rest, &waiting) && waiting.start == group ? waiting.end
                                                                                       : group + 1;
}

static const uint32_t *words(struct debuggee *debuggee, uint32_t slot) {
  return slots_words(&engine_of(debuggee)->slots, slot);
}

static struct frame_column frame_column(struct debuggee *debuggee, uint32_t slot, uint64_t offset) {
  return slots_column(&engine_of(debuggee)->slots, slot, offset, false);
}

static uint64_t object_size(struct debuggee *debuggee, uint64_t object) {
  return arguments_object_size(&engine_of(debuggee)->arguments, object);
}

static struct binding *binding_of(struct engine *engine, uint32_t object) {
  return &engine->arguments.bindings[engine->arguments.argument_of[object]];
}

/* Gives the view that holds a local object, a buffer or a variable, and where in it the object
 * starts. */
static struct host_view *view_of(struct engine *engine, uint32_t slot, uint32_t object,
                                 uint64_t *start) {
  const Hd__Object *home = engine->facts.map->objects[object];
  if (home->space == HD__OBJECT__SPACE__VARIABLE) {
    *start = home->offset;
    return &engine->arguments.variables;
  }
  if (home->space != HD__OBJECT__SPACE__LOCAL) {
    const struct binding *binding = binding_of(engine, object);
    *start = binding->start;
    return &binding->first->view;
  }
  struct slot_array *locals = &engine->slots.arrays[SLOT_LOCALS];
  *start = slot * locals->slot_bytes + arguments_object_offset(&engine->arguments, object);
  return &locals->view;
}

static const uint8_t *read_object(struct debuggee *debuggee, uint32_t slot, uint32_t object,
                                  struct range wanted) {
  struct engine *engine = engine_of(debuggee);
  const Hd__Object *home = engine->facts.map->objects[object];
  if (home->space == HD__OBJECT__SPACE__CONSTANT || !object_size(debuggee, object))
    return engine->arguments.constants + home->offset;
  uint64_t start;
  struct host_view *view = view_of(engine, slot, object, &start);
  return host_view_read(view, (struct range){start + wanted.start, start + wanted.end}) + start;
}

static enum readiness write_object(struct debuggee *debuggee, uint32_t slot, uint32_t thread,
                                   uint32_t object, uint64_t offset, const void *data, size_t size,
                                   struct problem *problem) {
  struct engine *engine = engine_of(debuggee);
  const Hd__Object *home = engine->facts.map->objects[object];
  if (home->space == HD__OBJECT__SPACE__PRIVATE) {
    for (size_t i = 0; i < size; i++) {
      struct frame_column column =
          slots_column(&engine->slots, slot, home->offset + offset + i, true);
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
    struct binding *binding = binding_of(engine, object);
    if (!binding->assignable)
      return problem_set(problem, HD__STATUS__INVALID,
                         "'%s' cannot be changed while another job is reading that buffer",
                         home->name);
    binding->assigned = true;
  }
  uint64_t start;
  struct host_view *view = view_of(engine, slot, object, &start);
  start += offset;
  memcpy(host_view_change(view, (struct range){start, start + size}) + start, data, size);
  return READY;
}

static uint8_t *marks(struct debuggee *debuggee) {
  return engine_of(debuggee)->marks;
}

static char *describe_fault(struct debuggee *debuggee, uint64_t thread, struct arena *arena) {
  FOR_EACH_HOOK(use, engine_of(debuggee), describe_fault) {
    char *text = use->hooks->describe_fault(use->self, thread, arena);
    if (text)
      return text;
  }
  return fault_describe(debuggee, thread, arena);
}

struct debuggee inspection_debuggee(const struct engine *engine) {
  return (struct debuggee){.facts = &engine->facts,
                           .group_phase = group_phase,
                           .phase_end = phase_end,
                           .words = words,
                           .frame_column = frame_column,
                           .object_size = object_size,
                           .object = read_object,
                           .write = write_object,
                           .marks = marks,
                           .describe_fault = describe_fault};
}
