#include "daemon/scheduler/watchers.h"

#include "daemon/base/alloc.h"
#include "daemon/server/session.h"

#include <stdlib.h>
#include <sys/param.h>
#include <utlist.h>

struct watcher {
  struct session *session;
  uint64_t id;
  bool until_stop;
  struct watcher *next;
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

/* Sends the stored output from `start` on. */
static void give_output(struct job *job, const struct watcher *watcher, size_t start) {
  size_t end = bytes_length(&job->output);
  if (start == end || watcher->session->closed)
    return;
  send_output(job, watcher->session, bytes_front(&job->output) + start, end - start);
  if (watcher->until_stop)
    job->output_given = end;
}

void job_print(struct job *job, const uint8_t *text, size_t length) {
  if (job->listener) {
    send_output(job, job->listener, text, length);
    return;
  }
  size_t stored = bytes_length(&job->output);
  if (length > MAX_STORED_OUTPUT - stored)
    job_note(job, "its output was cut off at the 4 MiB that a detached job may print");
  must_succeed(bytes_append(&job->output, text, MIN(length, MAX_STORED_OUTPUT - stored)));
  const struct watcher *watcher;
  LL_FOREACH (job->watchers, watcher)
    give_output(job, watcher, stored);
}

bool job_output_congested(const struct job *job) {
  return job->listener && session_congested(job->listener);
}

static void tell(struct job *job, const struct watcher *watcher) {
  Hd__Completion completion = HD__COMPLETION__INIT;
  completion.queued_ns = job->queued_at;
  completion.ended_ns = job->ended_at ? job->ended_at : loop_now;
  completion.started_ns = job->started_at ? job->started_at : completion.ended_ns;
  job_send_completion(job, watcher->session, watcher->id, &completion,
                      job->ended_at ? &job->problem : &job->failed_pause);
  if (job->ended_at)
    job_note_collected(job);
}

void job_tell_watchers(struct job *job) {
  bool stop_is_known = (job->stop && !job->moves_asked) || job->failed_pause.status;
  bool told = false;
  for (struct watcher **link = &job->watchers, *watcher; (watcher = *link);) {
    bool listening = !watcher->session->closed;
    if (listening && !job->ended_at && !(watcher->until_stop && stop_is_known)) {
      link = &watcher->next;
      continue;
    }
    if (listening)
      tell(job, watcher);
    told |= listening;
    *link = watcher->next;
    session_drop(watcher->session);
    free(watcher);
  }
  if (told)
    problem_clear(&job->failed_pause);
}

void job_watch(struct job *job, struct session *session, uint64_t id, bool until_stop) {
  struct watcher *watcher = xalloc(1, sizeof *watcher);
  *watcher = (struct watcher){session_retain(session), id, until_stop, job->watchers};
  job->watchers = watcher;
  give_output(job, watcher, until_stop && job->resumable ? job->output_given : 0);
  job_tell_watchers(job);
}
