#include "daemon/worker/engine/launch.h"

#include "daemon/worker/device/images.h"
#include "daemon/worker/engine/engine.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

/* Fuel is counted in trips round a loop. These make a launch take some tens of milliseconds. A
 * launch's own fuel is for each compute unit, and is counted as the report counts it. */
enum {
  SERIAL_GROUP_FUEL = 1 << 24,
  THREAD_FUEL = 1 << 18,
  /* Where loops are limited, the lanes of a vector share the trips, and so do the loops that
   * lowering and the instruments add at each access. */
  LIMITED_FUEL = 128,
  BRIEF_FUEL = 16,
  SERIAL_LAUNCH_FUEL = 1 << (24 - BURNT_SHIFT),
  LAUNCH_FUEL = 1 << (28 - BURNT_SHIFT),
};

/* So many entries are read along with the report's header. More take a second read. */
enum { FIRST_ENTRIES = 256 };

/* The size of the kernel's `scratch` if it is not used, since a local argument cannot be empty. */
enum { UNUSED_SCRATCH_BYTES = 16 };

static size_t report_bytes(size_t entries) {
  return REPORT_HEADER * sizeof(uint32_t) + entries * sizeof(struct unfinished);
}

device_error launcher_create(struct engine *engine) {
  const struct device *device = engine->device;
  struct launcher *launcher = &engine->launcher;
  size_t groups = launcher->next_groups = engine->layout.max_launch_groups;
  device_error error =
      device_allocate(device, engine->facts.map->n_points, NULL, &launcher->levels);
  if (!error)
    error = device_allocate(device, 2 * groups * sizeof(uint64_t), NULL, &launcher->work);
  return error ? error : device_allocate(device, report_bytes(groups), NULL, &launcher->report);
}

void launcher_free(struct launcher *launcher) {
  device_release_buffer(launcher->levels);
  device_release_buffer(launcher->work);
  device_release_buffer(launcher->report);
}

/* This and the next follow LAUNCH_PARAMETERS in runtime.cl. */
static void add_buffers(struct kernel_call *call, const struct engine *engine) {
  const struct layout *layout = &engine->layout;
  for (size_t i = 0; i < SLOT_ARRAYS; i++)
    CALL_ADD(call, device_buffer, engine->slots.arrays[i].buffer.handle);
  CALL_ADD(call, device_buffer, engine->arguments.device_constants);
  CALL_ADD(call, device_buffer, engine->arguments.device_objects);
  CALL_ADD(call, device_buffer, engine->launcher.levels);
  CALL_ADD(call, device_buffer, engine->launcher.work);
  CALL_ADD(call, device_buffer, engine->launcher.report);
  for (const struct instrument_use *use = engine->instruments; use->hooks; use++)
    CALL_ADD(call, device_buffer,
             use->self && use->hooks->argument ? use->hooks->argument(use->self) : NULL);
  kernel_call_add(call, NULL,
                  layout->real_local_memory ? layout->local_bytes : UNUSED_SCRATCH_BYTES);
}

/* Tests set HEDDLE_TEST_FUEL so that threads run out at all sorts of places. Each launch then gets
 * between 1 and that much, by a hash of its number within the job, so that a failure repeats. */
static uint32_t thread_fuel(const struct engine *engine) {
  const char *setting = getenv("HEDDLE_TEST_FUEL");
  uint32_t usual = engine->device->limits_loops   ? LIMITED_FUEL
                   : engine->layout.serial_groups ? SERIAL_GROUP_FUEL / engine->facts.group_size
                                                  : THREAD_FUEL;
  uint64_t most = setting ? MIN(strtoul(setting, NULL, 10), usual) : 0;
  uint64_t hash = engine->views.generation * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  return most ? (uint32_t)(1 + hash % most) : usual;
}

static void add_numbers(struct kernel_call *call, const struct engine *engine,
                        const struct launch *launch) {
  const struct grid *grid = &engine->facts.grid;
  bool serial = engine->layout.serial_groups;
  CALL_ADD(call, uint32_t, launch->count);
  CALL_ADD(call, uint32_t, launch->work != NULL);
  CALL_ADD(call, uint32_t, launch->first_slot);
  CALL_ADD(call, uint64_t, launch->first_group);
  CALL_ADD(call, uint32_t, launch->fresh ? engine->state.move.fresh_level << WORD_LEVEL_SHIFT : 0);
  CALL_ADD(call, uint32_t, launch->brief ? BRIEF_FUEL : thread_fuel(engine));
  CALL_ADD(call, uint32_t,
           engine->device->compute_units * (serial ? SERIAL_LAUNCH_FUEL : LAUNCH_FUEL));
  CALL_ADD(call, uint32_t, (uint32_t)engine->layout.local_bytes);
  for (int axis = 0; axis < 3; axis++)
    CALL_ADD(call, uint64_t, grid_groups_on(grid, axis));
  for (int axis = 0; axis < 3; axis++)
    CALL_ADD(call, uint64_t, grid->offset[axis]);
}

static bool enqueue(struct engine *engine, device_kernel kernel, const struct launch *launch) {
  const struct device *device = engine->device;
  struct kernel_call call = {.kernel = kernel};
  add_buffers(&call, engine);
  add_numbers(&call, engine, launch);
  size_t local = engine->layout.serial_groups ? 1 : engine->facts.group_size;
  size_t global = local * MAX(launch->count, 1);
  return arguments_pass(&engine->arguments, device, &call) &&
         device_succeeded(call.error, "set the resumable kernel's arguments") &&
         device_succeeded(device_enqueue_launch(device, kernel, 1, NULL, &global, &local, NULL),
                          "launch the resumable kernel") &&
         device_succeeded(images_write_back(device, engine->arguments.run, NULL),
                          "copy pixels out of an image");
}

bool launch_empty(struct engine *engine, device_kernel kernel) {
  return enqueue(engine, kernel, &(struct launch){0}) &&
         device_succeeded(device_finish(engine->device), "launch the resumable kernel");
}

/* Gives each point the lowest level of a thread that stops there. */
static device_error upload_levels(struct engine *engine) {
  const Hd__Resumable *map = engine->facts.map;
  const struct move *move = &engine->state.move;
  AUTO_FREE uint8_t *levels = xalloc(map->n_points, 1);
  for (size_t i = 0; i < map->n_points; i++)
    levels[i] =
        (uint8_t)(2 * map->points[i]->depth + (map->points[i]->kind != HD__POINT__KIND__STATEMENT));
  for (size_t i = 0; i < move->target_count; i++)
    levels[move->targets[i]] = LEVEL_RUN;
  const struct breakpoint *breakpoint;
  LL_FOREACH (engine->breakpoints.list, breakpoint)
    for (size_t i = 0; i < breakpoint->count && !breakpoint->tests; i++)
      levels[breakpoint->points[i]] = LEVEL_BREAKPOINT;
  engine->launcher.levels_current = true;
  return device_write(engine->device, engine->launcher.levels, 0, map->n_points, levels);
}

static device_error upload(struct engine *engine, const struct launch *launch) {
  static const uint32_t empty_header[REPORT_HEADER];
  const struct launcher *launcher = &engine->launcher;
  host_views_write_back(&engine->views);
  device_error error = engine->views.error;
  if (!error && launch->build == FULL_BUILD && !launcher->levels_current)
    error = upload_levels(engine);
  if (!error && launch->work)
    error = device_write(engine->device, launcher->work, 0,
                         2 * sizeof *launch->work * launch->count, launch->work);
  return error ? error
               : device_enqueue_write(engine->device, launcher->report, 0, sizeof empty_header,
                                      empty_header, NULL);
}

static bool read_report(const struct engine *engine, uint32_t *report, size_t entries) {
  return device_succeeded(
      device_read(engine->device, engine->launcher.report, 0, report_bytes(entries), report),
      "run the resumable kernel");
}

static int by_place(const void *a, const void *b) {
  uint32_t first = ((const struct unfinished *)a)->place & ~REPORT_UNTOUCHED;
  uint32_t second = ((const struct unfinished *)b)->place & ~REPORT_UNTOUCHED;
  return (first > second) - (first < second);
}

/* Waits for the kernel to end. */
static bool collect(struct engine *engine, const struct launch *launch,
                    const struct unfinished **unfinished, uint32_t *count) {
  static uint32_t *report;
  static size_t room;
  if (!report || room < launch->count)
    report = xresize(report, report_bytes(room = launch->count), 1);
  if (!read_report(engine, report, MIN(launch->count, FIRST_ENTRIES)))
    return false;
  (void)fflush(stdout); /* NVIDIA's printf goes through stdio */
  if (report[REPORT_CUT_SHORT])
    return fail_with(HD__STATUS__LIMIT,
                     "the device has cut a loop of %s short, since it allows a thread only 65,535 "
                     "trips in one launch\nuse another device, or fewer checks",
                     engine->facts.map->kernel);
  *count = MIN(report[REPORT_COUNT], launch->count);
  if (*count > FIRST_ENTRIES && !read_report(engine, report, *count))
    return false;
  if (!engine->state.diverged_at)
    engine->state.diverged_at = report[REPORT_DIVERGED];
  qsort(report + REPORT_HEADER, *count, sizeof **unfinished, by_place);
  *unfinished = (const struct unfinished *)(report + REPORT_HEADER);
  return true;
}

bool launch_run(struct engine *engine, device_kernel kernel, const struct launch *launch,
                const struct unfinished **unfinished, uint32_t *count) {
  FOR_EACH_HOOK(use, engine, before_launch) {
    if (!use->hooks->before_launch(use->self, launch))
      return false;
  }
  if (!device_succeeded(upload(engine, launch), "copy the job's state to the device"))
    return false;
  engine->views.generation++;
  if (!enqueue(engine, kernel, launch) || !collect(engine, launch, unfinished, count))
    return false;
  FOR_EACH_HOOK(use, engine, after_launch) {
    if (!use->hooks->after_launch(use->self, launch))
      return false;
  }
  return true;
}
