#include "session.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/progress.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

enum {
  ALL_NOTICES = HEDDLE_NOTICE_GENERAL | HEDDLE_NOTICE_BUILD | HEDDLE_NOTICE_INSTRUMENTED_BUILD
};

static void take_output(void *context, uint64_t job, const char *text, size_t length) {
  (void)job;
  struct session *session = context;
  if (session->muted)
    return;
  if (session->captured) {
    fwrite(text, 1, length, session->captured);
    return;
  }
  if (isatty(STDOUT_FILENO)) {
    progress_make_way(length > 0 && text[length - 1] != '\n');
    text_write_block(stdout, text, length);
  } else {
    fwrite(text, 1, length, stdout);
  }
  fflush(stdout);
}

static void take_notice(void *context, const char *text) {
  (void)context;
  progress_make_way(false);
  note("%s", text);
}

bool session_open(struct session *session, const struct invocation *invocation, unsigned flags) {
  *session = (struct session){0};
  if (flags & SESSION_KERNEL_OUTPUT && invocation->format == OUTPUT_JSON)
    session->captured = must(open_memstream(&session->captured_text, &session->captured_length));
  heddle_connect_options options =
      HEDDLE_OPTIONS(heddle_connect_options, .url = invocation->url,
                     .token_file = invocation->token_file, .ca_file = invocation->ca_file,
                     .on_output = flags & SESSION_KERNEL_OUTPUT ? take_output : NULL,
                     .output_context = session, .on_notice = take_notice,
                     .notices = flags & SESSION_SILENT_BUILDS ? HEDDLE_NOTICE_GENERAL : ALL_NOTICES,
                     .trace = (flags & SESSION_TRACE) != 0);
  return library_ok(heddle_connect(&options, &session->connection));
}

bool session_open_if_running(struct session *session, const struct invocation *invocation) {
  *session = (struct session){0};
  heddle_connect_options options = HEDDLE_OPTIONS(heddle_connect_options, .url = invocation->url,
                                                  .token_file = invocation->token_file,
                                                  .ca_file = invocation->ca_file, .no_start = true);
  heddle_status status = heddle_connect(&options, &session->connection);
  const char *url = invocation->url ? invocation->url : getenv("HEDDLE_URL");
  return (status == HEDDLE_NO_DAEMON && !(url && *url)) || library_ok(status);
}

void session_close(struct session *session) {
  heddle_disconnect(session->connection);
  if (session->captured)
    fclose(session->captured);
  free(session->captured_text);
  free(session->known_note);
  *session = (struct session){0};
}

bool session_add_queue(struct session *session, const heddle_queue_options *options) {
  return library_ok(heddle_queue_create(session->connection, options, &session->queue));
}

bool session_watch_job(struct session *session, uint64_t job) {
  if (session->job_watch && heddle_event_poll(session->job_watch) == HEDDLE_PENDING)
    return true;
  heddle_event_release(session->job_watch);
  session->job_watch = NULL;
  return library_ok(heddle_job_watch_stop(session->connection, job, &session->job_watch));
}

static void learn_note(struct session *session, const heddle_job_info *job) {
  free(session->known_note);
  session->known_note = xstrdup(job->note);
}

bool session_skip_note(struct session *session, uint64_t job) {
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (session->job_watch)
    return true;
  if (!library_ok(heddle_job_get(session->connection, job, &info)))
    return false;
  learn_note(session, info);
  return true;
}

void session_tell_note(struct session *session, const heddle_job_info *job) {
  const char *added = session->known_note ? text_after(job->note, session->known_note) : NULL;
  const char *news = added ? added + strspn(added, "; ") : job->note;
  if (*news)
    note("%s", news);
  learn_note(session, job);
}

json_t *session_output(struct session *session) {
  if (!session->captured)
    return document_text("");
  flockfile(session->captured);
  fflush(session->captured);
  json_t *output = document_bytes(session->captured_text + session->captured_taken,
                                  session->captured_length - session->captured_taken);
  session->captured_taken = session->captured_length;
  funlockfile(session->captured);
  return output;
}

static enum exit_status exit_status_for(heddle_status status) {
  switch (status) {
  case HEDDLE_INVALID:
  case HEDDLE_NOT_FOUND:
  case HEDDLE_LIMIT:
  case HEDDLE_UNSUPPORTED:
    return STATUS_BAD_INPUT;
  case HEDDLE_NO_DAEMON:
  case HEDDLE_DISCONNECTED:
    return STATUS_NO_DAEMON;
  default:
    return STATUS_FAILED;
  }
}

void library_failure(heddle_status status, const char *message) {
  failure_set(exit_status_for(status), "%s", message);
}

void library_free_indirect(const void *pointer) {
  heddle_free(*(const void *const *)pointer);
}
