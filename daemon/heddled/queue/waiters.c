#include "daemon/heddled/queue/waiters.h"

#include "daemon/heddled/clients/session.h"
#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

struct watcher {
  struct job *job;
  struct session *session;
  uint64_t id;
  bool until_stop;
  struct watcher *prev, *next;                 /* among the job's */
  struct watcher *session_prev, *session_next; /* among the connection's */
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

/* False if some of the text did not fit. */
static bool store_output(struct job *job, const uint8_t *text, size_t length) {
  size_t room = MAX_STORED_OUTPUT - bytes_length(&job->output);
  job->output_incomplete |= length > room;
  /* Text that nobody has seen takes the place of text that was shown at an earlier stop. */
  if (length > room && !job->watchers) {
    bytes_consume(&job->output, job->output_given);
    room += job->output_given;
    job->output_given = 0;
  }
  must_succeed(bytes_append(&job->output, text, MIN(length, room)));
  return length <= room;
}

void job_print(struct job *job, const uint8_t *text, size_t length) {
  if (job->listener) {
    send_output(job, job->listener, text, length);
    return;
  }
  if (!store_output(job, text, length) && !job->watchers)
    note_lost_output(job);
  const struct watcher *watcher;
  DL_FOREACH (job->watchers, watcher) {
    send_output(job, watcher->session, text, length);
    if (watcher->until_stop)
      job->output_given = bytes_length(&job->output);
  }
}

bool job_output_congested(const struct job *job) {
  if (!job->output_incomplete)
    return job->listener && session_congested(job->listener);
  const struct watcher *watcher;
  DL_FOREACH (job->watchers, watcher)
    if (session_congested(watcher->session))
      return true;
  return false;
}

static void give_stored_output(struct job *job, const struct watcher *watcher) {
  bool only_new = watcher->until_stop && job->resumable;
  size_t start = only_new ? job->output_given : 0;
  size_t end = bytes_length(&job->output);
  if (!only_new && job->output_incomplete)
    note_lost_output(job);
  if (start < end)
    send_output(job, watcher->session, bytes_front(&job->output) + start, end - start);
  if (watcher->until_stop)
    job->output_given = end;
}

static void forget(struct watcher *watcher) {
  DL_DELETE(watcher->job->watchers, watcher);
  DL_DELETE2(watcher->session->watchers, watcher, session_prev, session_next);
  free(watcher);
}

static bool is_satisfied(const struct job *job, const struct watcher *watcher) {
  bool stop_is_known = (job->stop && !job->moves_asked) || job->failed_pause.status;
  return job->ended_at || (watcher->until_stop && stop_is_known);
}

static void tell(struct job *job, const struct watcher *watcher) {
  Hd__Completion completion = HD__COMPLETION__INIT;
  completion.queued_ns = job->queued_at;
  completion.ended_ns = job->ended_at ? job->ended_at : loop_now;
  completion.started_ns = job->started_at ? job->started_at : completion.ended_ns;
  job_send_completion(job, watcher->session, watcher->id, &completion,
                      job->ended_at ? &job->problem : &job->failed_pause);
}

void job_tell_watchers(struct job *job) {
  bool told = false;
  struct watcher *watcher;
  struct watcher *next;
  DL_FOREACH_SAFE (job->watchers, watcher, next) {
    if (!is_satisfied(job, watcher))
      continue;
    tell(job, watcher);
    forget(watcher);
    told = true;
  }
  if (told)
    problem_clear(&job->failed_pause);
}

void job_watch(struct job *job, struct session *session, uint64_t id, bool until_stop) {
  struct watcher *watcher = xalloc(1, sizeof *watcher);
  *watcher = (struct watcher){.job = job, .session = session, .id = id, .until_stop = until_stop};
  DL_APPEND(job->watchers, watcher);
  DL_APPEND2(session->watchers, watcher, session_prev, session_next);
  give_stored_output(job, watcher);
  if (is_satisfied(job, watcher))
    job_tell_watchers(job);
}

void job_visit_watchers(const struct job *job,
                        void (*visit)(struct session *session, const void *context),
                        const void *context) {
  const struct watcher *watcher;
  DL_FOREACH (job->watchers, watcher)
    visit(watcher->session, context);
}

void watchers_abandon(struct session *session) {
  struct watcher *watcher;
  struct watcher *next;
  DL_FOREACH_SAFE2 (session->watchers, watcher, next, session_next)
    forget(watcher);
}
