/* Setting a job up on its device, and taking it down. */
#include "daemon/worker/device/memory.h"
#include "daemon/worker/instruments/check/checker.h"
#include "daemon/worker/instruments/check/hit_text.h"

#include <sys/param.h>

enum {
  OBJECT_WORDS = 4, /* for each object in `machine->objects` */
  INTERLEAVED_LANES = 32,
  VOTING_BYTES = 128, /* of local memory, for gpu_form.cl */
  /* PoCL generates code again for a grid of 65535 or more. */
  MOST_SERIAL_GROUPS = 65534,
};

/* Of the frames and local memory of one launch. */
#define MOST_BYTES(machine) ((machine)->serial_groups ? UINT64_C(32) << 20 : UINT64_C(512) << 20)

bool refuse_for(struct problem *problem) {
  refusal_set(problem->status, "%s", problem->message);
  problem_clear(problem);
  return false;
}

static void read_grid(struct machine *machine) {
  const Hd__Run *run = machine->run;
  struct grid *grid = &machine->facts.grid;
  *grid = (struct grid){run->dimensions, {1, 1, 1}, {1, 1, 1}, {0, 0, 0}};
  for (uint32_t axis = 0; axis < run->dimensions; axis++) {
    grid->offset[axis] = run->boxes[axis];
    grid->global[axis] = run->boxes[run->dimensions + axis];
    grid->local[axis] = run->local[axis];
  }
  machine->facts.groups = grid_groups(grid);
  machine->facts.group_size = (uint32_t)grid_group_size(grid);
}

static bool bind_buffer(struct machine *machine, size_t index) {
  const uint64_t *words = &machine->run->arguments[3 * index];
  struct binding *binding = &machine->bindings[index];
  struct memory *memory;
  if (!memory_slice(machine->cl, words[0], words[1], words[2], &binding->buffer) ||
      !memory_find(words[0], words[1], words[2], &memory))
    return false;
  clRetainMemObject(binding->buffer);
  binding->start = words[1];
  size_t first = 0;
  while (!machine->bindings[first].buffer || machine->run->arguments[3 * first] != words[0])
    first++;
  binding->first = &machine->bindings[first];
  if (first == index)
    binding->mirror = memory->in_place ? mirror_share(memory->host)
                                       : mirror_copy(&machine->mirrors, memory->buffer,
                                                     memory->bytes, (struct layout){0});
  return true;
}

static bool is_alias(const struct machine *machine, const struct binding *binding) {
  for (size_t i = 0; i < machine->facts.map->n_parameters; i++)
    if (&machine->bindings[i] != binding && machine->bindings[i].first == binding->first)
      return true;
  return binding->start != 0;
}

static void find_aliases(struct machine *machine) {
  struct launch_facts *facts = &machine->facts;
  const Hd__Resumable *map = facts->map;
  facts->aliases = must(arena_array(&machine->arena, map->n_parameters + 1, sizeof(struct alias)));
  for (size_t i = 0; i < map->n_parameters; i++) {
    const struct binding *binding = &machine->bindings[i];
    if (!binding->buffer || !is_alias(machine, binding))
      continue;
    uint32_t object = map->parameters[i]->object;
    uint64_t address =
        POINTER_TO(map->n_objects + (size_t)(binding->first - machine->bindings)) + binding->start;
    facts->aliases[facts->alias_count++] =
        (struct alias){object, address, machine_object_size(machine, object)};
    machine->objects[3 * map->n_objects + object] = address - POINTER_TO(object);
  }
}

static bool bind_arguments(struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  const uint8_t *values = machine->run->values.data;
  size_t *local_bytes = &machine->slots.locals.slot_bytes;
  *local_bytes = roundup(map->local_bytes, (size_t)LOCAL_ALIGNMENT);
  for (uint32_t i = 0; i < map->n_parameters; i++) {
    const uint64_t *words = &machine->run->arguments[(size_t)3 * i];
    uint32_t object = map->parameters[i]->object;
    uint64_t *place = &machine->objects[(size_t)2 * object];
    struct binding *binding = &machine->bindings[i];
    if (words[0] == HD__WORD__VALUE_BYTES) {
      if (words[2] != place[1])
        return refuse(HD__STATUS__INVALID, "argument '%s' has the wrong size",
                      map->objects[object]->name);
      binding->value = memcpy(machine->constants + place[0], values, words[2]);
      binding->value_bytes = words[2];
      values += words[2];
    } else if (words[0] == HD__WORD__LOCAL_BYTES) {
      place[0] = *local_bytes;
      place[1] = words[2];
      *local_bytes += roundup(words[2], (size_t)LOCAL_ALIGNMENT);
    } else if (map->objects[object]->space == HD__OBJECT__SPACE__BUFFER && words[0]) {
      place[1] = words[2];
      machine->argument_of[object] = i;
      if (!bind_buffer(machine, i))
        return false;
    }
  }
  find_aliases(machine);
  return true;
}

static bool lay_out(struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  struct arena *arena = &machine->arena;
  machine->bindings = must(arena_array(arena, map->n_parameters + 1, sizeof *machine->bindings));
  machine->objects =
      must(arena_array(arena, OBJECT_WORDS * map->n_objects, sizeof *machine->objects));
  machine->argument_of = must(arena_array(arena, map->n_objects, sizeof *machine->argument_of));
  machine->constants = must(arena_alloc(arena, map->constants.len + 1));
  if (map->constants.len)
    memcpy(machine->constants, map->constants.data, map->constants.len);
  for (size_t i = 0; i < map->n_objects; i++) {
    machine->objects[2 * i] = map->objects[i]->offset;
    machine->objects[2 * i + 1] = map->objects[i]->size;
  }
  for (size_t i = 0; i < map->n_points; i++) {
    machine->statements += map->points[i]->kind == HD__POINT__KIND__STATEMENT;
    machine->has_loops |= map->points[i]->kind == HD__POINT__KIND__LOOP;
    machine->has_barriers |= map->points[i]->kind == HD__POINT__KIND__BARRIER;
  }
  return bind_arguments(machine);
}

static void suit_device(struct machine *machine, bool in_place) {
  cl_device_id device = machine->cl->device;
  cl_device_type type = 0;
  cl_ulong local_limit = 0;
  clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
  clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_limit, &local_limit, NULL);
  clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), &machine->compute_units,
                  NULL);
  clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(cl_ulong), &machine->largest_buffer,
                  NULL);
  size_t local_bytes = machine->slots.locals.slot_bytes;
  machine->serial_groups = type & CL_DEVICE_TYPE_CPU;
  machine->shared = machine->serial_groups && in_place;
  machine->real_local_memory =
      !machine->serial_groups && local_bytes && local_bytes + VOTING_BYTES <= local_limit;
  machine->lanes = machine->shared ? 1 : INTERLEAVED_LANES;
  machine->slot_threads = roundup(machine->facts.group_size, machine->lanes);
  machine->slots.words.slot_bytes = machine->slot_threads * sizeof(uint32_t);
  machine->slots.frames.slot_bytes = machine->slot_threads * machine->facts.map->frame_bytes;

  uint64_t most = MIN(MOST_THREADS(machine) / machine->slot_threads,
                      MOST_BYTES(machine) / (machine->slots.frames.slot_bytes + local_bytes));
  most = MIN(MAX(most, machine->compute_units), machine->facts.groups);
  machine->most_in_launch =
      (uint32_t)(machine->serial_groups ? MIN(most, MOST_SERIAL_GROUPS) : most);
  machine->next_in_launch = machine->most_in_launch;
}

static bool create_buffer(const struct machine *machine, size_t bytes, void *contents,
                          cl_mem *buffer) {
  cl_int error;
  *buffer =
      clCreateBuffer(machine->cl->context, contents ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE,
                     bytes, contents, &error);
  return cl_succeeded(error, "make room for the job's state");
}

static bool create_buffers(struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  size_t most = machine->most_in_launch;
  return create_buffer(machine, OBJECT_WORDS * map->n_objects * sizeof(uint64_t), machine->objects,
                       &machine->device_objects) &&
         create_buffer(machine, map->constants.len + 1, machine->constants,
                       &machine->device_constants) &&
         create_buffer(machine, map->n_points, NULL, &machine->device_levels) &&
         create_buffer(machine, 2 * most * sizeof(uint64_t), NULL, &machine->work) &&
         create_buffer(machine, (REPORT_HEADER + 2 * most) * sizeof(uint32_t), NULL,
                       &machine->report);
}

static bool set_up(struct machine *machine, const Hd__Begin *begin) {
  Hd__Resumable *map = arena_unpack(&machine->arena, &hd__resumable__descriptor,
                                    begin->resumable.data, begin->resumable.len);
  if (!map || !map->n_points || 3 * map->n_parameters != begin->run->n_arguments)
    return refuse(HD__STATUS__BUILD_FAILED, "the resumable build does not suit the launch");
  machine->facts.map = map;
  machine->run = must(arena_clone(&machine->arena, &begin->run->base));
  machine->options = must(arena_string(&machine->arena, begin->options));
  machine->facts.device = begin->device;
  machine->facts.vector_width = begin->vector_width;
  read_grid(machine);
  for (size_t i = 0; i + 1 < begin->n_groups; i += 2)
    ranges_add(&machine->waiting, (struct range){begin->groups[i], begin->groups[i + 1]});
  machine->groups_to_run = ranges_size(&machine->waiting);
  machine->marks = pages_reserve(machine->facts.groups * machine->facts.group_size);
  if (!lay_out(machine) || (begin->resume->checks && !checker_create(machine, map, begin)))
    return false;
  suit_device(machine, begin->in_place);
  machine->debuggee = machine_debuggee(machine);
  machine->debuggee.describe_fault = word_fault;
  machine->queries = queries_create(&machine->debuggee);
  uint64_t budget = begin->memory_budget;
  return (!machine->checker || checker_allocate(machine, &budget)) &&
         slots_create(machine, budget, begin->resume->active_groups) && create_buffers(machine);
}

bool machine_create(const struct opencl *cl, const Hd__Begin *begin, struct machine **made) {
  struct machine *machine = xalloc(1, sizeof *machine);
  machine->cl = cl;
  machine->mirrors.queue = cl->queue;
  machine->mirrors.generation = 1;
  if (!set_up(machine, begin)) {
    machine_free(machine);
    return false;
  }
  *made = machine;
  return true;
}

void machine_free(struct machine *machine) {
  uint64_t deleted;
  if (machine->queries)
    queries_free(machine->queries);
  breakpoints_delete(machine, 0, &deleted);
  move_clear(machine);
  for (enum build_kind kind = 0; kind < BUILD_KINDS; kind++)
    builds_forget(machine, kind);
  slots_free(machine);
  checker_free(machine);
  for (size_t i = 0; machine->bindings && i < machine->facts.map->n_parameters; i++) {
    mirror_free(&machine->bindings[i].mirror);
    if (machine->bindings[i].buffer)
      clReleaseMemObject(machine->bindings[i].buffer);
  }
  cl_mem buffers[] = {machine->device_objects, machine->device_constants, machine->device_levels,
                      machine->work, machine->report};
  for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
    if (buffers[i])
      clReleaseMemObject(buffers[i]);
  pages_release(machine->marks, machine->facts.groups * machine->facts.group_size);
  ranges_clear(&machine->waiting);
  arena_free(&machine->arena);
  free(machine);
}
