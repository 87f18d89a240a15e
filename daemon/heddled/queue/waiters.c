#include "daemon/heddled/queue/waiters.h"

#include "daemon/heddled/clients/session.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

struct waiter {
  struct job *job;
  struct session *session;
  uint64_t id;
  bool until_stop;
  struct waiter *prev, *next;                 /* among the job's */
  struct waiter *session_prev, *session_next; /* among the connection's */
};

static void send_output(const struct job *job, struct session *session, const uint8_t *text,
                        size_t length) {
  Hd__Output output = HD__OUTPUT__INIT;
  output.job = job->id;
  output.text = (ProtobufCBinaryData){length, (uint8_t *)text};
  Hd__Reply reply = REPLY(0, OUTPUT, output, &output);
  if (length)
    session_send(session, &reply);
}

static void note_lost_output(struct job *job) {
  job_note(job, "its output was cut off at the 4 MiB that the daemon stores of a detached job");
}

/* Returns false if some of the text did not fit. */
static bool store_output(struct job *job, const uint8_t *text, size_t length) {
  size_t room = MAX_STORED_OUTPUT - bytes_length(&job->output);
  job->output_incomplete |= length > room;
  /* Text that nobody has seen takes the place of text that was shown at an earlier stop. */
  if (length > room && !job->waiters) {
    bytes_consume(&job->output, job->output_given);
    room += job->output_given;
    job->output_given = 0;
  }
  must_succeed(bytes_append(&job->output, text, MIN(length, room)));
  return length <= room;
}

static void write_output(struct output_sink *sink, const uint8_t *text, size_t length) {
  struct job *job = CONTAINER_OF(sink, struct job, sink);
  if (job->listener) {
    send_output(job, job->listener, text, length);
    return;
  }
  if (!store_output(job, text, length) && !job->waiters)
    note_lost_output(job);
  const struct waiter *waiter;
  DL_FOREACH (job->waiters, waiter) {
    send_output(job, waiter->session, text, length);
    if (waiter->until_stop)
      job->output_given = bytes_length(&job->output);
  }
}

static bool output_congested(const struct output_sink *sink) {
  const struct job *job = CONTAINER_OF(sink, struct job, sink);
  if (!job->output_incomplete)
    return job->listener && session_congested(job->listener);
  const struct waiter *waiter;
  DL_FOREACH (job->waiters, waiter)
    if (session_congested(waiter->session))
      return true;
  return false;
}

struct output_sink *job_output_sink(struct job *job) {
  job->sink = (struct output_sink){write_output, output_congested};
  return &job->sink;
}

static void give_stored_output(struct job *job, const struct waiter *waiter) {
  bool only_new = waiter->until_stop && job->resumable;
  size_t start = only_new ? job->output_given : 0;
  size_t end = bytes_length(&job->output);
  if (!only_new && job->output_incomplete)
    note_lost_output(job);
  if (start < end)
    send_output(job, waiter->session, bytes_front(&job->output) + start, end - start);
  if (waiter->until_stop)
    job->output_given = end;
}

static void forget(struct waiter *waiter) {
  DL_DELETE(waiter->job->waiters, waiter);
  DL_DELETE2(waiter->session->waiters, waiter, session_prev, session_next);
  free(waiter);
}

static bool is_satisfied(const struct job *job, const struct waiter *waiter) {
  bool stop_is_known = (job->stop && !job->pending_moves) || job->failed_pause.status;
  return job->ended_at || (waiter->until_stop && stop_is_known);
}

static void tell(struct job *job, const struct waiter *waiter) {
  Hd__Completion completion = HD__COMPLETION__INIT;
  completion.queued_ns = job->queued_at;
  completion.ended_ns = job->ended_at ? job->ended_at : loop_now;
  completion.started_ns = job->started_at ? job->started_at : completion.ended_ns;
  job_send_completion(job, waiter->session, waiter->id, &completion,
                      job->ended_at ? &job->problem : &job->failed_pause);
}

void job_tell_waiters(struct job *job) {
  bool told = false;
  struct waiter *waiter;
  struct waiter *next;
  DL_FOREACH_SAFE (job->waiters, waiter, next) {
    if (!is_satisfied(job, waiter))
      continue;
    tell(job, waiter);
    forget(waiter);
    told = true;
  }
  if (told)
    problem_clear(&job->failed_pause);
}

void job_add_waiter(struct job *job, struct session *session, uint64_t id, bool until_stop) {
  struct waiter *waiter = xalloc(1, sizeof *waiter);
  *waiter = (struct waiter){.job = job, .session = session, .id = id, .until_stop = until_stop};
  DL_APPEND(job->waiters, waiter);
  DL_APPEND2(session->waiters, waiter, session_prev, session_next);
  give_stored_output(job, waiter);
  if (is_satisfied(job, waiter))
    job_tell_waiters(job);
}

void job_visit_waiters(const struct job *job,
                       void (*visit)(struct session *session, const void *context),
                       const void *context) {
  const struct waiter *waiter;
  DL_FOREACH (job->waiters, waiter)
    visit(waiter->session, context);
}

bool job_has_waiter(const struct job *job, const struct session *session) {
  const struct waiter *waiter;
  DL_SEARCH_SCALAR(job->waiters, waiter, session, session);
  return waiter;
}

void waiters_abandon(struct session *session) {
  struct waiter *waiter;
  struct waiter *next;
  DL_FOREACH_SAFE2 (session->waiters, waiter, next, session_next)
    forget(waiter);
}
