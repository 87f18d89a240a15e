#include "daemon/heddled/server/inspect_requests.h"

#include "daemon/heddled/run/debug/inspect_queue.h"
#include "daemon/heddled/run/scheduler/attach.h"
#include "daemon/heddled/server/job_facts.h"

#include <inttypes.h>

static const Hd__Selection *selection_of(const Hd__Inspect *request) {
  switch (request->body_case) {
  case HD__INSPECT__BODY_THREADS:
    return request->threads->selection;
  case HD__INSPECT__BODY_MARK:
    return request->mark->selection;
  case HD__INSPECT__BODY_MOVE:
    return request->move->selection;
  case HD__INSPECT__BODY_ASSIGN:
    return request->assign->selection;
  default:
    return NULL;
  }
}

static enum readiness check_form(const Hd__Inspect *request, struct problem *problem) {
  const Hd__Selection *selection = selection_of(request);
  Hd__Selection ids = HD__SELECTION__INIT;
  if (selection) {
    ids.n_ids = selection->n_ids;
    ids.ids = selection->ids;
  }
  if (request->body_case == HD__INSPECT__BODY__NOT_SET)
    return problem_set(problem, HD__STATUS__UNSUPPORTED,
                       "heddled " HEDDLE_VERSION " does not know this kind of inspection");
  if (ids.n_ids % 2)
    return problem_set(problem, HD__STATUS__INVALID, "a selection's ids must come in pairs");
  if (ids.n_ids / 2 > MAX_THREAD_RANGES)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a selection can have %d ranges of ids; use a filter instead",
                       MAX_THREAD_RANGES);
  if (hd__inspect__get_packed_size(request) - hd__selection__get_packed_size(&ids) >
      MAX_INSPECT_TEXT)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "the expressions of one request can have %d KiB in all",
                       MAX_INSPECT_TEXT >> 10);
  return READY;
}

static enum readiness pass_on(struct session *session, uint64_t id, const struct job *job,
                              const Hd__Inspect *request, struct problem *problem) {
  if (!job->resumable)
    return problem_set(problem, HD__STATUS__INVALID,
                       "job %" PRIu64 " is not resumable\nswitch it with 'heddle pause %" PRIu64
                       "'",
                       job->id, job->id);
  if (session->pending_inspections >= MAX_PENDING_INSPECTIONS)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a connection can have %d inspection requests under way",
                       MAX_PENDING_INSPECTIONS);
  session->inspected_job = job->id;
  inspect_queue_add(command_resumable(job->command), session, id, request);
  return NOT_YET;
}

/* The answer waits only for a move that was asked first, or to say if a running job's switch works.
 */
static enum readiness pause_job(struct session *session, uint64_t id, struct job *job,
                                const Hd__Inspect *request, struct problem *problem) {
  if (!job->resumable)
    AWAIT(attach_start(job->command, problem));
  struct resumable *resumable = command_resumable(job->command);
  if (job->pending_moves || (job->started_at && !resumable_is_accepted(resumable)))
    return pass_on(session, id, job, request, problem);
  resumable_pause(resumable);
  return READY;
}

/* Returns NOT_YET if the job's resumable part will answer. */
static enum readiness serve(struct session *session, uint64_t id, const Hd__Inspect *request,
                            struct arena *arena, Hd__Inspected *answer, struct problem *problem) {
  AWAIT(check_form(request, problem));
  struct job *job = job_find(session->user, request->job, problem);
  if (!job)
    return FAILED;
  AWAIT(inspect_check(job, request, problem));
  const struct command *command = job->command;
  const struct resumable *resumable = command_resumable(command);
  switch (request->body_case) {
  case HD__INSPECT__BODY_KERNEL:
    facts_of_kernel(command, arena, answer);
    return READY;
  case HD__INSPECT__BODY_SOURCE:
    return facts_of_source(command, request->source->file, arena, answer, problem);
  case HD__INSPECT__BODY_PAUSE:
    return pause_job(session, id, job, request, problem);
  case HD__INSPECT__BODY_GROUPS:
    if (resumable && resumable_is_accepted(resumable))
      return pass_on(session, id, job, request, problem);
    facts_of_groups(command, request->groups, arena, answer);
    return READY;
  default:
    return pass_on(session, id, job, request, problem);
  }
}

void inspect_request(struct session *session, uint64_t id, const Hd__Inspect *request) {
  struct arena arena = {0};
  struct problem problem = {0};
  Hd__Inspected answer = HD__INSPECTED__INIT;
  enum readiness readiness = serve(session, id, request, &arena, &answer, &problem);
  if (readiness == READY)
    session_send(session, &(Hd__Reply)REPLY(id, INSPECTED, inspected, &answer));
  else if (readiness == FAILED)
    session_answer(session, id, &problem);
  arena_free(&arena);
}
