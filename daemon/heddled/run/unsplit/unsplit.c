#include "daemon/heddled/run/unsplit/unsplit.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/run/execution.h"

static enum readiness wait_for(struct command *command, const char *what,
                               enum readiness readiness) {
  struct job *job = command_job(command);
  if (job)
    job->waiting_for = readiness == READY ? "its turn on the device" : what;
  return readiness;
}

/* Partial groups make even a whole job several launches, so it may need its prelude. */
static struct build *build_to_run(const struct command *command) {
  const struct launch *launch = &command->launch;
  return launch->variants && grid_has_partial_groups(&launch->grid)
             ? launch->variants[command->device->kind]
             : launch->build;
}

enum readiness unsplit_prepare(struct command *command) {
  struct problem *problem = &command->problem;
  struct build *build = command->kind == COMMAND_LAUNCH ? build_to_run(command) : NULL;
  struct worker *worker;
  bool locked = uses_lock(&command->uses, command->queue, command->serial);
  AWAIT(wait_for(command, waiting_for_buffer, locked ? READY : NOT_YET));
  AWAIT(wait_for(command, "a worker",
                 pool_worker(owner_slot(command->owner, command->device), build ? build->id : 0,
                             &command->uses, &worker, problem)));
  if (build)
    AWAIT(wait_for(command, "its program to load",
                   build_load(build, worker, &command->launch.load_tries, problem)));
  AWAIT(wait_for(command, "memory on the device",
                 copies_reserve(&command->uses, worker, NULL, problem)));
  return wait_for(command, "a transfer",
                  uses_fetch(&command->uses, worker, command_tag(command), problem));
}

/* On a device with memory of its own, a lost operation has changed nothing that anyone else can
 * see. */
static bool may_run_again(const struct command *command, const struct outcome *outcome) {
  bool prints = command->kind == COMMAND_LAUNCH && command->launch.traits & HD__TRAIT__PRINTF;
  if (command->abort.status || command->attempts >= MAX_TRIES)
    return false;
  return outcome->kind == OPERATION_UNSTARTED ||
         (outcome->kind == OPERATION_LOST && outcome->blameless && !command->device->in_place &&
          !prints);
}

static void succeed(struct command *command, const struct outcome *outcome) {
  uses_commit(&command->uses, outcome->worker);
  command->started_ns = outcome->started_ns;
  command->ended_ns = outcome->ended_ns;
  if (command->kind != COMMAND_LAUNCH)
    return;
  Hd__Share *share = job_share(command->launch.job, command->device->id);
  share->groups = grid_groups(&command->launch.grid);
  share->batches = 1;
  share->busy_ns = outcome->ended_ns - outcome->started_ns;
  launch_observe(&command->launch, command->device, share->busy_ns);
}

static void fail(struct command *command, const struct outcome *outcome) {
  if (command->abort.status)
    problem_copy(&command->problem, &command->abort);
  if (!outcome_may_have_run(outcome))
    command_inherit_failure(command);
  if (command->kind == COMMAND_LAUNCH)
    launch_explain(command, outcome);
  else
    problem_set(&command->problem, outcome->status, "%s", outcome->message);
  if (outcome_may_have_run(outcome))
    command_damage_outputs(command);
}

static void operation_ended(void *context, const struct outcome *outcome) {
  struct command *command = context;
  struct queue *queue = command->queue;
  outcome->worker->printer = NULL;
  turn_operation_ended(command->turn, outcome, !command->next);
  command->turn = NULL;
  if (may_run_again(command, outcome)) {
    uses_abandon(&command->uses);
    command->state = COMMAND_WAITING;
    queue->unsent = queue->commands;
    return;
  }
  if (outcome->kind == OPERATION_DONE)
    succeed(command, outcome);
  else
    fail(command, outcome);
  command_end(command);
}

static void send_launch(struct command *command, struct worker *worker) {
  struct launch *launch = &command->launch;
  launch_stage(command, worker);
  launch_send(command, worker, build_to_run(command), (struct range){0, grid_groups(&launch->grid)},
              operation_ended, command);
  launch->job->expected_end = loop_now + command->estimate_ns;
}

static void send_memory_operation(struct command *command, struct worker *worker) {
  static Hd__Empty empty = HD__EMPTY__INIT;
  struct trace_tag tag = command_tag(command);
  const struct use *use = &command->uses.items[0];
  uint64_t memory = use_stage(use, worker, tag);
  Hd__Fill fill = HD__FILL__INIT;
  Hd__Order order = ORDER(WAIT, wait, &empty);
  if (command->kind == COMMAND_COPY) {
    command->copy.source.buffer = memory;
    command->copy.target.buffer = use_stage(use + 1, worker, tag);
    order = (Hd__Order)ORDER(COPY, copy, &command->copy.message);
  } else if (command->kind == COMMAND_FILL) {
    fill.buffer = memory;
    fill.offset = use->range.start;
    fill.bytes = range_size(use->range);
    fill.pattern = (ProtobufCBinaryData){command->fill.pattern_bytes, command->fill.pattern};
    order = (Hd__Order)ORDER(FILL, fill, &fill);
  }
  order.failure_group = worker->failure_group;
  worker_send(worker, &order, operation_ended, command);
  if (command->kind != COMMAND_PREFETCH)
    worker_trace(worker, tag,
                 command->kind == COMMAND_COPY ? HD__SPAN__KIND__COPY : HD__SPAN__KIND__FILL,
                 use->range);
}

void unsplit_send(struct command *command, struct turn *turn) {
  struct worker *worker = owner_slot(command->owner, command->device)->worker;
  command->turn = turn;
  if (command->kind == COMMAND_LAUNCH)
    send_launch(command, worker);
  else
    send_memory_operation(command, worker);
  uses_begin(&command->uses);
  turn_add(turn, command->estimate_ns);
  command->attempts++;
  command->state = COMMAND_IN_FLIGHT;
  command->queue->unsent = command->next;
}
