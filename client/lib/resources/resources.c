/* Makes a resource report. It asks the daemon about the kernel as it is built for the device, works
 * out the grid that a launch would have, and passes that evidence to figures.h. */
#include "client/lib/launch/kernel.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "client/lib/resources/figures.h"

/* Stands in for a missing extent: enough groups that the default size does not shrink. */
enum { AMPLE_GROUPS = 1 << 16 };

struct report {
  heddle_resources resources;
  heddle_grid grid;
};

static heddle_status apply_winner(heddle_queue *queue, const heddle_kernel *kernel,
                                  heddle_launch_options *launch, bool *applied) {
  ENTER(kernel->object.connection);
  *applied = tuning_results_apply(queue, kernel, launch);
  return HEDDLE_OK;
}

/* Asks as a launch on that device alone would, so that the two cannot differ. Takes no lock. */
static heddle_status find_grid(heddle_kernel *kernel, uint32_t device, heddle_launch_options launch,
                               struct evidence *evidence) {
  evidence->has_extent = launch.extent[0] || launch.extent[1] || launch.extent[2];
  evidence->local_was_given = launch.local[0];
  evidence->resumable =
      launch.resumable || launch.stop_at_entry || launch.active_groups || launch.breakpoint_count;
  if (!evidence->has_extent) {
    const uint64_t *local = launch.local[0] ? launch.local : kernel->info->required_group_size;
    launch.unit = HEDDLE_EXTENT_GROUPS;
    launch.extent[0] = AMPLE_GROUPS;
    launch.extent[2] = local[2] > 1 || launch.offset[2];
    launch.extent[1] = local[1] > 1 || launch.offset[1] || launch.extent[2];
  }
  heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {HEDDLE_PLACE_LIST, 1, &device});
  heddle_queue *queue;
  TRY(heddle_queue_create(kernel->object.connection, &options, &queue));
  heddle_status status = apply_winner(queue, kernel, &launch, &evidence->local_was_tuned);
  if (status == HEDDLE_OK)
    status = heddle_launch_grid(queue, kernel, &launch, &evidence->grid);
  heddle_queue_release(queue);
  return status;
}

static heddle_status add_local_arguments(const heddle_kernel *kernel, struct arena *arena,
                                         struct evidence *evidence) {
  uint64_t *total = &evidence->local_argument_bytes;
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const heddle_argument_info *argument = kernel->info->arguments[i];
    if (argument->kind != HEDDLE_ARGUMENT_LOCAL)
      continue;
    if (!kernel->bindings[i].set) {
      evidence->unsized_argument =
          arena_format(arena, "local argument '%s' has no size", argument->name);
      return evidence->unsized_argument ? HEDDLE_OK : fail_no_memory();
    }
    evidence->has_local_arguments = true;
    if (__builtin_add_overflow(*total, kernel->bindings[i].bytes, total))
      *total = UINT64_MAX;
  }
  return HEDDLE_OK;
}

static heddle_status ask_daemon(const heddle_kernel *kernel, struct arena *arena,
                                struct evidence *evidence) {
  ENTER(kernel->object.connection);
  Hd__KernelQuery query = HD__KERNEL_QUERY__INIT;
  query.program = kernel->program->object.id;
  query.kernel = kernel->info->index;
  query.device = evidence->device->id;
  Hd__Request request = REQUEST(KERNEL_QUERY, kernel_query, &query);
  Hd__Reply *reply;
  TRY(request_call(entered, &request, HD__REPLY__BODY_KERNEL_ON_DEVICE, arena, &reply));
  evidence->kernel = reply->kernel_on_device->kernel;
  evidence->nvidia = reply->kernel_on_device->nvidia;
  if (!evidence->kernel)
    return fail(HEDDLE_UNSUPPORTED, "the daemon's description of the kernel is not understood");
  return add_local_arguments(kernel, arena, evidence);
}

static heddle_status fill_report(const heddle_kernel *kernel, struct evidence *evidence,
                                 struct report *report) {
  struct arena *arena = result_arena(report);
  TRY(ask_daemon(kernel, arena, evidence));
  const Hd__NvidiaAttributes *nvidia = evidence->nvidia;
  report->grid = evidence->grid;
  report->resources = (heddle_resources){
      .device = evidence->device->id,
      .architecture = nvidia ? arena_format(arena, "sm_%u%u", nvidia->capability_major,
                                            nvidia->capability_minor)
                             : "",
      .grid = evidence->has_extent ? &report->grid : NULL};
  figures_derive(evidence, &report->resources);
  return report->resources.architecture ? HEDDLE_OK : fail_no_memory();
}

heddle_status heddle_kernel_resources(heddle_kernel *kernel, uint32_t device,
                                      const heddle_launch_options *launch,
                                      const heddle_resources **resources) {
  heddle_launch_options known;
  struct evidence evidence = {0};
  REQUIRE(kernel);
  REQUIRE(resources);
  TRY(OPTIONS_READ(heddle_launch_options, &known, launch));
  known.size = sizeof known;
  TRY(heddle_device_get(kernel->object.connection, device, &evidence.device));
  TRY(find_grid(kernel, device, known, &evidence));
  struct report *report = result_new(sizeof *report, &(struct arena){0});
  if (!report)
    return fail_no_memory();
  heddle_status status = fill_report(kernel, &evidence, report);
  if (status)
    heddle_free(report);
  else
    *resources = &report->resources;
  return status;
}
