#include "daemon/heddled/run/scheduler/fallback.h"

#include "daemon/heddled/policy/rates.h"
#include "daemon/heddled/run/execution.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <sys/param.h>
#include <utlist.h>

/* A verdict that is forgotten costs only another try. */
enum { MAX_VERDICTS = 4096, MAX_LINE = 500 };

struct fallback {
  struct run run;
  struct run *native;
  struct run *resumable;
};

/* What has come of building a kernel's resumable form for one owner and group size. */
struct verdict {
  uint64_t key;
  char *reason; /* why it runs natively, or NULL if the build worked */
  UT_hash_handle hh;
};

static struct verdict *verdicts; /* by key, oldest first */

static uint64_t key_of(const struct command *command) {
  const struct launch *launch = &command->launch;
  const uint64_t numbers[] = {command->owner->serial, launch->plan.build->id,
                              grid_group_size(&launch->grid)};
  const char *name = launch->kernel->name;
  return rates_hash(rates_hash(1, numbers, sizeof numbers), name, strlen(name));
}

static struct verdict *find_verdict(const struct command *command) {
  uint64_t key = key_of(command);
  struct verdict *verdict;
  HASH_FIND(hh, verdicts, &key, sizeof key, verdict);
  return verdict;
}

static void record_verdict(const struct command *command, const char *reason) {
  struct verdict *verdict = find_verdict(command);
  if (!verdict && HASH_COUNT(verdicts) == MAX_VERDICTS)
    verdict = verdicts;
  if (verdict) {
    HASH_DEL(verdicts, verdict);
    free(verdict->reason);
    free(verdict);
  }
  verdict = xalloc(1, sizeof *verdict);
  verdict->key = key_of(command);
  verdict->reason = reason ? xstrdup(reason) : NULL;
  HASH_ADD(hh, verdicts, key, sizeof verdict->key, verdict);
}

/* The others are the user's mistakes, or would fail a native run too. */
static bool is_obstacle(const struct problem *problem) {
  switch (problem->status) {
  case HD__STATUS__BUILD_FAILED:
  case HD__STATUS__DEVICE_FAILED:
  case HD__STATUS__LIMIT:
  case HD__STATUS__NO_MEMORY:
  case HD__STATUS__UNSUPPORTED:
    return true;
  default:
    return false;
  }
}

static int line_length(const char *text) {
  return (int)MIN(strcspn(text, "\n"), MAX_LINE);
}

/* Makes one line of a message. If that introduces a log, the log's first error follows it. */
static char *summarise(const char *message, const char *kernel) {
  AUTO_FREE char *subject = xformat("kernel %s ", kernel);
  const char *predicate = text_after(message, subject);
  const char *head = predicate ? predicate : message;
  const char *log = strchr(head, '\n');
  const char *detail = "";
  if (log && log > head && log[-1] == ':') {
    const char *error = strstr(++log, "error");
    for (detail = error ? error : log; detail[-1] != '\n';)
      detail--;
  }
  return xformat("%s%.*s%s%.*s", predicate ? "it " : "", line_length(head), head,
                 *detail ? " " : "", line_length(detail), detail);
}

/* Takes `reason`. */
static enum readiness go_native(struct fallback *fallback, char *reason) {
  struct command *command = fallback->run.command;
  struct job *job = command->launch.job;
  struct problem problem = {0};
  problem_set(&problem, HD__STATUS__INVALID, "kernel %s runs natively, since %s", job->kernel,
              reason);
  resumable_withdraw(resumable_of(fallback->resumable), &problem);
  problem_clear(&problem);
  job->native_reason = reason;
  FOR_EACH_USE (use, &command->uses)
    use->tracks_unset = false;
  /* Planning for more devices may find that it writes more. */
  uses_unlock(&command->uses, command->serial);
  command->run = fallback->native;
  free(fallback);
  loop_again();
  return NOT_YET;
}

static enum readiness go_resumable(struct fallback *fallback) {
  struct run *resumable = fallback->run.command->run = fallback->resumable;
  free(fallback);
  return resumable->runner->advance(resumable);
}

/* A driver may crash in a text that is new to it, or be killed there. The results of earlier
 * launches must not go with it. */
static void save_results(const struct command *command) {
  struct worker *worker = command_slot(command)->worker;
  if (!worker || worker_is_ending(worker))
    return;
  struct replica *replica;
  DL_FOREACH2 (worker->replicas, replica, worker_next)
    replica_write_back(replica);
}

static enum readiness try_to_begin(struct fallback *fallback) {
  struct command *command = fallback->run.command;
  struct resumable *resumable = resumable_of(fallback->resumable);
  const struct verdict *verdict = find_verdict(command);
  bool is_sent = fallback->resumable->runner->has_begun(fallback->resumable);
  if (!is_sent && verdict && verdict->reason)
    return go_native(fallback, xstrdup(verdict->reason));
  if (!is_sent && !verdict)
    save_results(command);

  AUTO(problem_clear) struct problem problem = {0};
  if (resumable_begin(resumable, NULL, &problem) == NOT_YET)
    return NOT_YET;
  /* A program that the driver has rejected has no native form to turn to. */
  if (!is_obstacle(&problem) || command->launch.plan.build->driver_rejection)
    return go_resumable(fallback);
  char *reason = summarise(problem.message, command->launch.kernel->name);
  if (resumable_lowering_failed(resumable) || problem.status == HD__STATUS__BUILD_FAILED ||
      problem.status == HD__STATUS__DEVICE_FAILED)
    record_verdict(command, reason);
  return go_native(fallback, reason);
}

static enum readiness advance(struct run *run) {
  struct fallback *fallback = CONTAINER_OF(run, struct fallback, run);
  const struct command *command = run->command;
  if (resumable_is_accepted(resumable_of(fallback->resumable)))
    record_verdict(command, NULL);
  else if (!command->abort.status && !command->problem.status)
    return try_to_begin(fallback);
  return go_resumable(fallback);
}

static enum readiness prepare(struct run *run) {
  struct run *resumable = fallback_unwrap(run);
  return resumable->runner->prepare(resumable);
}

static bool has_begun(const struct run *run) {
  const struct run *resumable = CONTAINER_OF(run, struct fallback, run)->resumable;
  return resumable->runner->has_begun(resumable);
}

/* The native run has not begun, and lives in its command. */
static void release(struct run *run) {
  run_release(fallback_unwrap(run));
  free(CONTAINER_OF(run, struct fallback, run));
}

static const struct runner fallback_runner = {
    .handles_timeout = true,
    .prepare = prepare,
    .advance = advance,
    .has_begun = has_begun,
    .release = release,
};

struct run *fallback_create(struct command *command, const Hd__Resume *resume,
                            struct problem *problem) {
  struct run *resumable = resumable_create(command, resume, problem);
  if (!resumable && is_obstacle(problem)) {
    command->launch.job->native_reason = summarise(problem->message, command->launch.kernel->name);
    problem_clear(problem);
  }
  if (!resumable)
    return NULL;
  struct fallback *fallback = xalloc(1, sizeof *fallback);
  *fallback = (struct fallback){{&fallback_runner, command}, command->run, resumable};
  return &fallback->run;
}

struct run *fallback_unwrap(struct run *run) {
  return run->runner == &fallback_runner ? CONTAINER_OF(run, struct fallback, run)->resumable : run;
}
