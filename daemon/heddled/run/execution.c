#include "daemon/heddled/run/execution.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/queue/launch.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

/* Nobody can ask for its own times, and a fault would name the same kernel as the launch before. */
static bool may_go_untimed(const struct command *command, const struct worker *worker) {
  const struct command *previous = command->prev;
  return worker->device->info->type == HD__DEVICE__TYPE__GPU && !command->report &&
         !command->session->trace && !command->launch.image_count &&
         command != command->queue->commands && previous->turn == command->turn &&
         previous->kind == COMMAND_LAUNCH && previous->launch.kernel == command->launch.kernel;
}

void launch_stage(struct command *command, struct worker *worker) {
  FOR_EACH_USE (use, &command->uses)
    command->launch.words[3 * (use - command->uses.items)] =
        use_stage(use, worker, command_tag(command));
}

Hd__Run launch_describe(struct command *command, struct range groups,
                        uint64_t boxes[MAX_BOXES * 6]) {
  struct launch *launch = &command->launch;
  Hd__Run run = HD__RUN__INIT;
  run.kernel = launch->kernel->name;
  run.n_local = run.dimensions = launch->grid.dimensions;
  run.local = launch->grid.local;
  run.n_boxes = grid_boxes(&launch->grid, groups, boxes);
  run.boxes = boxes;
  run.n_arguments = 3 * command->uses.count;
  run.arguments = launch->words;
  run.values = launch->values;
  images_describe(command, &run);
  return run;
}

void launch_operation(struct command *command, struct worker *worker, Hd__Order order,
                      struct range groups, operation_callback *done, void *context) {
  struct launch *launch = &command->launch;
  order.failure_group = worker->failure_group;
  if (launch->traits & HD__TRAIT__PRINTF) {
    helper_drain_output(&worker->helper);
    worker->printer = launch->job;
  }
  worker_send(worker, &order, done, context);
  worker_trace(worker, command_tag(command), HD__SPAN__KIND__BATCH, groups);
  job_start(launch->job);
}

void launch_send(struct command *command, struct worker *worker, const struct build *build,
                 struct range groups, operation_callback *done, void *context) {
  uint64_t boxes[MAX_BOXES * 6];
  Hd__Run run = launch_describe(command, groups, boxes);
  run.program = build->id;
  run.untimed = command->launch.untimed = may_go_untimed(command, worker);
  launch_operation(command, worker, (Hd__Order)ORDER(RUN, run, &run), groups, done, context);
}

void launch_explain(struct command *command, const struct outcome *outcome) {
  const struct launch *launch = &command->launch;
  for (size_t i = 0; i < command->uses.count && outcome->fault_memory; i++) {
    const struct use *use = &command->uses.items[i];
    if (use->buffer && launch->words[3 * i] == outcome->fault_memory)
      problem_set(&command->problem, outcome->status,
                  "kernel %s failed: %s at byte %" PRId64 " of '%s', which has %" PRIu64 " bytes",
                  launch->kernel->name, outcome->message,
                  (int64_t)((uint64_t)outcome->fault_offset - use->range.start), use->name,
                  range_size(use->range));
  }
  problem_set(&command->problem, outcome->status, "kernel %s failed: %s", launch->kernel->name,
              outcome->message);
}

void command_damage_outputs(struct command *command) {
  const struct job *job = command_job(command);
  const char *how = command->problem.status == HD__STATUS__CANCELLED ? "was cancelled" : "failed";
  AUTO_FREE char *cause = job ? xformat("job %" PRIu64 " (%s) %s", job->id, job->kernel, how)
                              : xformat("a copy or a fill %s", how);
  uses_damage(&command->uses, cause);
}

struct rate *launch_rate(const struct launch *launch, const struct device *device) {
  const char *name = launch->kernel->name;
  uint64_t where[] = {device->kind, device->info->compute_units};
  return rates_find(
      rates_hash(rates_hash(launch->program->first->id, name, strlen(name)), where, sizeof where));
}

void launch_observe(const struct launch *launch, const struct device *device, uint64_t elapsed_ns) {
  struct rate *rate = launch_rate(launch, device);
  rate_observe(rate, grid_items(&launch->grid), launch->inputs, elapsed_ns);
}
