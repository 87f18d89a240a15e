#include "client/lib/launch/tuning_results.h"

#include "client/lib/launch/grid.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/launch/launch.h"
#include "client/lib/link/queue.h"

#include <string.h>
#include <utlist.h>

/* In a launch by groups, another size would be another number of work items. */
static bool suits_grid(const Hd__Winner *winner, const heddle_launch_options *options) {
  bool suits = !options->untuned && !options->local[0] && !options->local[1] &&
               !options->local[2] && options->unit != HEDDLE_EXTENT_GROUPS &&
               winner->n_local == winner->n_extent && winner->n_extent && winner->n_extent <= 3;
  for (size_t axis = 0; axis < 3 && suits; axis++) {
    uint64_t extent = options->extent[axis];
    if (axis >= winner->n_extent)
      suits = !extent;
    else
      suits = extent && extent_class(extent) == extent_class(winner->extent[axis]) &&
              winner->local[axis];
  }
  return suits;
}

/* Padding runs work items that nobody asked for, and a kernel without a bounds check then writes
 * past its data. So a winner may pad the very grid that it was tried on. Any other grid it may pad
 * only along an axis that was padded in its trials, and no further than an untuned launch would. */
static bool suits_padding(const Hd__Winner *winner, const heddle_queue *queue,
                          const heddle_kernel *kernel, const heddle_launch_options *options) {
  bool by_items = winner->padded && options->unit == HEDDLE_EXTENT_ITEMS;
  if (by_items && memcmp(winner->extent, options->extent, winner->n_extent * sizeof(uint64_t)) == 0)
    return true;
  for (size_t axis = 0; axis < winner->n_extent; axis++) {
    uint64_t extent = options->extent[axis];
    uint64_t local = winner->local[axis];
    heddle_grid untuned;
    if (extent % local && !(by_items && winner->extent[axis] % local &&
                            launch_resolve_grid(queue, kernel, options, &untuned) == HEDDLE_OK &&
                            local - extent % local <= untuned.global[axis] - extent))
      return false;
  }
  return true;
}

static bool suits_devices(const Hd__Winner *winner, const heddle_queue *queue) {
  for (uint32_t i = 0; i < queue->devices.count; i++) {
    const heddle_device_info *device = &queue->object.connection->devices[queue->devices.ids[i]];
    if (strcmp(device->name, winner->device) != 0 ||
        strcmp(device->driver_version, winner->driver) != 0)
      return false;
  }
  return true;
}

/* Local memory that the caller sized for some other group could be too small for the winner's. */
static bool suits_local_arguments(const Hd__Winner *winner, const heddle_kernel *kernel) {
  size_t count = 0;
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    if (kernel->info->arguments[i]->kind == HEDDLE_ARGUMENT_LOCAL &&
        (count == winner->n_local_bytes ||
         winner->local_bytes[count++] != kernel->bindings[i].bytes))
      return false;
  return true;
}

static bool suits(const Hd__Winner *winner, const heddle_queue *queue, const heddle_kernel *kernel,
                  const heddle_launch_options *options) {
  return strcmp(winner->kernel, kernel->info->name) == 0 && suits_grid(winner, options) &&
         suits_devices(winner, queue) && suits_padding(winner, queue, kernel, options);
}

bool tuning_result_fits_build(const Hd__Winner *winner, const heddle_kernel *kernel) {
  return strcmp(winner->built, kernel->program->tuning_results.fingerprint) == 0;
}

static bool won_among(const Hd__Winner *winner, const heddle_variants *variants) {
  const char *rest = winner->variants;
  for (size_t i = 0; i < variants->count; i++) {
    const char *name = variants->kernels[i]->info->name;
    size_t length = strlen(name);
    if (strncmp(rest, name, length) != 0 || rest[length] != (i + 1 < variants->count ? ',' : '\0'))
      return false;
    rest += length + 1;
  }
  return true;
}

bool tuning_results_apply(const heddle_queue *queue, const heddle_kernel *kernel,
                          heddle_launch_options *options) {
  const struct tuning_results *results = &kernel->program->tuning_results;
  for (size_t i = 0; i < results->count; i++) {
    const Hd__Winner *winner = results->items[i];
    if (!suits(winner, queue, kernel, options) || !tuning_result_fits_build(winner, kernel) ||
        !suits_local_arguments(winner, kernel))
      continue;
    heddle_launch_options tuned = *options;
    heddle_grid grid;
    axes_import(winner->local, winner->n_local, 1, tuned.local);
    if (launch_resolve_grid(queue, kernel, &tuned, &grid) == HEDDLE_OK && grid_is_uniform(&grid)) {
      *options = tuned;
      return true;
    }
  }
  return false;
}

const Hd__Winner *tuning_results_find(const heddle_queue *queue, const heddle_variants *variants,
                                      const heddle_launch_options *options, bool may_rebuild,
                                      size_t *position) {
  const Hd__Winner *found = NULL;
  for (size_t at = 0; at < variants->count; at++) {
    const heddle_kernel *kernel = variants->kernels[at];
    const struct tuning_results *results = &kernel->program->tuning_results;
    for (size_t i = 0; i < results->count; i++) {
      const Hd__Winner *winner = results->items[i];
      if ((!found || winner->time > found->time) && suits(winner, queue, kernel, options) &&
          (variants->count == 1 || won_among(winner, variants)) &&
          (may_rebuild || tuning_result_fits_build(winner, kernel))) {
        found = winner;
        *position = at;
      }
    }
  }
  return found;
}

bool tuning_results_choose(const heddle_queue *queue, const heddle_variants *variants,
                           const heddle_launch_options *options, size_t *position) {
  heddle_launch_options tuned = *options;
  size_t at = 0;
  if (!tuning_results_find(queue, variants, options, false, &at) ||
      !tuning_results_apply(queue, variants->kernels[at], &tuned))
    return false;
  *position = at;
  return true;
}

/* If memory runs out, the program merely has fewer results. */
static void refresh(struct tuning_results *results, const Hd__WinnerList *list) {
  arena_free(&results->arena);
  *results = (struct tuning_results){.fingerprint = results->fingerprint};
  for (size_t i = 0; i < list->n_items; i++) {
    if (!winner_names_program(list->items[i], results->fingerprint))
      continue;
    if (!results->items)
      results->items = arena_array(&results->arena, list->n_items - i, sizeof(Hd__Winner *));
    Hd__Winner *copy = arena_clone(&results->arena, &list->items[i]->base);
    if (results->items && copy)
      results->items[results->count++] = copy;
  }
}

void tuning_results_refresh(heddle_connection *connection, const Hd__WinnerList *list) {
  struct object *object;
  DL_FOREACH (connection->objects, object)
    if (object->class == &program_class && object->in_daemon)
      refresh(&((heddle_program *)object)->tuning_results, list);
}
