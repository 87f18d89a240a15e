#include "daemon/heddled/run/debug/inspect_queue.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/run/debug/state.h"
#include "daemon/heddled/run/execution.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <sys/param.h>
#include <utlist.h>

struct inspection {
  struct session *session;
  uint64_t id;
  Hd__Inspect *request;
  bool *promoted; /* by argument: the uses that write only for the sake of this `assign` */
  struct arena arena;
  struct inspection *prev, *next;
};

static bool needs_stop(const Hd__Inspect *request) {
  switch (request->body_case) {
  case HD__INSPECT__BODY_KERNEL:
  case HD__INSPECT__BODY_GROUPS:
  case HD__INSPECT__BODY_SOURCE:
  case HD__INSPECT__BODY_PAUSE:
  case HD__INSPECT__BODY_ADD_BREAKPOINT:
  case HD__INSPECT__BODY_DELETE_BREAKPOINT:
  case HD__INSPECT__BODY_BREAKPOINTS:
    return false;
  default:
    return true;
  }
}

enum readiness inspect_check(const struct job *job, const Hd__Inspect *request,
                             struct problem *problem) {
  if (job->ended_at)
    return problem_set(problem, HD__STATUS__INVALID,
                       "job %" PRIu64 " has ended\nsee how with 'heddle wait %" PRIu64 "'", job->id,
                       job->id);
  if (job->command->abort.status)
    return problem_set(problem, HD__STATUS__INVALID, "job %" PRIu64 " is ending: %s", job->id,
                       job->command->abort.message);
  if (needs_stop(request) && !job->stop)
    return problem_set(problem, HD__STATUS__INVALID,
                       "job %" PRIu64 " is %s, not stopped\nstop it with 'heddle pause %" PRIu64
                       "'",
                       job->id, job->started_at ? "running" : "queued", job->id);
  return READY;
}

void inspect_queue_add(struct resumable *resumable, struct session *session, uint64_t id,
                       const Hd__Inspect *request) {
  struct inspection *inspection = xalloc(1, sizeof *inspection);
  inspection->session = session_retain(session);
  inspection->id = id;
  inspection->request = must(arena_clone(&inspection->arena, &request->base));
  session->pending_inspections++;
  resumable->run.command->launch.job->pending_moves += request->body_case == HD__INSPECT__BODY_MOVE;
  DL_APPEND(resumable->inspections, inspection);
}

/* Answers the oldest, with `inspected` unless there is a problem, which is cleared. */
static void answer(struct resumable *resumable, Hd__Inspected *inspected, struct problem *problem) {
  static Hd__Inspected nothing = HD__INSPECTED__INIT;
  struct inspection *inspection = resumable->inspections;
  struct job *job = resumable->run.command->launch.job;
  if (problem->status)
    session_answer(inspection->session, inspection->id, problem);
  else
    session_send(inspection->session, &(Hd__Reply)REPLY(inspection->id, INSPECTED, inspected,
                                                        inspected ? inspected : &nothing));
  if (inspection->request->body_case == HD__INSPECT__BODY_MOVE && !--job->pending_moves)
    job_tell_waiters(job);
  DL_DELETE(resumable->inspections, inspection);
  inspection->session->pending_inspections--;
  session_drop(inspection->session);
  arena_free(&inspection->arena);
  free(inspection);
}

bool inspect_queue_has_pause(const struct resumable *resumable) {
  const struct inspection *inspection;
  DL_FOREACH (resumable->inspections, inspection)
    if (inspection->request->body_case == HD__INSPECT__BODY_PAUSE)
      return true;
  return false;
}

void inspect_queue_fail_all(struct resumable *resumable) {
  while (resumable->inspections) {
    struct problem problem = {0};
    if (resumable->problem.status && !resumable->run.command->abort.status)
      problem_copy(&problem, &resumable->problem);
    inspect_check(resumable->run.command->launch.job, resumable->inspections->request, &problem);
    answer(resumable, NULL, &problem);
  }
}

/* Nobody else may lock a buffer while the worker could be writing it. */
static protobuf_c_boolean *claim_buffers(struct inspection *inspection, const struct uses *uses) {
  protobuf_c_boolean *assignable =
      must(arena_array(&inspection->arena, uses->count, sizeof *assignable));
  inspection->promoted =
      must(arena_array(&inspection->arena, uses->count, sizeof *inspection->promoted));
  FOR_EACH_USE (use, uses) {
    inspection->promoted[use - uses->items] = !use->writes && use_promote(uses, use);
    assignable[use - uses->items] = use->writes;
  }
  return assignable;
}

/* What `set` wrote to an input is complete once the worker has answered. It is committed at once,
 * and the kernel goes back to only reading, so a later cancel or fault does not damage the buffer.
 */
static void return_buffers(struct inspection *inspection, const struct uses *uses,
                           const struct outcome *outcome) {
  const Hd__Answer *result = outcome->answer;
  for (size_t i = 0; result && i < result->n_assigned; i++)
    if (result->assigned[i] < uses->count && inspection->promoted[result->assigned[i]])
      uses_commit(&(struct uses){.items = &uses->items[result->assigned[i]], .count = 1},
                  outcome->worker);
  FOR_EACH_USE (use, uses)
    if (inspection->promoted[use - uses->items])
      use_demote(use);
}

static void take_effect(struct resumable *resumable, const Hd__Inspect *request,
                        const Hd__Inspected *inspected) {
  struct job *job = resumable->run.command->launch.job;
  if (request->body_case == HD__INSPECT__BODY_ADD_BREAKPOINT)
    resumable->breakpoints++;
  if (request->body_case == HD__INSPECT__BODY_DELETE_BREAKPOINT && inspected &&
      inspected->body_case == HD__INSPECTED__BODY_COUNT)
    resumable->breakpoints -= MIN(inspected->count, resumable->breakpoints);
  if (request->body_case == HD__INSPECT__BODY_MOVE) {
    job->stop = NULL;
    job_hold(job, false);
    resumable->moved_at_ns = job_running_ns(job);
  }
}

static void answered(void *context, const struct outcome *outcome) {
  struct resumable *resumable = context;
  struct inspection *inspection = resumable->inspections;
  struct problem problem = {0};
  Hd__Inspected *inspected = outcome->answer ? outcome->answer->inspected : NULL;
  resumable->inspecting = false;
  /* The driver may have failed between two of an assignment's writes. */
  bool half_assigned = inspection->promoted && (outcome->status == HD__STATUS__DEVICE_FAILED ||
                                                outcome->status == HD__STATUS__NO_MEMORY);
  if (half_assigned && !resumable->run.command->abort.status)
    launch_explain(resumable->run.command, outcome);
  if (inspection->promoted && !half_assigned)
    return_buffers(inspection, &resumable->run.command->uses, outcome);
  if (outcome->kind == OPERATION_DONE)
    take_effect(resumable, inspection->request, inspected);
  else
    problem_set(&problem, outcome->status, "%s", outcome->message);
  answer(resumable, inspected, &problem);
}

static void send_inspection(struct resumable *resumable, struct worker *worker) {
  const struct uses *uses = &resumable->run.command->uses;
  Hd__Ask message = HD__ASK__INIT;
  message.inspect = resumable->inspections->request;
  if (message.inspect->body_case == HD__INSPECT__BODY_ASSIGN) {
    message.n_assignable = uses->count;
    message.assignable = claim_buffers(resumable->inspections, uses);
  }
  worker_send(worker, &(Hd__Order)ORDER(ASK, ask, &message), answered, resumable);
  resumable->inspecting = true;
}

/* The Advance under way may end the job, so they wait for it. */
void inspect_queue_advance(struct resumable *resumable, struct worker *worker) {
  while (resumable->inspections && !resumable->inspecting) {
    const Hd__Inspect *request = resumable->inspections->request;
    struct problem problem = {0};
    inspect_check(resumable->run.command->launch.job, request, &problem);
    if (request->body_case == HD__INSPECT__BODY_ADD_BREAKPOINT &&
        resumable->breakpoints >= MAX_BREAKPOINTS)
      problem_set(&problem, HD__STATUS__LIMIT, "a job can have %d breakpoints; delete some first",
                  MAX_BREAKPOINTS);
    if (problem.status) {
      answer(resumable, NULL, &problem);
    } else if (request->body_case == HD__INSPECT__BODY_PAUSE) {
      resumable_pause(resumable);
      answer(resumable, NULL, &problem);
    } else if (resumable->busy) {
      return;
    } else {
      send_inspection(resumable, worker);
    }
  }
}
