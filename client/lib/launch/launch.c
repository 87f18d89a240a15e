/* heddle_launch() is the library's hot path: an ordinary launch allocates only its event. */
#include "client/lib/launch/launch.h"

#include "client/lib/launch/check.h"
#include "client/lib/launch/grid.h"
#include "client/lib/launch/image_argument.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/launch/tensor.h"
#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/kept.h"
#include "client/lib/memory/usage.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* The tightest limits among the queue's devices. */
struct limits {
  struct group_limits group;
  uint64_t buffer_bytes;
  uint64_t constant_bytes;
  uint64_t local_bytes;
  uint32_t slice_alignment;
};

static struct limits limits_of(const heddle_queue *queue) {
  struct limits limits = {.group = {UINT64_MAX, {UINT64_MAX, UINT64_MAX, UINT64_MAX}, 0, true},
                          .buffer_bytes = UINT64_MAX,
                          .constant_bytes = UINT64_MAX,
                          .local_bytes = UINT64_MAX,
                          .slice_alignment = 1};
  for (uint32_t i = 0; i < queue->devices.count; i++) {
    const heddle_device_info *device = &queue->object.connection->devices[queue->devices.ids[i]];
    limits.group.total = MIN(limits.group.total, device->max_group_size);
    for (int axis = 0; axis < 3; axis++)
      limits.group.extent[axis] = MIN(limits.group.extent[axis], device->max_group_extent[axis]);
    limits.group.cpus_only &= device->type == HEDDLE_DEVICE_CPU;
    limits.group.compute_units += device->compute_units;
    limits.buffer_bytes = MIN(limits.buffer_bytes, device->max_buffer_bytes);
    limits.constant_bytes = MIN(limits.constant_bytes, device->max_constant_bytes);
    limits.local_bytes = MIN(limits.local_bytes, device->local_memory_bytes);
    limits.slice_alignment = MAX(limits.slice_alignment, device->slice_alignment);
  }
  return limits;
}

heddle_status launch_resolve_grid(const heddle_queue *queue, const heddle_kernel *kernel,
                                  const heddle_launch_options *options, heddle_grid *grid) {
  struct limits limits = limits_of(queue);
  if (!launch_is_resumable(options) || !sources_allow_non_uniform_groups(&kernel->program->sources))
    return grid_resolve(options, kernel->info, &limits.group, grid);
  /* The resumable build has non-uniform groups on every device. */
  heddle_launch_options non_uniform = *options;
  non_uniform.driver_groups = true;
  return grid_resolve(&non_uniform, kernel->info, &limits.group, grid);
}

heddle_status launch_check_local_memory(const heddle_queue *queue, const heddle_kernel *kernel,
                                        uint64_t bytes) {
  uint64_t limit = limits_of(queue).local_bytes;
  if (bytes > limit)
    return fail(HEDDLE_LIMIT, "%s needs %" PRIu64 " bytes of local memory; the device has %" PRIu64,
                kernel->info->name, bytes, limit);
  return HEDDLE_OK;
}

static heddle_status check_buffer(const heddle_queue *queue, const heddle_argument_info *argument,
                                  const heddle_buffer *buffer, const struct limits *limits) {
  bool constant = argument->kind == HEDDLE_ARGUMENT_CONSTANT;
  uint64_t bytes = constant ? buffer->info.bytes : buffer->root->allocation_bytes;
  uint64_t limit = constant ? limits->constant_bytes : limits->buffer_bytes;
  if (bytes > limit)
    return fail(HEDDLE_LIMIT,
                "argument '%s' has %" PRIu64
                " bytes, but the device's %s buffers can have %" PRIu64,
                argument->name, bytes, constant ? "constant" : "global", limit);
  if (buffer->offset % limits->slice_alignment)
    return fail(HEDDLE_INVALID,
                "argument '%s' is a slice at offset %" PRIu64 ", but the device needs a multiple "
                "of %u",
                argument->name, buffer->offset, limits->slice_alignment);
  return buffer_check_use(queue, buffer, 0, buffer->info.bytes, argument->may_write,
                          argument->name);
}

static heddle_status lay_out_arguments(const heddle_queue *queue, heddle_kernel *kernel,
                                       const struct limits *limits, Hd__Launch *launch) {
  uint64_t local_bytes = kernel->info->local_memory_bytes;
  bytes_consume(&kernel->values, bytes_length(&kernel->values));
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const struct binding *binding = &kernel->bindings[i];
    const heddle_argument_info *argument = kernel->info->arguments[i];
    if (!binding->set && argument->tensor == HEDDLE_TENSOR_SHAPE)
      return kernel_blame(kernel, fail(HEDDLE_INVALID, "tensor '%s' has data, but no shape",
                                       kernel->info->arguments[i - 1]->name));
    if (!binding->set)
      return kernel_blame(kernel, fail(HEDDLE_INVALID, "argument '%s' is not set", argument->name));
    if (argument->tensor) /* a variant may have borrowed one half from another */
      TRY(tensor_check_data(kernel, i, binding->buffer));
    kernel->words[i] = binding->buffer ? binding->buffer->object.id : binding->bytes;
    if (binding->buffer)
      TRY(check_buffer(queue, argument, binding->buffer, limits));
    if (argument->image)
      TRY(image_argument_check(queue, kernel, i));
    if (binding->value && !bytes_append(&kernel->values, binding->value, binding->bytes))
      return fail_no_memory();
    if (argument->kind != HEDDLE_ARGUMENT_LOCAL)
      continue;
    if (!range_fits(local_bytes, binding->bytes, limits->local_bytes))
      return fail(HEDDLE_LIMIT,
                  "argument '%s' asks for %" PRIu64 " bytes of local memory, but the device has "
                  "%" PRIu64 ", and at most %" PRIu64 " are left for it",
                  argument->name, binding->bytes, limits->local_bytes,
                  limits->local_bytes - MIN(local_bytes, limits->local_bytes));
    local_bytes += binding->bytes;
  }
  TRY(launch_check_local_memory(queue, kernel, local_bytes));
  if (bytes_length(&kernel->values) > MAX_VALUE_BYTES)
    return fail(HEDDLE_LIMIT, "the values passed to %s take more than %d bytes", kernel->info->name,
                MAX_VALUE_BYTES);
  launch->n_arguments = kernel->binding_count;
  launch->arguments = kernel->words;
  launch->values =
      (ProtobufCBinaryData){bytes_length(&kernel->values), bytes_front(&kernel->values)};
  return HEDDLE_OK;
}

static heddle_status lay_out_keeps(const heddle_kernel *kernel,
                                   const heddle_launch_options *options, struct arena *arena,
                                   Hd__Launch *launch) {
  if (!options->keep_count)
    return HEDDLE_OK;
  if (options->keep_count > MAX_KEEPS)
    return fail(HEDDLE_LIMIT, "a launch can keep %d buffers", MAX_KEEPS);
  launch->keep = item_pointers(arena, options->keep_count, sizeof **launch->keep);
  if (!launch->keep)
    return fail_no_memory();
  for (; launch->n_keep < options->keep_count; launch->n_keep++) {
    const heddle_keep *keep = options->keep ? &options->keep[launch->n_keep] : NULL;
    Hd__Keep *message = launch->keep[launch->n_keep];
    if (!keep || !keep->argument)
      return fail(HEDDLE_INVALID, "keep[%zu] names no argument", launch->n_keep);
    hd__keep__init(message);
    TRY(label_check(keep->label));
    TRY(kernel_find_argument(kernel, keep->argument, &message->argument));
    if (!kernel->bindings[message->argument].buffer)
      return kernel_blame(kernel, fail(HEDDLE_INVALID,
                                       "argument '%s' is no buffer, so it cannot "
                                       "be kept",
                                       keep->argument));
    message->label = (char *)keep->label;
  }
  return HEDDLE_OK;
}

static heddle_status lay_out_resume(const heddle_launch_options *options, Hd__Resume *resume,
                                    Hd__Launch *launch) {
  if (!launch_is_resumable(options))
    return HEDDLE_OK;
  if (options->breakpoint_count > MAX_BREAKPOINTS)
    return fail(HEDDLE_LIMIT, "a job can have %d breakpoints", MAX_BREAKPOINTS);
  for (size_t i = 0; i < options->breakpoint_count; i++) {
    char *checked;
    if (!options->breakpoints || !options->breakpoints[i])
      return fail(HEDDLE_INVALID, "breakpoints[%zu] is NULL", i);
    TRY(request_text(options->breakpoints[i], "breakpoint", &checked));
  }
  resume->n_breakpoints = options->breakpoint_count;
  resume->breakpoints = (char **)options->breakpoints;
  resume->active_groups = options->active_groups;
  resume->vector_width = (uint32_t)MIN(options->vector_width, UINT32_MAX);
  resume->stop_at_entry = options->stop_at_entry != 0;
  resume->native_fallback = options->native_fallback != 0;
  launch->resume = resume;
  return HEDDLE_OK;
}

static bool daemon_obeys_grouping(const heddle_connection *connection) {
  for (size_t i = 0; i < connection->welcome->n_features; i++)
    if (strcmp(connection->welcome->features[i], FEATURE_GROUPING) == 0)
      return true;
  return false;
}

static heddle_status choose_grouping(const heddle_queue *queue, const heddle_kernel_info *kernel,
                                     const heddle_launch_options *options, const heddle_grid *grid,
                                     Hd__Launch *launch) {
  launch->cut_sparingly = options->driver_groups != 0;
  if ((!options->driver_groups && !launch->resume) || options->unit != HEDDLE_EXTENT_EXACT)
    return HEDDLE_OK;
  if (!options->local[0] && !kernel->required_group_size[0]) {
    bool may_run_natively = !launch->resume || (options->driver_groups && options->native_fallback);
    if (kernel->uses_groups && queue->devices.count == 1 && may_run_natively)
      launch->grouping = HD__LAUNCH__GROUPING__DRIVER_CHOSEN;
    return HEDDLE_OK;
  }
  if (grid_is_uniform(grid))
    return HEDDLE_OK;
  if (!daemon_obeys_grouping(queue->object.connection))
    return fail(HEDDLE_UNSUPPORTED,
                "the daemon is older than this library, and has no non-uniform work groups\n"
                "restart it: 'heddle shutdown' ends one that was started on demand");
  launch->grouping = HD__LAUNCH__GROUPING__NON_UNIFORM;
  return HEDDLE_OK;
}

heddle_status heddle_launch_grid(heddle_queue *queue, heddle_kernel *kernel,
                                 const heddle_launch_options *options, heddle_grid *grid) {
  heddle_launch_options known;
  REQUIRE(queue);
  REQUIRE(kernel);
  REQUIRE(options);
  REQUIRE(grid);
  TRY(OPTIONS_READ(heddle_launch_options, &known, options));
  ENTER(queue->object.connection);
  TRY(object_check(entered, kernel, "kernel"));
  tuning_results_apply(queue, kernel, &known);
  return launch_resolve_grid(queue, kernel, &known, grid);
}

static heddle_status submit(heddle_queue *queue, const heddle_kernel *kernel, Hd__Command *command,
                            const heddle_wait_list *after, heddle_event **done) {
  heddle_event *event;
  TRY(queue_post(queue, command, after, done, &event));
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    usage_add(event, kernel->bindings[i].buffer);
  queue_send_soon(queue);
  return HEDDLE_OK;
}

heddle_status heddle_launch(heddle_queue *queue, heddle_kernel *kernel,
                            const heddle_launch_options *options, const heddle_wait_list *after,
                            heddle_event **done) {
  heddle_launch_options known;
  REQUIRE(queue);
  REQUIRE(kernel);
  REQUIRE(options);
  TRY(OPTIONS_READ(heddle_launch_options, &known, options));
  ENTER(queue->object.connection);
  TRY(object_check(entered, kernel, "kernel"));
  TRY(queue_make_room(queue));

  struct limits limits = limits_of(queue);
  if (known.past_stated_limits) {
    limits.constant_bytes = limits.buffer_bytes;
    limits.slice_alignment = 1;
  }
  heddle_grid grid;
  Hd__Launch launch = HD__LAUNCH__INIT;
  launch.tuned = tuning_results_apply(queue, kernel, &known);
  TRY(launch_resolve_grid(queue, kernel, &known, &grid));
  TRY(lay_out_arguments(queue, kernel, &limits, &launch));
  Hd__Resume resume = HD__RESUME__INIT;
  TRY(lay_out_resume(&known, &resume, &launch));
  TRY(choose_grouping(queue, kernel->info, &known, &grid, &launch));
  launch.program = kernel->program->object.id;
  launch.kernel = kernel->info->index;
  launch.n_global = launch.n_local = grid.dimensions;
  launch.n_offset = grid.offset[0] || grid.offset[1] || grid.offset[2] ? grid.dimensions : 0;
  launch.global = grid.global;
  launch.local = grid.local;
  launch.offset = grid.offset;
  launch.timeout_ns = known.timeout_ns;
  launch.detach = known.detach != 0;
  launch.tethered = known.tethered != 0;
  launch.tag = known.tag;

  struct arena arena = {0};
  Hd__Command command = COMMAND(LAUNCH, launch, &launch);
  heddle_status status = lay_out_keeps(kernel, &known, &arena, &launch);
  if (!status && known.check)
    status = check_export(known.check, kernel->info, &arena, &resume.checks);
  if (!status)
    status = submit(queue, kernel, &command, after, done);
  arena_free(&arena);
  /* The program may exit at once. A lost daemon shows in the job's event. */
  if (!status && launch.detach) {
    request_flush(entered);
    if (!connection_in_callback(entered))
      request_sync(entered);
  }
  return status;
}
