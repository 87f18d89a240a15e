/* One launch of the resumable kernel. */
#include "daemon/worker/device/images.h"
#include "daemon/worker/instruments/check/checker.h"

#include <stdio.h>
#include <sys/param.h>

/* Fuel is counted in trips round a loop. These make a launch take some tens of milliseconds. */
enum {
  SERIAL_GROUP_FUEL = 1 << 24,
  THREAD_FUEL = 1 << 18,
  BRIEF_FUEL = 16,
  SERIAL_UNIT_ALLOWANCE = 1 << (24 - BURNT_SHIFT),
  UNIT_ALLOWANCE = 1 << (28 - BURNT_SHIFT),
};

/* As many unfinished groups come with the report's header. */
enum { FIRST_ENTRIES = 256 };

struct setter {
  cl_kernel kernel;
  cl_uint next;
  cl_int error;
};

static void set_bytes(struct setter *setter, const void *value, size_t bytes) {
  cl_int error = clSetKernelArg(setter->kernel, setter->next++, bytes, value);
  setter->error = setter->error ? setter->error : error;
}

#define SET(setter, type, value) set_bytes(setter, &(type){value}, sizeof(type))

static void set_launch_parameters(struct setter *setter, const struct machine *machine,
                                  const struct batch *batch) {
  const struct slots *slots = &machine->slots;
  const struct grid *grid = &machine->facts.grid;
  cl_mem buffers[] = {slots->words.buffer,
                      slots->frames.buffer,
                      slots->locals.buffer,
                      machine->device_constants,
                      machine->device_objects,
                      machine->device_levels,
                      machine->work,
                      machine->report,
                      machine->checker ? machine->checker->check_buffer : NULL};
  for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
    SET(setter, cl_mem, buffers[i]);
  set_bytes(setter, NULL, machine->real_local_memory ? slots->locals.slot_bytes : sizeof(cl_uint4));
  SET(setter, cl_uint, batch->count);
  SET(setter, cl_uint, batch->work != NULL);
  SET(setter, cl_uint, batch->first_slot);
  SET(setter, cl_ulong, batch->first_group);
  SET(setter, cl_uint, batch->fresh ? machine->move.fresh_level << WORD_LEVEL_SHIFT : 0);
  bool serial = machine->serial_groups;
  cl_uint fuel = serial ? SERIAL_GROUP_FUEL / machine->facts.group_size : THREAD_FUEL;
  SET(setter, cl_uint, batch->brief ? BRIEF_FUEL : fuel);
  SET(setter, cl_uint, machine->compute_units * (serial ? SERIAL_UNIT_ALLOWANCE : UNIT_ALLOWANCE));
  SET(setter, cl_uint, (cl_uint)slots->locals.slot_bytes);
  for (int axis = 0; axis < 3; axis++)
    SET(setter, cl_ulong, grid->global[axis] / grid->local[axis]);
  for (int axis = 0; axis < 3; axis++)
    SET(setter, cl_ulong, grid->offset[axis]);
}

static bool set_users_argument(struct setter *setter, const struct machine *machine, size_t index) {
  const Hd__Parameter *parameter = machine->facts.map->parameters[index];
  const struct binding *binding = &machine->bindings[index];
  const uint64_t *place = &machine->objects[(size_t)2 * parameter->object];
  void *handle;
  if (parameter->kind == HD__ARGUMENT__KIND__VALUE) {
    if (*parameter->declaration)
      set_bytes(setter, binding->value, binding->value_bytes);
  } else if (images_has_argument(machine->run, index)) {
    if (!images_argument(machine->cl, machine->cl->queue, machine->run, index, &handle))
      return false;
    SET(setter, void *, handle);
  } else {
    if (parameter->kind == HD__ARGUMENT__KIND__LOCAL)
      SET(setter, cl_uint, (cl_uint)place[0]);
    else
      SET(setter, cl_mem, binding->buffer);
    SET(setter, cl_ulong, place[1]);
  }
  return true;
}

static bool enqueue(struct machine *machine, cl_kernel kernel, const struct batch *batch) {
  cl_command_queue queue = machine->cl->queue;
  struct setter setter = {.kernel = kernel};
  set_launch_parameters(&setter, machine, batch);
  for (size_t i = 0; i < machine->facts.map->n_parameters; i++)
    if (!set_users_argument(&setter, machine, i))
      return false;
  size_t local = machine->serial_groups ? 1 : machine->facts.group_size;
  size_t global = local * MAX(batch->count, 1);
  return cl_succeeded(setter.error, "set the resumable kernel's arguments") &&
         cl_succeeded(
             clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL),
             "launch the resumable kernel") &&
         cl_succeeded(images_write_back(queue, machine->run, NULL), "copy pixels out of an image");
}

bool launch_empty(struct machine *machine, cl_kernel kernel) {
  return enqueue(machine, kernel, &(struct batch){0}) &&
         cl_succeeded(clFinish(machine->cl->queue), "launch the resumable kernel");
}

static cl_int upload(struct machine *machine, const struct batch *batch) {
  static const uint32_t header[REPORT_HEADER];
  cl_command_queue queue = machine->cl->queue;
  mirrors_write_back(&machine->mirrors);
  cl_int error = machine->mirrors.error;
  if (!error && batch->build == FULL_BUILD && !machine->levels_current) {
    AUTO_FREE uint8_t *levels = breakpoints_levels(machine);
    error = clEnqueueWriteBuffer(queue, machine->device_levels, CL_TRUE, 0,
                                 machine->facts.map->n_points, levels, 0, NULL, NULL);
    machine->levels_current = true;
  }
  if (!error && batch->work)
    error =
        clEnqueueWriteBuffer(queue, machine->work, CL_TRUE, 0,
                             2 * sizeof *batch->work * batch->count, batch->work, 0, NULL, NULL);
  return error ? error
               : clEnqueueWriteBuffer(queue, machine->report, CL_FALSE, 0, sizeof header, header, 0,
                                      NULL, NULL);
}

static bool read_report(const struct machine *machine, uint32_t *report, size_t entries) {
  return cl_succeeded(clEnqueueReadBuffer(machine->cl->queue, machine->report, CL_TRUE, 0,
                                          (REPORT_HEADER + 2 * entries) * sizeof *report, report, 0,
                                          NULL, NULL),
                      "run the resumable kernel");
}

static int by_place(const void *a, const void *b) {
  uint32_t first = ((const struct unfinished *)a)->place & ~REPORT_UNTOUCHED;
  uint32_t second = ((const struct unfinished *)b)->place & ~REPORT_UNTOUCHED;
  return (first > second) - (first < second);
}

bool launch_batch(struct machine *machine, const struct batch *batch,
                  const struct unfinished **unfinished, uint32_t *count) {
  static uint32_t *report;
  static size_t room;
  if (!report || room < batch->count)
    report = xresize(report, REPORT_HEADER + 2 * (room = batch->count), sizeof *report);
  cl_kernel kernel;
  if (!builds_get(machine, batch->build, &kernel) ||
      !cl_succeeded(upload(machine, batch), "copy the job's state to the device"))
    return false;
  machine->mirrors.generation++;
  if (!enqueue(machine, kernel, batch) ||
      !read_report(machine, report, MIN(batch->count, FIRST_ENTRIES)))
    return false;
  (void)fflush(stdout); /* NVIDIA's printf goes through stdio */
  *count = MIN(report[REPORT_COUNT], batch->count);
  if (*count > FIRST_ENTRIES && !read_report(machine, report, *count))
    return false;
  if (!machine->diverged_at)
    machine->diverged_at = report[REPORT_DIVERGED];
  qsort(report + REPORT_HEADER, *count, sizeof **unfinished, by_place);
  *unfinished = (const struct unfinished *)(report + REPORT_HEADER);
  return true;
}
