#include "daemon/heddled/run/plan.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/prelude.h"
#include "proto/base/alloc.h"
#include "proto/messages/splitting.h"

#include <sys/param.h>

enum {
  /* Guesses for a kernel that has not run yet. */
  GUESS_NS = POLICY_TINY_NS / 2,
  LOOPLESS_NS_PER_ITEM = 1,
  /* A smaller grid is not worth a second build before anything is known of it. */
  ITEMS_WORTH_A_PRELUDE = 1 << 16,
  WIDEST_WRITE_UNIT = 8,
};

static struct device *choose_device(const struct command *command) {
  const struct queue *queue = command->queue;
  if (!queue->automatic || queue->device_count == 1)
    return queue->devices[0];
  /* A program's variables live on one device. */
  struct device *home = command->kind == COMMAND_LAUNCH ? command->launch.program->home : NULL;
  for (uint32_t i = 0; i < queue->device_count; i++)
    if (queue->devices[i] == home)
      return home;
  if (command != queue->commands && command->prev->device)
    return command->prev->device;
  struct candidate candidates[MAX_DEVICES];
  for (uint32_t i = 0; i < queue->device_count; i++) {
    const struct device *device = queue->devices[i];
    const struct worker *worker = owner_slot(command->owner, device)->worker;
    candidates[i] = (struct candidate){
        device->placed_ns, uses_distance(&command->uses, worker, device->in_place), worker};
  }
  return queue->devices[policy_place(candidates, queue->device_count)];
}

/* Waits for the device's build, and assumes the worst of what any device's build says. */
static enum readiness learn_kernel(struct command *command, struct device *device) {
  struct launch *launch = &command->launch;
  struct build *build;
  const Hd__Kernel *kernel;
  AWAIT(
      program_kernel(launch->program, launch->kernel, device, &build, &kernel, &command->problem));
  /* A launch is planned again and again while it waits, and may have been given another width. */
  if (device == command->device && build != launch->plan.build) {
    launch->plan.build = build;
    launch->plan.vector_width = kernel->preferred_group_multiple;
  }
  if (build->entry->reflection->from_driver && !launch->job->resumable)
    job_note(launch->job, "only the driver understood the source, so it ran whole");
  if (launch->grouping == HD__LAUNCH__GROUPING__DRIVER_CHOSEN && !launch->job->resumable)
    job_note(launch->job, "its driver chooses the local size, which may not be the one shown");
  launch->plan.traits |= kernel->traits;
  for (size_t i = 0; i < kernel->n_arguments; i++) {
    const Hd__Argument *argument = kernel->arguments[i];
    struct use *use = &command->uses.items[i];
    if (!argument->may_write)
      continue;
    uint32_t unit = __builtin_popcount(argument->write_unit) == 1 ? argument->write_unit : 1;
    use->write_unit = MIN(unit, use->write_unit ? use->write_unit : WIDEST_WRITE_UNIT);
    use->writes = true;
  }
  return READY;
}

static const char *why_not_cut(const struct launch *launch) {
  const struct grid *grid = &launch->grid;
  if (launch->grouping)
    return "its driver forms its groups";
  const char *reason = traits_forbid_cutting(launch->plan.traits);
  return reason ? reason : grid_forbids_cutting(grid->global, grid->local, grid->offset);
}

static const char *why_not_spread(const struct launch *launch) {
  const char *reason = why_not_cut(launch);
  return reason ? reason : traits_forbid_spreading(launch->plan.traits);
}

bool plan_spread_pays(const struct command *command, uint64_t left_ns) {
  const struct queue *queue = command->queue;
  if (!queue->automatic || queue->device_count == 1 || why_not_spread(&command->launch))
    return false;
  /* With separate memories, what is written comes back to the host, goes out to each device, is
   * folded from each, and is applied. What is only read goes to those that lack it. */
  uint64_t bytes = 0;
  uint64_t copy_bytes = 0;
  FOR_EACH_USE (use, &command->uses) {
    for (uint32_t i = 0; i < queue->device_count && !command->device->in_place; i++) {
      copy_bytes += use->buffer->allocation->bytes;
      const struct worker *worker = owner_slot(command->owner, queue->devices[i])->worker;
      bytes += use->writes ? 3 * range_size(use->range)
                           : uses_distance(&(struct uses){.items = use, .count = 1}, worker, false);
    }
  }
  return policy_spread_pays(left_ns, queue->device_count, policy_transfer_ns(bytes)) &&
         copy_bytes <= user_memory_free(command->owner->user);
}

/* Counts this run toward the cost of the build, so that a kernel which is run often gets one. */
static bool prelude_pays(const struct launch *launch, struct rate *rate, uint64_t expected_ns) {
  if (!prelude_needed(launch->plan.traits))
    return true;
  uint64_t prelude = prelude_hash(launch->plan.traits, &launch->grid);
  rate->spent_ns = expected_ns + (rate->prelude == prelude ? rate->spent_ns : 0);
  rate->prelude = prelude;
  if (!expected_ns)
    return grid_items(&launch->grid) >= ITEMS_WORTH_A_PRELUDE;
  return policy_variant_pays(rate->spent_ns);
}

/* For a kernel that turns out, on this device, not to allow what the client chose. */
static void make_groups_whole(struct launch *launch) {
  grid_make_groups_whole(&launch->grid);
  launch->job->grid = launch->grid;
}

static void decide(struct command *command) {
  struct launch *launch = &command->launch;
  const struct queue *queue = command->queue;
  struct device *device = command->device;
  if (launch_has_edge_pieces(launch) &&
      (!traits_allow_partial_groups(launch->plan.traits) || why_not_cut(launch)))
    make_groups_whole(launch);
  uint64_t groups = grid_groups(&launch->grid);
  uint64_t group_size = grid_group_size(&launch->grid);
  bool loops = launch->plan.traits & HD__TRAIT__LOOPS;
  struct rate *rate = launch_rate(launch, device);
  uint64_t expected_ns = rate_predict(rate, grid_items(&launch->grid), launch->plan.inputs, loops);
  uint64_t guess_ns =
      MAX(grid_items(&launch->grid) * LOOPLESS_NS_PER_ITEM / device->info->compute_units, GUESS_NS);

  const char *obstacle = why_not_spread(launch);
  bool must_spread = !queue->automatic && queue->device_count > 1 && !obstacle;
  bool spread = must_spread || (expected_ns && plan_spread_pays(command, expected_ns));
  bool may_be_long =
      expected_ns ? expected_ns > POLICY_LONG_JOB_NS : loops || guess_ns > POLICY_LONG_JOB_NS;
  /* PoCL generates a kernel's code again for a batch, which has an offset. Other users' turns
   * matter more than that. */
  if (launch->cut_sparingly && !expected_ns && device->info->type == HD__DEVICE__TYPE__CPU &&
      !config_shared())
    may_be_long &= grid_items(&launch->grid) >= ITEMS_WORTH_A_PRELUDE;
  bool cut =
      spread || (may_be_long && !why_not_cut(launch) && groups > device_wave(device, group_size));
  bool affordable = !cut || must_spread || launch_has_edge_pieces(launch) ||
                    prelude_pays(launch, rate, expected_ns);

  if (!obstacle && !affordable)
    obstacle = "it is too short to pay for the build that a split needs";
  if (queue->device_count > 1 && !(spread && affordable))
    launch->job->unsplit_reason = obstacle ? obstacle : "more devices would not shorten it";
  launch->plan.cut = cut && affordable;
  launch->plan.spread = spread;
  launch->plan.expected_ns = expected_ns;
  if (launch->plan.cut && !expected_ns)
    guess_ns = POLICY_LONG_JOB_NS;
  command_place(command, device, expected_ns ? expected_ns : guess_ns);
  command->exclusive = !expected_ns || launch->plan.cut || launch->timeout_ns ||
                       launch->job->detached || launch->plan.traits & HD__TRAIT__PRINTF;
}

/* A program that does not build with its prelude runs as one launch. */
static enum readiness await_variants(struct command *command) {
  struct launch *launch = &command->launch;
  const struct queue *queue = command->queue;
  bool all = !queue->automatic && !launch->job->unsplit_reason;
  if (!launch->plan.variants)
    launch->plan.variants = xalloc(device_count, sizeof(struct build *));
  enum readiness readiness = READY;
  struct problem problem = {0};
  for (uint32_t i = 0; i < (all ? queue->device_count : 1); i++) {
    uint32_t kind = queue->devices[i]->kind;
    if (!launch->plan.variants[kind]) {
      AUTO_FREE char *prelude = prelude_text(launch->plan.traits, &launch->grid);
      launch->plan.variants[kind] = build_start_variant(launch->program->builds[kind], prelude);
    }
    if (build_status(launch->plan.variants[kind], &problem) == NOT_YET)
      readiness = NOT_YET;
  }
  if (!problem.status)
    return readiness;
  problem_clear(&problem);
  launch->job->unsplit_reason = "it did not build with the prelude that a split needs";
  launch->plan.cut = false;
  make_groups_whole(launch);
  return READY;
}

static enum readiness allow_native_run(struct command *command) {
  const struct launch *launch = &command->launch;
  if (launch->plan.build->driver_rejection)
    return problem_set(&command->problem, HD__STATUS__BUILD_FAILED,
                       "kernel %s cannot run natively, since the driver rejects its program:\n%s",
                       launch->kernel->name, launch->plan.build->driver_rejection);
  return program_claim_variables(launch->program, launch->kernel, KEPT_BY_DRIVER,
                                 &command->problem);
}

static enum readiness plan_launch(struct command *command) {
  struct launch *launch = &command->launch;
  const struct queue *queue = command->queue;
  launch->job->waiting_for = "a build";

  if (!launch->plan.decided) {
    AWAIT(learn_kernel(command, command->device));
    AWAIT(allow_native_run(command));
    enum readiness others = READY;
    for (uint32_t i = 1; !queue->automatic && i < queue->device_count && !why_not_spread(launch);
         i++)
      if (learn_kernel(command, queue->devices[i]) != READY)
        others = NOT_YET;
    if (others != READY)
      return command->problem.status ? FAILED : NOT_YET;
    launch->plan.inputs = rates_hash(rates_hash(1, launch->grid.global, sizeof launch->grid.global),
                                     launch->values.data, launch->values.len);
    decide(command);
    launch->plan.decided = true;
  }
  bool in_pieces = launch->plan.cut || launch_has_edge_pieces(launch);
  return in_pieces && prelude_needed(launch->plan.traits) ? await_variants(command) : READY;
}

static void place(struct command *command) {
  if (command->device)
    return;
  uint64_t bytes = command->kind == COMMAND_LAUNCH ? 0 : range_size(command->uses.items[0].range);
  command_place(command, choose_device(command), policy_transfer_ns(bytes));
}

enum readiness plan_command(struct command *command) {
  place(command);
  return command->kind == COMMAND_LAUNCH ? plan_launch(command) : READY;
}

enum readiness plan_on_one_device(struct command *command) {
  place(command);
  command->launch.job->waiting_for = "a build";
  return learn_kernel(command, command->device);
}
