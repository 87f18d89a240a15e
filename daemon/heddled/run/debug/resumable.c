#include "daemon/heddled/run/debug/resumable.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/queue/quota.h"
#include "daemon/heddled/run/debug/checks.h"
#include "daemon/heddled/run/debug/inspect_queue.h"
#include "daemon/heddled/run/debug/progress.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/scheduler/attach.h"
#include "daemon/heddled/run/split/split.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#define CPU_BUDGET (UINT64_C(2) << 30)
#define DEVICE_BUDGET (UINT64_C(16) << 30)

static struct worker_slot *slot_of(const struct resumable *resumable) {
  return owner_slot(resumable->command->owner, resumable->command->device);
}

enum readiness resumable_create(struct command *command, const Hd__Resume *resume,
                                struct problem *problem) {
  const struct grid *grid = &command->launch.grid;
  if (grid_has_partial_groups(grid))
    return problem_set(problem, HD__STATUS__INVALID,
                       "job %" PRIu64 " has partial groups at the edge of its grid, which the "
                       "resumable build cannot run\n"
                       "cancel it, and run it again with --resumable, which takes whole groups",
                       command->launch.job->id);
  if (grid_items(grid) > MAX_RESUMABLE_ITEMS)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a resumable job can have 2^40 threads; use a smaller grid");
  if (resume->checks)
    AWAIT(checks_admit(command, resume->checks, problem));
  Hd__Resume breakpoints = *resume;
  breakpoints.checks = NULL;
  if (resume->n_breakpoints > MAX_BREAKPOINTS ||
      hd__resume__get_packed_size(&breakpoints) > MAX_INSPECT_TEXT)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a launch can have %d breakpoints, with %d KiB of text", MAX_BREAKPOINTS,
                       MAX_INSPECT_TEXT >> 10);
  struct resumable *resumable = command->resumable = xalloc(1, sizeof *resumable);
  resumable->command = command;
  resumable->resume = must(arena_clone(&resumable->arena, &resume->base));
  resumable->breakpoints = resume->n_breakpoints;
  command->launch.job->resumable = true;
  return READY;
}

struct worker *resumable_worker(const struct resumable *resumable) {
  struct worker *worker = resumable->worker_serial ? slot_of(resumable)->worker : NULL;
  return worker && worker->serial == resumable->worker_serial && !worker->dead ? worker : NULL;
}

void resumable_unpin(struct resumable *resumable) {
  if (!resumable->worker_serial)
    return;
  slot_of(resumable)->pins--;
  slot_of(resumable)->resumables--;
  resumable->worker_serial = 0;
}

void resumable_free(struct resumable *resumable) {
  if (!resumable)
    return;
  struct job *job = resumable->command->launch.job;
  struct worker *worker = resumable_worker(resumable);
  inspect_queue_fail_all(resumable);
  if (worker) {
    Hd__Order order = ORDER(END, end, job->id);
    helper_send(&worker->helper, &order.base, -1);
  }
  resumable_unpin(resumable);
  job->user->state_bytes -= resumable->state_bytes;
  if (resumable->prev)
    DL_DELETE(job->user->resumables, resumable);
  resumable->command->resumable = NULL;
  build_drop(resumable->build);
  problem_clear(&resumable->problem);
  arena_free(&resumable->stop_arena);
  arena_free(&resumable->arena);
  free(resumable);
}

const char *resumable_explain_wait(const struct command *command, struct arena *arena) {
  const struct resumable *holder;
  DL_FOREACH (command->launch.job->user->resumables, holder) {
    const struct job *job = holder->command->launch.job;
    const struct use *use = uses_conflict(&holder->command->uses, &command->uses);
    if (use)
      return must(arena_format(arena, "a buffer that %sjob %" PRIu64 " %s as '%s'",
                               job->stop ? "stopped " : "", job->id,
                               use->writes ? "writes" : "reads", use->name));
  }
  return waiting_for_buffer;
}

static uint32_t kinds_checked(const struct resumable *resumable) {
  return resumable->resume->checks ? resumable->resume->checks->kinds : 0;
}

static enum readiness start_build(struct resumable *resumable) {
  const struct launch *launch = &resumable->command->launch;
  struct user *user = launch->job->user;
  if (launch->build->entry->reflection->from_driver)
    return problem_set(
        &resumable->problem, HD__STATUS__BUILD_FAILED,
        "kernel %s cannot be made resumable, because only the driver understood its source:\n%s",
        launch->kernel->name, launch->build->entry->log);
  size_t count;
  const struct resumable *other;
  DL_COUNT(user->resumables, other, count);
  if (count >= MAX_RESUMABLE_JOBS)
    return problem_set(&resumable->problem, HD__STATUS__LIMIT,
                       "a user can have %d resumable jobs under way\n"
                       "find stopped ones with 'heddle jobs', and continue or cancel them",
                       MAX_RESUMABLE_JOBS);
  DL_APPEND(user->resumables, resumable);
  resumable->build = build_start_resumable(launch->build, launch->program->source,
                                           launch->kernel->name, kinds_checked(resumable));
  return READY;
}

static uint64_t memory_budget(const struct user *user, const Hd__Device *device) {
  uint64_t usual = MIN(device->memory_bytes / 4,
                       device->type == HD__DEVICE__TYPE__CPU ? CPU_BUDGET : DEVICE_BUDGET);
  return MIN(config.resumable_bytes ? config.resumable_bytes : usual, quota_free_memory(user));
}

static void send_begin(struct resumable *resumable, struct worker *worker) {
  struct command *command = resumable->command;
  struct launch *launch = &command->launch;
  struct range all = {0, grid_groups(&launch->grid)};
  const struct ranges *todo =
      command->split ? split_todo(command->split) : &(struct ranges){.items = &all, .count = 1};
  AUTO_FREE uint64_t *bounds = xalloc(2 * todo->count, sizeof *bounds);
  for (size_t i = 0; i < todo->count; i++) {
    bounds[2 * i] = todo->items[i].start;
    bounds[2 * i + 1] = todo->items[i].end;
  }
  resumable->groups = ranges_size(todo);

  /* Its uploads and the Begin fail together, and with nobody else's operations. */
  worker->failure_group++;
  launch_stage(command, worker);
  uses_begin(&command->uses);
  uint64_t boxes[MAX_BOXES * 6];
  Hd__Run run = launch_describe(command, all, boxes);
  Hd__Begin begin = HD__BEGIN__INIT;
  begin.job = launch->job->id;
  begin.resumable = resumable->build->entry->resumable;
  begin.options = launch->build->entry->driver_options;
  begin.run = &run;
  begin.n_groups = 2 * todo->count;
  begin.groups = bounds;
  begin.resume = resumable->resume;
  begin.memory_budget = memory_budget(launch->job->user, command->device->info);
  begin.device = command->device->id;
  begin.in_place = command->device->in_place;
  begin.vector_width = (uint32_t)MAX(launch->vector_width, 1);
  checks_send_unset(command, worker);
  Hd__Order order = ORDER(BEGIN, begin, &begin);
  order.failure_group = worker->failure_group;
  worker_send(worker, &order, progress_of_begin, resumable);

  resumable->busy = true;
  resumable->tries++;
  resumable->worker_serial = worker->serial;
  slot_of(resumable)->pins++;
  slot_of(resumable)->resumables++;
}

/* READY once the Begin has been sent. */
static enum readiness prepare(struct resumable *resumable) {
  struct command *command = resumable->command;
  struct job *job = command->launch.job;
  struct problem *problem = &resumable->problem;
  struct worker *worker;
  if (!resumable->build)
    AWAIT(start_build(resumable));
  job->waiting_for = "its resumable build";
  AWAIT(build_status(resumable->build, problem));
  job->waiting_for = waiting_for_buffer;
  if (!uses_lock(&command->uses, command->queue, command->serial))
    return NOT_YET;
  job->waiting_for = "a worker";
  AWAIT(pool_worker(slot_of(resumable), 0, &command->uses, &worker, problem));
  job->waiting_for = "memory on the device";
  AWAIT(copies_reserve(&command->uses, worker, NULL, problem));
  job->waiting_for = "a transfer";
  AWAIT(uses_fetch(&command->uses, worker, command_tag(command), problem));
  if (!turns_open(worker, command->queue) || worker->turns)
    return NOT_YET;
  job->waiting_for = "its resumable build";
  send_begin(resumable, worker);
  return READY;
}

static void send_advance(struct turn_request *request, struct turn *turn) {
  struct resumable *resumable = CONTAINER_OF(request, struct resumable, request);
  struct command *command = resumable->command;
  const struct launch *launch = &command->launch;
  if (!resumable->halt && launch->timeout_ns &&
      job_running_ns(launch->job) - resumable->moved_at_ns >= launch->timeout_ns)
    resumable->halt = HD__STOP__REASON__TIMEOUT;
  Hd__Advance advance = HD__ADVANCE__INIT;
  advance.job = launch->job->id;
  advance.halt = resumable->halt;
  launch_operation(command, resumable_worker(resumable),
                   (Hd__Order)ORDER(ADVANCE, advance, &advance), (struct range){0},
                   progress_of_advance, resumable);
  turn_add(turn, request->estimate_ns);
  resumable->turn = turn;
  resumable->busy = resumable->may_have_written = true;
}

static void request_turn(struct resumable *resumable, struct worker *worker) {
  struct command *command = resumable->command;
  const struct queue *queue = command->queue;
  struct worker_slot *slot = slot_of(resumable);
  slot->wanted_pass = loop_pass;
  command_place(command, command->device, POLICY_LONG_JOB_NS);
  if (worker_is_ending(worker) || !turns_open(worker, queue))
    return;
  resumable->request = (struct turn_request){
      slot, queue, queue->priority, POLICY_BATCH_NS, resumable->request.since, send_advance};
  turns_request(&resumable->request);
}

/* Every operation ends by itself, so the worker is killed only to save time, and if that costs
 * nothing.
 */
static enum readiness fail(struct resumable *resumable) {
  struct command *command = resumable->command;
  struct worker *worker = resumable_worker(resumable);
  command->launch.job->stop = NULL;
  if (resumable->busy || resumable->inspecting) {
    if (worker && slot_of(resumable)->pins == 1 && !rescue_has_data(worker) &&
        (!worker->turns || worker->queue == command->queue))
      command_enforce_abort(command, worker);
    return NOT_YET;
  }
  if (command->abort.status)
    problem_copy(&command->problem, &command->abort);
  if (resumable->may_have_written || command->started_ns)
    command_damage_outputs(command);
  return FAILED;
}

static enum readiness advance_to_begin(struct resumable *resumable) {
  struct command *command = resumable->command;
  if (!resumable->worker_serial && !resumable->problem.status)
    prepare(resumable);
  if (!resumable->problem.status)
    return NOT_YET;
  if (resumable->attached)
    return attach_give_up(resumable);
  return problem_copy(&command->problem, &resumable->problem);
}

enum readiness resumable_advance(struct resumable *resumable) {
  struct command *command = resumable->command;
  struct job *job = command->launch.job;
  struct worker *worker = resumable_worker(resumable);
  if (command->split && !split_is_at_rest(command->split))
    return attach_await_batches(resumable);
  /* A cancellation that cost it its worker is still a cancellation. */
  if (command->abort.status && !(resumable->ended && worker))
    return fail(resumable);
  if (resumable->begun && !worker)
    problem_set(&command->problem, HD__STATUS__DEVICE_FAILED, "kernel %s lost its threads: %s",
                job->kernel, slot_of(resumable)->loss);
  if (command->problem.status)
    return fail(resumable);
  if (!resumable->begun) {
    job_hold(job, true);
    return advance_to_begin(resumable);
  }
  if (resumable->ended) {
    uses_commit(&command->uses, worker);
    return READY;
  }
  inspect_queue_advance(resumable, worker);
  /* Breakpoints that waited for the Begin are set before anything runs. */
  if (!resumable->busy && !job->stop && (resumable->may_have_written || !resumable->inspecting))
    request_turn(resumable, worker);
  return NOT_YET;
}
