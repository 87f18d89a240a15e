#include "daemon/heddled/run/execution.h"

#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/queue/waiters.h"
#include "proto/base/alloc.h"

#include <inttypes.h>

/* How long an aborted command's operation may go on. It gets longer if the worker holds other data,
 * which would have to be saved, or resumable jobs, which would be lost. */
#define SHORT_GRACE (90 * MILLISECOND)
#define LONG_GRACE (1000 * MILLISECOND)

void command_request_turn(const struct command *command, struct turn_request *request,
                          struct worker_slot *slot, uint64_t estimate_ns, turn_callback *granted) {
  const struct queue *queue = command->queue;
  if (!turns_open(slot->worker, &queue->view))
    return;
  *request = (struct turn_request){slot,        &queue->view,   queue->priority,
                                   estimate_ns, request->since, granted};
  turns_request(request);
}

void command_enforce_abort(struct command *command, struct worker *worker) {
  if (!command->kill_at)
    command->kill_at = loop_now + SHORT_GRACE;
  if (worker_is_ending(worker) || !loop_due(command->kill_at))
    return;
  const struct job *job = command_job(command);
  bool precious = rescue_has_data(worker) || (worker->indefinite_pins && !(job && job->resumable));
  if (precious && !loop_due(command->kill_at - SHORT_GRACE + LONG_GRACE))
    return;
  AUTO_FREE char *reason = job ? xformat("job %" PRIu64 " had to be ended", job->id)
                               : xstrdup("a command was cancelled");
  rescue_start(worker, reason);
}

void command_damage_outputs(struct command *command) {
  const struct job *job = command_job(command);
  const char *how = command->problem.status == HD__STATUS__CANCELLED ? "was cancelled" : "failed";
  AUTO_FREE char *cause = job ? xformat("job %" PRIu64 " (%s) %s", job->id, job->kernel, how)
                              : xformat("a copy or a fill %s", how);
  uses_damage(&command->uses, cause);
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
  run.n_images = launch->image_count;
  run.images = launch->images;
  for (size_t i = 0; i < run.n_images; i++)
    run.images[i]->writes = command->uses.items[run.images[i]->argument].writes;
  return run;
}

void launch_send_order(struct command *command, struct worker *worker, Hd__Order order,
                       struct range groups, operation_callback *done, void *context) {
  struct launch *launch = &command->launch;
  order.failure_group = worker->failure_group;
  if (launch->plan.traits & HD__TRAIT__PRINTF) {
    helper_drain_output(&worker->helper);
    worker->output = job_output_sink(launch->job);
  }
  worker_send(worker, &order, done, context);
  worker_trace(worker, command_tag(command), HD__SPAN__KIND__BATCH, groups);
  job_start(launch->job);
}

void launch_send(struct command *command, struct worker *worker, const struct build *build,
                 struct range groups, bool untimed, operation_callback *done, void *context) {
  uint64_t boxes[MAX_BOXES * 6];
  Hd__Run run = launch_describe(command, groups, boxes);
  run.program = build->id;
  run.untimed = untimed;
  run.driver_groups = command->launch.grouping != HD__LAUNCH__GROUPING__BY_DAEMON;
  if (command->launch.grouping == HD__LAUNCH__GROUPING__DRIVER_CHOSEN)
    run.n_local = 0;
  launch_send_order(command, worker, (Hd__Order)ORDER(RUN, run, &run), groups, done, context);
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

struct rate *launch_rate(const struct launch *launch, const struct device *device) {
  const char *name = launch->kernel->name;
  uint64_t where[] = {device->kind, device->info->compute_units};
  return rates_find(
      rates_hash(rates_hash(launch->program->first->id, name, strlen(name)), where, sizeof where));
}

void launch_observe(const struct launch *launch, const struct device *device, uint64_t elapsed_ns) {
  struct rate *rate = launch_rate(launch, device);
  rate_observe(rate, grid_items(&launch->grid), launch->plan.inputs, elapsed_ns);
}
