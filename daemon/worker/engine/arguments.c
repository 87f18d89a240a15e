#include "daemon/worker/engine/arguments.h"

#include "daemon/worker/device/images.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/engine/variables.h"
#include "proto/base/alloc.h"

#include <string.h>
#include <sys/param.h>

/* The table has an offset, a size, an instrument's word and a displacement for each object, and
 * then the grid's sizes. */
enum { OBJECT_WORDS = 4, GRID_WORDS = 3 };

static size_t table_bytes(const Hd__Resumable *map) {
  return (OBJECT_WORDS * map->n_objects + GRID_WORDS) * sizeof(uint64_t);
}

static bool bind_buffer(struct arguments *arguments, size_t index, struct host_views *views) {
  const uint64_t *words = &arguments->run->arguments[3 * index];
  struct binding *binding = &arguments->bindings[index];
  struct memory *memory;
  device_buffer slice;
  if (!memory_slice(views->device, words[0], words[1], words[2], &slice) ||
      !memory_find(words[0], words[1], words[2], &memory))
    return false;
  binding->buffer = device_retain_buffer(slice);
  binding->memory = words[0];
  binding->start = words[1];
  binding->first = arguments->bindings;
  while (binding->first->memory != binding->memory)
    binding->first++;
  if (binding->first == binding)
    binding->view = memory->in_place ? host_view_of_pages(memory->host)
                                     : host_view_of_buffer(views, memory->buffer, memory->bytes,
                                                           (struct stripe){0});
  return true;
}

static bool is_alias(const struct arguments *arguments, const struct binding *binding) {
  for (size_t i = 0; i < arguments->map->n_parameters; i++)
    if (&arguments->bindings[i] != binding && arguments->bindings[i].first == binding->first)
      return true;
  return binding->start != 0;
}

static void find_aliases(struct arguments *arguments, struct launch_facts *facts,
                         struct arena *arena) {
  const Hd__Resumable *map = arguments->map;
  uint64_t *displacements = arguments->objects + 3 * map->n_objects;
  facts->aliases = must(arena_array(arena, map->n_parameters + 1, sizeof(struct alias)));
  for (size_t i = 0; i < map->n_parameters; i++) {
    const struct binding *binding = &arguments->bindings[i];
    if (!binding->buffer || !is_alias(arguments, binding))
      continue;
    uint32_t object = map->parameters[i]->object;
    uint64_t address = POINTER_TO(map->n_objects + (size_t)(binding->first - arguments->bindings)) +
                       binding->start;
    facts->aliases[facts->alias_count++] =
        (struct alias){object, address, arguments_object_size(arguments, object)};
    displacements[object] = address - POINTER_TO(object);
  }
}

/* Fills in what the compiler knows. */
static void start_tables(struct arguments *arguments, struct arena *arena) {
  const Hd__Resumable *map = arguments->map;
  arguments->bindings = must(arena_array(arena, map->n_parameters + 1, sizeof(struct binding)));
  arguments->objects = must(arena_alloc(arena, table_bytes(map)));
  arguments->argument_of = must(arena_array(arena, map->n_objects, sizeof(uint32_t)));
  arguments->constants = must(arena_alloc(arena, map->constants.len + 1));
  if (map->constants.len)
    memcpy(arguments->constants, map->constants.data, map->constants.len);
  for (size_t i = 0; i < map->n_objects; i++) {
    arguments->objects[2 * i] = map->objects[i]->offset;
    arguments->objects[2 * i + 1] = map->objects[i]->size;
  }
}

bool arguments_bind(struct arguments *arguments, const Hd__Begin *begin, struct launch_facts *facts,
                    struct layout *layout, struct host_views *views, struct arena *arena) {
  const Hd__Resumable *map = arguments->map = facts->map;
  const Hd__Run *run = arguments->run = must(arena_clone(arena, &begin->run->base));
  arguments->instance = begin->instance;
  start_tables(arguments, arena);
  memcpy(arguments->objects + OBJECT_WORDS * map->n_objects, facts->grid.global,
         sizeof facts->grid.global);
  const uint8_t *values = run->values.data;
  for (uint32_t i = 0; i < map->n_parameters; i++) {
    const uint64_t *words = &run->arguments[(size_t)3 * i];
    uint32_t object = map->parameters[i]->object;
    uint64_t *offset = &arguments->objects[(size_t)2 * object];
    uint64_t *size = offset + 1;
    if (words[0] == HD__WORD__VALUE_BYTES) {
      if (words[2] != *size)
        return fail_with(HD__STATUS__INVALID, "argument '%s' has the wrong size",
                         map->objects[object]->name);
      arguments->bindings[i].value = memcpy(arguments->constants + *offset, values, *size);
      values += *size;
    } else if (words[0] == HD__WORD__LOCAL_BYTES) {
      *offset = layout_add_to_locals(layout, roundup(words[2], (size_t)LOCAL_ALIGNMENT));
      *size = words[2];
    } else if (map->objects[object]->space == HD__OBJECT__SPACE__BUFFER && words[0]) {
      *size = words[2];
      arguments->argument_of[object] = i;
      if (!bind_buffer(arguments, i, views))
        return false;
    }
  }
  find_aliases(arguments, facts, arena);
  return true;
}

device_error arguments_upload(struct arguments *arguments, struct host_views *views) {
  const Hd__Resumable *map = arguments->map;
  device_error error = device_allocate_copy(views->device, table_bytes(map), arguments->objects,
                                            &arguments->device_objects);
  if (!error)
    error = device_allocate_copy(views->device, map->constants.len + 1, arguments->constants,
                                 &arguments->device_constants);
  if (!error && map->shared_bytes)
    arguments->variables = host_view_of_buffer(views, arguments->device_constants,
                                               map->shared_bytes, (struct stripe){0});
  return error;
}

bool arguments_pass(const struct arguments *arguments, const struct device *device,
                    struct kernel_call *call) {
  for (size_t i = 0; i < arguments->map->n_parameters; i++) {
    const Hd__Parameter *parameter = arguments->map->parameters[i];
    uint64_t size = arguments_object_size(arguments, parameter->object);
    void *handle;
    if (parameter->kind == HD__ARGUMENT__KIND__VALUE) {
      if (*parameter->declaration)
        kernel_call_add(call, arguments->bindings[i].value, size);
    } else if (images_has_argument(arguments->run, i)) {
      if (!images_argument(device, arguments->run, i, &handle))
        return false;
      CALL_ADD(call, void *, handle);
    } else {
      if (parameter->kind == HD__ARGUMENT__KIND__LOCAL)
        CALL_ADD(call, uint32_t, (uint32_t)arguments_object_offset(arguments, parameter->object));
      else
        CALL_ADD(call, device_buffer, arguments->bindings[i].buffer);
      CALL_ADD(call, uint64_t, size);
    }
  }
  return variables_take(arguments);
}

void arguments_free(struct arguments *arguments) {
  for (size_t i = 0; arguments->bindings && i < arguments->map->n_parameters; i++) {
    host_view_free(&arguments->bindings[i].view);
    device_release_buffer(arguments->bindings[i].buffer);
  }
  host_view_free(&arguments->variables);
  device_release_buffer(arguments->device_objects);
  device_release_buffer(arguments->device_constants);
}
