#include "daemon/scheduler/survey.h"

#include "daemon/base/alloc.h"
#include "daemon/scheduler/worker.h"

struct survey {
  struct helper helper;
  struct problem *problem;
  bool answered;
  bool ended;
};

static bool received(struct helper *helper, void *any) {
  struct survey *survey = CONTAINER_OF(helper, struct survey, helper);
  const Hd__FromWorker *message = any;
  if (message->body_case != HD__FROM_WORKER__BODY_READY || survey->answered)
    return false;
  survey->answered = true;
  if (*message->ready->failure)
    problem_set(survey->problem, HD__STATUS__SYSTEM, "%s", message->ready->failure);
  else
    devices_create(message->ready->devices, message->ready->n_devices, survey->problem);
  return true;
}

static void exited(struct helper *helper, int wait_status) {
  struct survey *survey = CONTAINER_OF(helper, struct survey, helper);
  AUTO_FREE char *how = helper_describe_exit(helper, wait_status);
  survey->ended = true;
  if (!survey->answered)
    problem_set(survey->problem, HD__STATUS__SYSTEM, "the worker that looks for devices %s", how);
}

void survey_run(const char *scratch, struct problem *problem) {
  static const struct helper_class class = {WORKER_PROGRAM, &hd__from_worker__descriptor, received,
                                            NULL, exited};
  static struct survey survey;
  survey.problem = problem;
  if (!helper_start(&survey.helper, &class, (const char *[]){NULL, NULL})) {
    problem_set(problem, HD__STATUS__SYSTEM, "cannot start " WORKER_PROGRAM ": %m");
    return;
  }
  Hd__Start start = worker_start_message(scratch);
  start.survey = true;
  Hd__Order order = ORDER(START, start, &start);
  helper_send(&survey.helper, &order.base, -1);

  /* A GPU's driver takes a while to let go, which nobody needs to wait for. */
  uint64_t deadline = loop_now + WORKER_START_LIMIT;
  while (!survey.answered && !survey.ended) {
    if (loop_due(deadline))
      helper_kill(&survey.helper);
    helpers_flush();
    loop_turn();
  }
}
