#include "client/lib/resources/figures.h"

#include "proto/messages/splitting.h"

#include <sys/param.h>

/* Private memory of one thread, in every architecture that occupancy.c knows. */
enum { NVIDIA_STACK_BYTES = 512 << 10 };

static const char from_log[] = "the compiler's log";
static const char from_driver[] = "the driver";
static const char from_architecture[] = "the architecture";
static const char untold[] = "the driver does not tell";
static const char other_build[] = "the resumable build is not measured";

static heddle_figure reported(uint64_t value, const char *basis) {
  return (heddle_figure){value, HEDDLE_REPORTED, basis};
}

static heddle_figure derived(uint64_t value, const char *basis) {
  return (heddle_figure){value, HEDDLE_DERIVED, basis};
}

static heddle_figure unknown(const char *reason) {
  return (heddle_figure){0, HEDDLE_UNKNOWN, reason};
}

static void describe_code(const struct evidence *evidence, heddle_resources *report) {
  const Hd__Usage *usage = evidence->kernel->usage;
  report->shared_registers = report->shared_registers_total = unknown(untold);
  if (!usage || evidence->resumable) {
    report->registers_used = report->spill_store_bytes = report->spill_load_bytes =
        report->stack_used = unknown(usage ? other_build : untold);
    return;
  }
  report->registers_used = reported(usage->registers, from_log);
  report->spill_store_bytes = reported(usage->spill_store_bytes, from_log);
  report->spill_load_bytes = reported(usage->spill_load_bytes, from_log);
  report->stack_used = reported(usage->stack_bytes, from_log);
}

static heddle_figure local_memory_used(const struct evidence *evidence) {
  const Hd__Kernel *kernel = evidence->kernel;
  if (evidence->resumable)
    return unknown(other_build);
  if (evidence->unsized_argument)
    return unknown(evidence->unsized_argument);
  uint64_t bytes = kernel->usage ? kernel->usage->local_memory_bytes : kernel->local_memory_bytes;
  if (!evidence->has_local_arguments && !kernel->usage && kernel->local_memory_derived)
    return derived(bytes, "the sizes of its local variables");
  if (!evidence->has_local_arguments)
    return reported(bytes, kernel->usage ? from_log : from_driver);
  if (__builtin_add_overflow(bytes, evidence->local_argument_bytes, &bytes))
    bytes = UINT64_MAX;
  return derived(bytes, "its own and its local arguments'");
}

static void describe_groups(const struct evidence *evidence, heddle_resources *report) {
  const uint64_t *local = evidence->grid.local;
  const uint64_t *global = evidence->grid.global;
  heddle_figure size = derived(0, "the default group size");
  if (evidence->local_was_given)
    size = reported(0, "the given group size");
  else if (evidence->local_was_tuned)
    size = reported(0, "the tuned group size");
  else if (evidence->kernel->n_required_group_size)
    size = reported(0, "the required group size");
  report->threads_per_group_x = (heddle_figure){local[0], size.provenance, size.basis};
  report->threads_per_group_y = (heddle_figure){local[1], size.provenance, size.basis};
  report->threads_per_group_z = (heddle_figure){local[2], size.provenance, size.basis};
  report->threads_per_group = derived(local[0] * local[1] * local[2], size.basis);
  uint64_t groups = 1;
  for (int axis = 0; axis < 3; axis++)
    groups *= howmany(global[axis], local[axis]);
  report->total_groups =
      evidence->has_extent ? derived(groups, "the grid") : unknown("no grid was given");
}

static void describe_residency(const heddle_occupancy *occupancy, heddle_resources *report) {
  static const char basis[] = "the architecture and the figures above";
  report->groups_per_simd = derived(occupancy->groups, basis);
  report->wavefronts_per_simd = derived(occupancy->wavefronts, basis);
  report->at_max_wavefronts = derived(occupancy->wavefronts == occupancy->max_wavefronts, basis);
  report->limited_by = derived(occupancy->limited_by, basis);
  report->occupancy = occupancy->fraction;
}

static void leave_residency_unknown(const char *reason, heddle_resources *report) {
  report->groups_per_simd = report->wavefronts_per_simd = report->at_max_wavefronts =
      report->limited_by = unknown(reason);
}

static bool calculate(const struct evidence *evidence, const heddle_resources *report,
                      heddle_occupancy *occupancy) {
  const Hd__NvidiaAttributes *nvidia = evidence->nvidia;
  heddle_occupancy_options group = HEDDLE_OPTIONS(
      heddle_occupancy_options, .capability_major = nvidia->capability_major,
      .capability_minor = nvidia->capability_minor, .threads = report->threads_per_group.value,
      .registers = report->registers_used.value,
      .local_memory_bytes = report->local_memory_used.value,
      .max_local_memory_bytes = evidence->device->local_memory_bytes,
      .max_group_registers = nvidia->registers_per_group);
  return heddle_occupancy_calculate(&group, occupancy) == HEDDLE_OK;
}

static void describe_unit(const struct evidence *evidence, heddle_resources *report) {
  const Hd__NvidiaAttributes *nvidia = evidence->nvidia;
  heddle_occupancy occupancy;
  report->wavefront_size =
      nvidia && nvidia->warp_size ? reported(nvidia->warp_size, from_driver) : unknown(untold);
  if (!nvidia || !calculate(evidence, report, &occupancy)) {
    const char *reason = nvidia ? "Heddle does not know this architecture" : untold;
    report->registers_available = report->stack_available = report->max_wavefronts_per_simd =
        unknown(reason);
    leave_residency_unknown(reason, report);
    return;
  }
  report->registers_available =
      derived(occupancy.max_registers, "the architecture and the group size");
  report->stack_available = derived(NVIDIA_STACK_BYTES, from_architecture);
  report->max_wavefronts_per_simd = derived(occupancy.max_wavefronts, from_architecture);
  if (!report->registers_used.provenance)
    leave_residency_unknown(report->registers_used.basis, report);
  else if (!report->local_memory_used.provenance)
    leave_residency_unknown(report->local_memory_used.basis, report);
  else
    describe_residency(&occupancy, report);
}

static heddle_figure needs_group_count(const struct evidence *evidence, bool can_be_cut) {
  uint32_t traits = evidence->kernel->traits;
  if (!can_be_cut && !evidence->resumable)
    return derived(false, "the job always runs whole");
  if (traits & HD__TRAIT__GRID_SIZE)
    return derived(true, "it asks about the grid, and may run in parts");
  if (traits & HD__TRAIT__UNTRACED)
    return unknown(traits_forbid_cutting(traits));
  return derived(false, "it does not ask about the grid");
}

static void describe_running(const struct evidence *evidence, heddle_resources *report) {
  const heddle_grid *grid = &evidence->grid;
  const char *reason = traits_forbid_cutting(evidence->kernel->traits);
  if (!reason && evidence->has_extent)
    reason = grid_forbids_cutting(grid->global, grid->local, grid->offset);
  report->needs_group_count = needs_group_count(evidence, !reason);
  report->slow_mode = derived(evidence->resumable,
                              evidence->resumable ? "the resumable build" : "the native build");
  if (!reason)
    reason = traits_forbid_spreading(evidence->kernel->traits);
  if (!reason)
    reason = evidence->resumable ? "a resumable job keeps to one device" : "";
  report->unsplit_reason = reason;
}

void figures_derive(const struct evidence *evidence, heddle_resources *report) {
  describe_code(evidence, report);
  report->local_memory_used = local_memory_used(evidence);
  report->local_memory_available = reported(evidence->device->local_memory_bytes, from_driver);
  describe_groups(evidence, report);
  describe_unit(evidence, report);
  describe_running(evidence, report);
}
