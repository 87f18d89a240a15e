#include "daemon/heddled/run/debug/resumable.h"

#include "daemon/heddled/buffers/copies.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/pool/rescue.h"
#include "daemon/heddled/run/debug/checks.h"
#include "daemon/heddled/run/debug/inspect_queue.h"
#include "daemon/heddled/run/debug/progress.h"
#include "daemon/heddled/run/debug/state.h"
#include "daemon/heddled/run/execution.h"
#include "daemon/heddled/run/plan.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

#define CPU_BUDGET (UINT64_C(2) << 30)
#define DEVICE_BUDGET (UINT64_C(16) << 30)

static enum readiness admit(const struct command *command, const Hd__Resume *resume,
                            struct problem *problem) {
  const struct grid *grid = &command->launch.grid;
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

  return READY;
}

static uint32_t kinds_checked(const struct resumable *resumable) {
  return resumable->resume->checks ? resumable->resume->checks->kinds : 0;
}

/* A device that is no GPU has warps only if it is asked to simulate them. */
static enum readiness choose_warps(struct resumable *resumable, Hd__Warps *warps) {
  struct command *command = resumable->run.command;
  uint64_t *width = &command->launch.plan.vector_width;
  uint32_t asked = resumable->resume->vector_width;
  bool is_gpu = command->device->info->type == HD__DEVICE__TYPE__GPU;
  if (is_gpu && asked && asked != *width)
    return problem_set(&resumable->problem, HD__STATUS__INVALID,
                       "the warps of %s have %" PRIu64 " lanes, so it cannot run warps of %u\n"
                       "a CPU can run warps of any width",
                       command->device->info->name, *width, asked);
  if (asked > MAX_VECTOR_WIDTH)
    return problem_set(&resumable->problem, HD__STATUS__LIMIT, "a warp can have %d lanes",
                       MAX_VECTOR_WIDTH);
  *width = asked ? asked : *width;
  *warps = is_gpu      ? HD__WARPS__HARDWARE_WARPS
           : asked > 1 ? HD__WARPS__SIMULATED_WARPS
                       : HD__WARPS__NO_WARPS;
  return READY;
}

static bool uses_variables(const struct launch *launch) {
  return program_kernel_uses_variables(launch->program, launch->kernel);
}

/* Whether it would take the program's variables from the driver, which the ordinary launches of an
 * instrumented program may come to need. A detached job has them to itself. */
static bool would_take_variables(const struct launch *launch) {
  const struct program *program = launch->program;
  return uses_variables(launch) && !program->keeper && program->source->message->instrumented &&
         !launch->job->detached && !launch->plan.build->driver_rejection;
}

static enum readiness start_build(struct resumable *resumable) {
  const struct launch *launch = &resumable->run.command->launch;
  struct user *user = launch->job->user;
  if (launch->plan.build->entry->reflection->from_driver)
    return problem_set(
        &resumable->problem, HD__STATUS__BUILD_FAILED,
        "kernel %s cannot be made resumable, because only the driver understood its source:\n%s",
        launch->kernel->name, launch->plan.build->entry->log);
  struct form form = {.kernel = launch->kernel->name, .checks = kinds_checked(resumable)};
  AWAIT(choose_warps(resumable, &form.warps));
  launch->job->waiting_for = "its resumable build";
  if (would_take_variables(launch))
    AWAIT(program_can_lower_variables(launch->program, launch->plan.build, form,
                                      &resumable->problem));
  size_t count = 0;
  bool any_stopped = false; /* which may keep the rest from ending too */
  const struct job *other;
  DL_FOREACH2 (user->resumable_jobs, other, resumable_next) {
    count++;
    any_stopped |= other->stop != NULL;
  }
  launch->job->waiting_for = "one of its user's resumable jobs to end";
  if (count >= MAX_RESUMABLE_JOBS && !any_stopped)
    return NOT_YET;
  if (count >= MAX_RESUMABLE_JOBS)
    return problem_set(&resumable->problem, HD__STATUS__LIMIT,
                       "a user can have %d resumable jobs under way\n"
                       "find stopped ones with 'heddle jobs', and continue or cancel them",
                       MAX_RESUMABLE_JOBS);
  DL_APPEND2(user->resumable_jobs, launch->job, resumable_prev, resumable_next);
  resumable->build = build_start_resumable(launch->plan.build, launch->program->source, form);
  return READY;
}

static uint64_t memory_budget(const struct user *user, const Hd__Device *device) {
  uint64_t usual = MIN(device->memory_bytes / 4,
                       device->type == HD__DEVICE__TYPE__CPU ? CPU_BUDGET : DEVICE_BUDGET);
  return MIN(config.resumable_bytes ? config.resumable_bytes : usual, user_memory_free(user));
}

static void send_begin(struct resumable *resumable, struct worker *worker,
                       const struct ranges *todo) {
  struct command *command = resumable->run.command;
  struct launch *launch = &command->launch;
  struct range all = {0, grid_groups(&launch->grid)};
  const struct ranges everything = {.items = &all, .count = 1};
  todo = todo ? todo : &everything;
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
  begin.options = launch->plan.build->entry->driver_options;
  begin.instance = launch->plan.build->id;
  begin.run = &run;
  begin.n_groups = 2 * todo->count;
  begin.groups = bounds;
  begin.resume = resumable->resume;
  begin.memory_budget = memory_budget(launch->job->user, command->device->info);
  begin.device = command->device->id;
  begin.in_place = command->device->in_place;
  begin.vector_width = (uint32_t)MAX(launch->plan.vector_width, 1);
  checks_send_unset(command, worker);
  Hd__Order order = ORDER(BEGIN, begin, &begin);
  order.failure_group = worker->failure_group;
  worker_send(worker, &order, progress_of_begin, resumable);

  resumable->busy = true;
  resumable->tries++;
  pin_take(&resumable->pin, worker, true);
}

/* Returns READY once the Begin has been sent. */
static enum readiness try_to_begin(struct resumable *resumable, const struct ranges *todo) {
  struct command *command = resumable->run.command;
  struct job *job = command->launch.job;
  struct problem *problem = &resumable->problem;
  struct worker *worker;
  if (!resumable->build)
    AWAIT(start_build(resumable));
  job->waiting_for = "its resumable build";
  AWAIT(build_status(resumable->build, problem));
  job->waiting_for = waiting_for_buffer;
  if (!command_lock(command))
    return NOT_YET;
  job->waiting_for = "a worker";
  AWAIT(pool_worker(command_slot(command), 0, &command->uses, &worker, problem));
  job->waiting_for = "its program to load";
  if (uses_variables(&command->launch))
    AWAIT(build_load(command->launch.plan.build, worker, &resumable->load_tries, problem));
  job->waiting_for = "memory on the device";
  AWAIT(copies_reserve(&command->uses, worker, NULL, problem));
  job->waiting_for = "a transfer";
  AWAIT(uses_fetch(&command->uses, worker, command_tag(command), problem));
  if (!turns_open(worker, &command->queue->view) || worker->turns)
    return NOT_YET;
  job->waiting_for = "its resumable build";
  send_begin(resumable, worker, todo);
  return READY;
}

/* The Begin's time is limited like that of any operation. */
static void limit_build_memory(struct resumable *resumable) {
  struct worker *worker = pin_worker(&resumable->pin);
  struct problem problem = {0};
  if (worker && worker_builds_for(worker, resumable))
    limits_enforce_memory(&resumable->limits, worker, &problem);
  else
    resumable->limits.measure_at = 0;
  if (worker && problem.status) {
    worker->past_limit = true;
    worker_kill(worker, problem.message);
  }
  problem_clear(&problem);
}

enum readiness resumable_begin(struct resumable *resumable, const struct ranges *todo,
                               struct problem *problem) {
  job_hold(resumable->run.command->launch.job, true);
  limit_build_memory(resumable);
  if (!pin_is_held(&resumable->pin) && !resumable->problem.status)
    try_to_begin(resumable, todo);
  return resumable->problem.status ? problem_copy(problem, &resumable->problem) : NOT_YET;
}

static void send_advance(struct turn_request *request, struct turn *turn) {
  struct resumable *resumable = CONTAINER_OF(request, struct resumable, request);
  struct command *command = resumable->run.command;
  const struct launch *launch = &command->launch;
  if (!resumable->halt && launch->timeout_ns &&
      job_running_ns(launch->job) - resumable->moved_at_ns >= launch->timeout_ns)
    resumable->halt = HD__STOP__REASON__TIMEOUT;
  Hd__Advance advance = HD__ADVANCE__INIT;
  advance.job = launch->job->id;
  advance.halt = resumable->halt;
  launch_send_order(command, pin_worker(&resumable->pin),
                    (Hd__Order)ORDER(ADVANCE, advance, &advance), (struct range){0},
                    progress_of_advance, resumable);
  turn_add(turn, request->estimate_ns);
  resumable->turn = turn;
  resumable->busy = resumable->may_have_written = true;
}

static void request_turn(struct resumable *resumable, struct worker *worker) {
  struct command *command = resumable->run.command;

  struct worker_slot *slot = command_slot(command);
  slot->wanted_pass = loop_pass;
  command_place(command, command->device, POLICY_LONG_JOB_NS);
  if (!worker_is_ending(worker))
    command_request_turn(command, &resumable->request, slot, POLICY_BATCH_NS, send_advance);
}

/* Every operation ends by itself, so the worker is killed only to save time, and if that costs
 * nothing.
 */
static enum readiness fail(struct resumable *resumable) {
  struct command *command = resumable->run.command;
  struct worker *worker = pin_worker(&resumable->pin);
  command->launch.job->stop = NULL;
  if (resumable->busy || resumable->inspecting) {
    if (worker && worker->pins == 1 && !rescue_has_data(worker) &&
        (!worker->turns || worker->queue == &command->queue->view))
      command_enforce_abort(command, worker);
    return NOT_YET;
  }
  if (command->abort.status)
    problem_copy(&command->problem, &command->abort);
  if (resumable->may_have_written || command->started_ns)
    command_damage_outputs(command);
  return FAILED;
}

static enum readiness advance(struct run *run) {
  struct resumable *resumable = CONTAINER_OF(run, struct resumable, run);
  struct command *command = run->command;
  struct job *job = command->launch.job;
  struct worker *worker = pin_worker(&resumable->pin);

  /* A cancellation that cost it its worker is still a cancellation. */
  if (command->abort.status && !(resumable->ended && worker))
    return fail(resumable);
  if (command->problem.status)
    return fail(resumable);
  if (!resumable->accepted)
    return resumable_begin(resumable, NULL, &command->problem);
  if (!worker) {
    problem_set(&command->problem, HD__STATUS__DEVICE_FAILED, "kernel %s lost its threads: %s",
                job->kernel, command_slot(command)->loss);
    return fail(resumable);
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

static enum readiness prepare(struct run *run) {
  struct command *command = run->command;
  if (!command_is_oldest(command))
    return NOT_YET;
  /* A job that was paused after it had run was prepared as an ordinary one. */
  if (command->launch.job->started_at)
    return READY;
  AWAIT(order_check(command));
  return plan_on_one_device(command);
}

static bool has_begun(const struct run *run) {
  return pin_is_held(&CONTAINER_OF(run, struct resumable, run)->pin);
}

static void release(struct run *run) {
  struct resumable *resumable = CONTAINER_OF(run, struct resumable, run);
  struct job *job = run->command->launch.job;
  struct worker *worker = pin_worker(&resumable->pin);
  inspect_queue_fail_all(resumable);
  if (worker) {
    Hd__Order order = ORDER(END, end, job->id);
    helper_send(&worker->helper, &order.base, -1);
  }
  pin_release(&resumable->pin);
  job->user->state_bytes -= job->state_bytes;
  job->state_bytes = 0;
  /* A job is listed from when its build starts. */
  if (resumable->build) {
    DL_DELETE2(job->user->resumable_jobs, job, resumable_prev, resumable_next);
    loop_again(); /* another may be waiting for its place */
  }
  build_drop(resumable->build);
  problem_clear(&resumable->problem);
  arena_free(&resumable->stop_arena);
  arena_free(&resumable->arena);
  free(resumable);
}

static const struct runner resumable_runner = {
    .handles_timeout = true,
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
    .release = release,
};

struct run *resumable_create(struct command *command, const Hd__Resume *resume,
                             struct problem *problem) {
  if (admit(command, resume, problem) != READY)
    return NULL;
  struct resumable *resumable = xalloc(1, sizeof *resumable);
  resumable->run = (struct run){&resumable_runner, command};
  resumable->resume = must(arena_clone(&resumable->arena, &resume->base));
  resumable->breakpoints = resume->n_breakpoints;
  if (resume->checks)
    checks_track_unset(command, resume->checks);
  command->launch.job->resumable = true;
  command->launch.program->is_instrumented = true;
  return &resumable->run;
}

bool resumable_is_needed(const struct launch *launch) {
  const struct program *program = launch->program;
  if (program->first->driver_rejection)
    return true;
  if (uses_variables(launch))
    return program->is_instrumented && program->keeper != KEPT_BY_DRIVER;
  return program->source->message->instrumented &&
         launch->grouping == HD__LAUNCH__GROUPING__NON_UNIFORM;
}

struct resumable *resumable_of(struct run *run) {
  return run->runner == &resumable_runner ? CONTAINER_OF(run, struct resumable, run) : NULL;
}

bool resumable_is_accepted(const struct resumable *resumable) {
  return resumable->accepted;
}

bool resumable_is_building(const struct resumable *resumable) {
  const struct worker *worker = pin_worker(&resumable->pin);
  const struct build *lowering =
      resumable->build ? resumable->build : resumable->run.command->launch.program->trial;
  return (lowering && lowering->stage != BUILD_OVER) ||
         (worker && worker_builds_for(worker, resumable));
}

bool resumable_lowering_failed(const struct resumable *resumable) {
  return resumable->build && resumable->build->problem.status;
}

void resumable_pause(struct resumable *resumable) {
  bool stops_anyway = resumable->resume->stop_at_entry && !resumable->stops;
  if (!resumable->halt && !resumable->run.command->launch.job->stop && !stops_anyway)
    resumable->halt = HD__STOP__REASON__PAUSE;
}

void resumable_describe(const struct resumable *resumable, Hd__KernelFacts *facts) {
  facts->active_groups += resumable->active_groups;
  facts->max_active_groups = resumable->max_active_groups;
  facts->frame_bytes = resumable->frame_bytes;
}

void resumable_withdraw(struct resumable *resumable, const struct problem *reason) {
  struct command *command = resumable->run.command;
  problem_clear(&resumable->problem);
  problem_copy(&resumable->problem, reason);
  if (pin_is_held(&resumable->pin))
    uses_abandon(&command->uses);
  command->launch.job->resumable = false;
  job_hold(command->launch.job, false);
  release(&resumable->run);
}
