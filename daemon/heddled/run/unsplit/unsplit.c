#include "daemon/heddled/run/unsplit/unsplit.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/plan.h"

struct unsplit {
  struct run run;
  struct turn *turn; /* NULL unless it is in flight */
  unsigned attempts; /* how often it has been sent */
  unsigned load_tries;
  bool untimed; /* it was sent in a row of launches without events */
};

/* Returns NULL if the command has ended, or has another runner. */
static struct unsplit *unsplit_of(const struct command *command) {
  struct run *run = command->run;
  return run && run->runner == &unsplit_runner ? CONTAINER_OF(run, struct unsplit, run) : NULL;
}

/* A command may be sent while the one before it is in flight, if both are ordinary commands of one
 * epoch on one device. */
static enum readiness prepare(struct run *run) {
  struct command *command = run->command;
  const struct command *previous = command_is_oldest(command) ? NULL : command->prev;
  if (previous && (previous->exclusive || previous->order.epoch != command->order.epoch ||
                   command->queue->aborting))
    return NOT_YET;
  AWAIT(order_check(command));
  AWAIT(plan_command(command));
  return previous && (command->exclusive || command->device != previous->device) ? NOT_YET : READY;
}

static enum readiness wait_for(struct command *command, const char *what,
                               enum readiness readiness) {
  struct job *job = command_job(command);
  if (job)
    job->waiting_for = readiness == READY ? "its turn on the device" : what;
  return readiness;
}

/* Partial groups make even an unsplit job several launches, so it may need its prelude. */
static struct build *build_to_run(const struct command *command) {
  const struct launch *launch = &command->launch;
  return launch->plan.variants && launch_has_edge_pieces(launch)
             ? launch->plan.variants[command->device->kind]
             : launch->plan.build;
}

/* Returns READY once it has its locks and a worker with its program, and its data is at hand. */
static enum readiness acquire(struct unsplit *unsplit) {
  struct command *command = unsplit->run.command;
  struct problem *problem = &command->problem;
  struct build *build = command->kind == COMMAND_LAUNCH ? build_to_run(command) : NULL;
  struct worker *worker;

  AWAIT(wait_for(command, waiting_for_buffer, command_lock(command) ? READY : NOT_YET));
  AWAIT(wait_for(
      command, "a worker",
      pool_worker(command_slot(command), build ? build->id : 0, &command->uses, &worker, problem)));
  if (build)
    AWAIT(wait_for(command, "its program to load",
                   build_load(build, worker, &unsplit->load_tries, problem)));
  AWAIT(wait_for(command, "memory on the device",
                 copies_reserve(&command->uses, worker, NULL, problem)));
  return wait_for(command, "a transfer",
                  uses_fetch(&command->uses, worker, command_tag(command), problem));
}

/* On a device with memory of its own, a lost operation has changed nothing that anyone else can
 * see. */
static bool may_run_again(const struct unsplit *unsplit, const struct outcome *outcome) {
  const struct command *command = unsplit->run.command;
  bool prints = command->kind == COMMAND_LAUNCH && command->launch.plan.traits & HD__TRAIT__PRINTF;
  if (command->abort.status || unsplit->attempts >= MAX_TRIES)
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
    order_inherit_failure(command);
  if (command->kind == COMMAND_LAUNCH)
    launch_explain(command, outcome);
  else
    problem_set(&command->problem, outcome->status, "%s", outcome->message);
  if (outcome_may_have_run(outcome))
    command_damage_outputs(command);
}

static void operation_ended(void *context, const struct outcome *outcome) {
  struct unsplit *unsplit = context;
  struct command *command = unsplit->run.command;
  struct queue *queue = command->queue;
  outcome->worker->output = NULL;
  turn_operation_ended(unsplit->turn, outcome, !command->next);
  unsplit->turn = NULL;
  if (may_run_again(unsplit, outcome)) {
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

/* Nobody can ask for its own times, and a fault would name the same kernel as the launch before. */
static bool may_go_untimed(const struct unsplit *unsplit) {
  const struct command *command = unsplit->run.command;
  if (command->device->info->type != HD__DEVICE__TYPE__GPU || command->report ||
      command->session->trace || command->launch.image_count || command_is_oldest(command))
    return false;
  const struct command *previous = command->prev;
  const struct unsplit *before = unsplit_of(previous);
  return before && before->turn == unsplit->turn && previous->kind == COMMAND_LAUNCH &&
         previous->launch.kernel == command->launch.kernel;
}

static void send_launch(struct unsplit *unsplit, struct worker *worker) {
  struct command *command = unsplit->run.command;
  struct launch *launch = &command->launch;
  launch_stage(command, worker);
  unsplit->untimed = may_go_untimed(unsplit);
  launch_send(command, worker, build_to_run(command), (struct range){0, grid_groups(&launch->grid)},
              unsplit->untimed, operation_ended, unsplit);
  launch->job->expected_end = loop_now + command->estimate_ns;
}

static void send_memory_operation(struct unsplit *unsplit, struct worker *worker) {
  static Hd__Empty empty = HD__EMPTY__INIT;
  struct command *command = unsplit->run.command;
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
  worker_send(worker, &order, operation_ended, unsplit);
  if (command->kind != COMMAND_PREFETCH)
    worker_trace(worker, tag,
                 command->kind == COMMAND_COPY ? HD__SPAN__KIND__COPY : HD__SPAN__KIND__FILL,
                 use->range);
}

static void send_in_turn(struct unsplit *unsplit, struct turn *turn) {
  struct command *command = unsplit->run.command;
  struct worker *worker = command_slot(command)->worker;
  unsplit->turn = turn;
  if (command->kind == COMMAND_LAUNCH)
    send_launch(unsplit, worker);
  else
    send_memory_operation(unsplit, worker);
  uses_begin(&command->uses);
  turn_add(turn, command->estimate_ns);
  unsplit->attempts++;
  command->state = COMMAND_IN_FLIGHT;
  command->queue->unsent = command->next;
}

static bool may_join(struct unsplit *unsplit, const struct turn *turn) {
  const struct command *command = unsplit->run.command;
  return turn_has_room(turn) && command->state == COMMAND_WAITING &&
         prepare(&unsplit->run) == READY && acquire(unsplit) == READY &&
         command->estimate_ns < POLICY_RUN_NS;
}

static void fill_turn(struct turn_request *request, struct turn *turn) {
  const struct queue *queue = CONTAINER_OF(request, struct queue, request);
  struct unsplit *next = CONTAINER_OF(queue->unsent->run, struct unsplit, run);
  do {
    send_in_turn(next, turn);
    next = queue->unsent ? unsplit_of(queue->unsent) : NULL;
  } while (next && may_join(next, turn));
  /* There may be room for a second turn behind this one. */
  if (next && turn_is_current(turn))
    loop_again();
}

static enum readiness advance(struct run *run) {
  struct command *command = run->command;
  AWAIT(acquire(CONTAINER_OF(run, struct unsplit, run)));
  command_request_turn(command, &command->queue->request, command_slot(command),
                       command->estimate_ns, fill_turn);
  return NOT_YET;
}

static bool has_begun(const struct run *run) {
  return run->command->state == COMMAND_IN_FLIGHT;
}

/* Whether the worker may still be busy with an earlier command, which must be left to finish. In a
 * row of launches without events there is no telling. */
static bool waits_behind_another(const struct unsplit *unsplit, struct worker *worker) {
  return !command_is_oldest(unsplit->run.command) && !unsplit->untimed && rescue_poll(worker);
}

static void abort_in_flight(struct run *run) {
  const struct unsplit *unsplit = CONTAINER_OF(run, struct unsplit, run);
  struct worker *worker = command_slot(run->command)->worker;
  if (turn_is_current(unsplit->turn) && !waits_behind_another(unsplit, worker))
    command_enforce_abort(run->command, worker);
}

static size_t running_groups(const struct run *run, struct placed_groups placed[MAX_DEVICES]) {
  const struct command *command = run->command;
  if (!has_begun(run))
    return 0;
  placed[0] = (struct placed_groups){{0, grid_groups(&command->launch.grid)}, command->device->id};
  return 1;
}

const struct runner unsplit_runner = {
    .initial_bytes = sizeof(struct unsplit),
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
    .abort_in_flight = abort_in_flight,
    .running_groups = running_groups,
};
