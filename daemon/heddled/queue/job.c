#include "daemon/heddled/queue/job.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/loop/counters.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/queue/job_ids.h"
#include "daemon/heddled/queue/waiters.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

enum { RECENT_JOBS = 256, MAX_NOTE_BYTES = 16 << 10 };

const char waiting_for_buffer[] = "a buffer that is in use";

struct result {
  char *argument;
  struct buffer *buffer;
  bool only_copy; /* the kernel may write it, and it is neither kept nor collected */
};

/* Ids are consecutive, so each is its own hash. Successive launches then touch neighbouring
 * buckets, which spares every launch a cache miss. */
static struct job *jobs_by_id;

struct job *job_create(struct user *user, const char *kernel, const char *path,
                       const struct grid *grid) {
  size_t kernel_size = strlen(kernel) + 1;
  size_t path_size = strlen(path) + 1;
  struct job *job = xalloc(1, sizeof *job + kernel_size + path_size);
  job->id = job_ids_next();
  job->user = user;
  job->grid = *grid;
  job->queued_at = loop_now;
  memcpy(job->kernel, kernel, kernel_size);
  job->path = memcpy(job->kernel + kernel_size, path, path_size);
  DL_APPEND(user->jobs, job);
  HASH_ADD_BYHASHVALUE(hh, jobs_by_id, id, sizeof job->id, (unsigned)job->id, job);
  user->jobs_queued++;
  return job;
}

void job_detach(struct job *job, const struct uses *uses) {
  job->detached = true;
  job->user->detached_jobs++;
  job->results = xalloc(uses->count, sizeof *job->results);
  char *const *labels = job->command->launch.labels;
  FOR_EACH_USE (use, uses) {
    bool kept = labels && labels[use - uses->items];
    use->buffer->allocation->outlives = true;
    job->results[job->result_count++] =
        (struct result){xstrdup(use->name), buffer_retain(use->buffer), use->writes && !kept};
  }
}

void job_tether(struct job *job, struct session *session) {
  if (job->tether)
    DL_DELETE2(job->tether->tethered_jobs, job, tether_prev, tether_next);
  job->tether = session;
  if (session)
    DL_APPEND2(session->tethered_jobs, job, tether_prev, tether_next);
}

void job_cancel(struct job *job, const char *message) {
  job->unwanted = true;
  if (job->command)
    command_abort(job->command, HD__STATUS__CANCELLED, message);
  else
    job_drop_results(job);
}

void jobs_abandon(struct session *session) {
  for (struct job *job; (job = session->tethered_jobs);) {
    job_tether(job, NULL);
    if (job->command)
      job->command->order.needed = false;
    job_cancel(job, "its client has gone");
  }
}

void job_start(struct job *job) {
  job->waiting_for = NULL;
  job_hold(job, false);
  if (job->started_at)
    return;
  job->started_at = loop_now;
  job->user->jobs_queued--;
  job->user->jobs_running++;
}

void job_hold(struct job *job, bool held) {
  if (job->held_since)
    job->held_ns += loop_now - job->held_since;
  job->held_since = held && job->started_at ? loop_now : 0;
}

uint64_t job_running_ns(const struct job *job) {
  uint64_t end = job->held_since ? job->held_since : job->ended_at ? job->ended_at : loop_now;
  uint64_t elapsed_ns = job->started_at ? end - job->started_at : 0;
  return elapsed_ns - MIN(job->held_ns, elapsed_ns);
}

bool job_stays_stopped(const struct job *job) {
  return job->stop && !job->pending_moves && !job->command->abort.status;
}

uint64_t job_groups_done(const struct job *job) {
  uint64_t groups = 0;
  for (size_t i = 0; i < job->share_count; i++)
    groups += job->shares[i].groups;
  return groups;
}

Hd__Share *job_share(struct job *job, uint32_t device) {
  size_t index = 0;
  while (index < job->share_count && job->shares[index].device < device)
    index++;
  if (index == job->share_count || job->shares[index].device != device) {
    job->shares = xresize(job->shares, job->share_count + 1, sizeof *job->shares);
    memmove(job->shares + index + 1, job->shares + index,
            (job->share_count++ - index) * sizeof *job->shares);
    hd__share__init(&job->shares[index]);
    job->shares[index].device = device;
  }
  return &job->shares[index];
}

void job_note(struct job *job, const char *note) {
  if (job->note && (strlen(job->note) > MAX_NOTE_BYTES || strstr(job->note, note)))
    return;
  text_join(&job->note, "; ", note);
}

static Hd__Job__State state_of(const struct job *job) {
  if (job->stop)
    return HD__JOB__STATE__STOPPED;
  if (!job->ended_at)
    return job->started_at ? HD__JOB__STATE__RUNNING : HD__JOB__STATE__QUEUED;
  if (job->problem.status == HD__STATUS__CANCELLED)
    return HD__JOB__STATE__CANCELLED;
  return job->problem.status ? HD__JOB__STATE__FAILED : HD__JOB__STATE__DONE;
}

static char *or_empty(const char *text) {
  return (char *)(text ? text : protobuf_c_empty_string);
}

static uint64_t results_expire_at(const struct job *job) {
  uint64_t life = user_limits(job->user)->result_ns;
  uint64_t expiry = job->ended_at + life;
  return job->collected_at ? MIN(expiry, job->collected_at + COLLECTED_LIFE) : expiry;
}

/* A resumable job may hold a buffer for any time, so one that is in the way is named. */
static const char *explain_wait(const struct job *job, struct arena *arena) {
  if (job->waiting_for != waiting_for_buffer)
    return job->waiting_for;
  const struct job *holder;
  DL_FOREACH2 (job->user->resumable_jobs, holder, resumable_next) {
    const struct use *use = uses_conflict(&holder->command->uses, &job->command->uses);
    if (use)
      return must(arena_format(arena, "a buffer that %sjob %" PRIu64 " %s as '%s'",
                               holder->stop ? "stopped " : "", holder->id,
                               use->writes ? "writes" : "reads", use->name));
  }
  return waiting_for_buffer;
}

Hd__Job *job_describe(struct job *job, struct arena *arena) {
  uint64_t end = job->ended_at ? job->ended_at : loop_now;
  Hd__Job *message = must(arena_alloc(arena, sizeof *message));
  hd__job__init(message);
  message->id = job->id;
  message->state = state_of(job);
  message->status = job->ended_at ? job->problem.status : HD__STATUS__PENDING;
  message->message = or_empty(job->problem.message);
  message->kernel = job->kernel;
  message->path = (char *)job->path;
  message->unsplit_reason = or_empty(job->unsplit_reason);
  message->native_reason = or_empty(job->native_reason);
  message->note = or_empty(job->note);
  message->waiting_for = or_empty(explain_wait(job, arena));
  message->n_global = message->n_local = message->n_offset = job->grid.dimensions;
  message->global = job->grid.global;
  message->local = job->grid.local;
  message->offset = job->grid.offset;
  message->queued_ns = (job->started_at ? job->started_at : end) - job->queued_at;
  message->running_ns = job_running_ns(job);
  message->remaining_ns = !job->ended_at && job->expected_end > end ? job->expected_end - end : 0;
  message->priority = job->priority;
  message->cache_hit = job->cache_hit;
  message->tuned = job->tuned;
  message->tag = job->tag;
  if (job->ended_at && job->results)
    message->results_ns = MAX(results_expire_at(job), loop_now + 1) - loop_now;
  message->memory_bytes = job->command || job->results ? job->memory_bytes : 0;
  if (job->command)
    message->memory_bytes += job->state_bytes;
  message->detached = job->detached;
  message->resumable = job->resumable;
  message->stop = job->stop;
  message->check = job->check;
  message->groups_done = job_groups_done(job);
  message->shares = must(arena_array(arena, job->share_count, sizeof(Hd__Share *)));
  for (size_t i = 0; i < job->share_count; i++)
    message->shares[message->n_shares++] = &job->shares[i];
  return message;
}

void job_send_completion(struct job *job, struct session *session, uint64_t id,
                         Hd__Completion *completion, const struct problem *problem) {
  static struct arena arena;
  if (job) {
    const Hd__Job *described = job_describe(job, &arena);
    completion->job.data = must(arena_alloc(&arena, hd__job__get_packed_size(described)));
    completion->job.len = hd__job__pack(described, completion->job.data);
  }
  Hd__Reply reply = REPLY(id, COMPLETION, completion, completion);
  reply.status = problem->status;
  reply.message = or_empty(problem->message);
  session_send(session, &reply);
  session_expect_fetch(session);
  arena_reset(&arena);
}

static void add_to_recent(struct job *job) {
  DL_APPEND2(job->user->recent_jobs, job, ended_prev, ended_next);
  job->user->recent_job_count++;
}

void job_collect(struct job *job, char *const *arguments, size_t count, struct problem *problem) {
  if (state_of(job) != HD__JOB__STATE__DONE) {
    problem_set(problem, HD__STATUS__INVALID, "job %" PRIu64 " is not done", job->id);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    const struct buffer *stored = job_result(job, arguments[i], problem);
    if (!stored)
      return;
    for (size_t j = 0; j < job->result_count; j++)
      job->results[j].only_copy &= job->results[j].buffer != stored;
  }
  for (size_t i = 0; i < job->result_count; i++)
    if (job->results[i].only_copy)
      return;
  job->collected_at = loop_now;
  if (job->results)
    user_expects_expiry(job->user, results_expire_at(job));
}

static enum job_outcome outcome_of(const struct job *job) {
  if (job->problem.status == HD__STATUS__CANCELLED)
    return JOB_CANCELLED;
  return job->problem.status ? JOB_FAILED : JOB_DONE;
}

static void count_ended(const struct job *job) {
  job->user->jobs_ended++;
  job->user->job_outcomes[outcome_of(job)]++;
  if (!job->started_at)
    return;
  uint64_t running_ns = job_running_ns(job);
  job->user->running_ns += running_ns;
  histogram_add(&counters.queue_wait, job->started_at - job->queued_at);
  histogram_add(&counters.run_time, running_ns);
}

void job_end(struct job *job, const struct problem *problem) {
  struct user *user = job->user;
  if (problem->status)
    problem_copy(&job->problem, problem);
  *(job->started_at ? &user->jobs_running : &user->jobs_queued) -= 1;
  job->command = NULL;
  job->listener = NULL;
  job->waiting_for = NULL;
  job->ended_at = loop_now;
  job->stop = NULL;
  problem_clear(&job->failed_pause);
  count_ended(job);
  if (job->results) {
    DL_APPEND2(user->jobs_with_results, job, ended_prev, ended_next);
    user_expects_expiry(user, results_expire_at(job));
  } else {
    add_to_recent(job);
  }
  if (job->unwanted || job->problem.status == HD__STATUS__CANCELLED)
    job_drop_results(job);
  job_tell_waiters(job);
}

void job_drop_results(struct job *job) {
  if (!job->results)
    return;
  for (size_t i = 0; i < job->result_count; i++) {
    free(job->results[i].argument);
    buffer_drop(job->results[i].buffer);
  }
  free(job->results);
  job->results = NULL;
  job->result_count = 0;
  bytes_free(&job->output);
  job->output_given = 0;
  job->output_incomplete = false;
  job_tether(job, NULL);
  job->user->detached_jobs--;
  DL_DELETE2(job->user->jobs_with_results, job, ended_prev, ended_next);
  add_to_recent(job);
}

void results_expire(struct user *user) {
  struct job *job;
  struct job *next;
  DL_FOREACH_SAFE2 (user->jobs_with_results, job, next, ended_next) {
    if (results_expire_at(job) <= loop_now)
      job_drop_results(job);
    else
      user_expects_expiry(user, results_expire_at(job));
  }
}

void jobs_forget_old(struct user *user) {
  struct job *job;
  struct job *next;
  DL_FOREACH_SAFE2 (user->recent_jobs, job, next, ended_next) {
    if (user->recent_job_count <= RECENT_JOBS)
      break;
    user->recent_job_count--;
    DL_DELETE2(user->recent_jobs, job, ended_prev, ended_next);
    DL_DELETE(user->jobs, job);
    HASH_DEL(jobs_by_id, job); // NOLINT(clang-analyzer-core.NullDereference): it is in the table
    problem_clear(&job->problem);
    free(job->native_reason);
    free(job->note);
    free(job->shares);
    arena_free(&job->check_arena);
    free(job);
  }
}

static struct job *job_with_id(uint64_t id) {
  struct job *job;
  HASH_FIND_BYHASHVALUE(hh, jobs_by_id, &id, sizeof id, (unsigned)id, job);
  return job;
}

static struct job *not_found(const char *subject, uint64_t id, struct problem *problem) {
  problem_set(problem, HD__STATUS__NOT_FOUND, "%s no job %" PRIu64 "%s", subject, id,
              job_ids_is_earlier(id)
                  ? " in this daemon, whose jobs all have higher ids\n"
                    "jobs and their results end with their daemon; --connect reaches another one"
                  : ", or it ended long ago");
  return NULL;
}

struct job *job_find(struct user *user, uint64_t id, struct problem *problem) {
  struct job *job = job_with_id(id);
  return job && job->user == user ? job : not_found("you have", id, problem);
}

struct job *job_find_among_all(uint64_t id, struct problem *problem) {
  struct job *job = job_with_id(id);
  return job ? job : not_found("there is", id, problem);
}

struct buffer *job_result(struct job *job, const char *argument, struct problem *problem) {
  for (size_t i = 0; i < job->result_count; i++)
    if (strcmp(job->results[i].argument, argument) == 0)
      return job->results[i].buffer;
  if (!job->results) {
    problem_set(problem, HD__STATUS__NOT_FOUND, "job %" PRIu64 " has no buffers: %s", job->id,
                job->detached ? "they have been given up" : "only a detached job keeps them");
    return NULL;
  }
  AUTO_FREE char *names = NULL;
  for (size_t i = 0; i < job->result_count; i++)
    text_join(&names, ", ", job->results[i].argument);
  problem_set(problem, HD__STATUS__NOT_FOUND, "job %" PRIu64 " has no buffer '%.100s'; it has: %s",
              job->id, argument, names ? names : "none");
  return NULL;
}
