/* A command's connection to the daemon, with its queue and the job that it follows. The session
 * also passes on what kernels print and what the daemon wants the user to know. Closing it releases
 * every object that was made through it, so verbs seldom release their own.
 *
 * Calls of the library are wrapped in library_ok(), which turns a status into the command's
 * failure. */
#pragma once

#include <heddle.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdio.h>

#include "verb.h"

enum session_flags {
  SESSION_KERNEL_OUTPUT = 1, /* what kernels print goes to stdout, or into the JSON document */
  SESSION_TRACE = 2,
  SESSION_SILENT_BUILDS = 4 /* no notices of slow builds */
};

/* It must not move while it is open. */
struct session {
  heddle_connection *connection;
  heddle_queue *queue;
  FILE *captured;
  char *captured_text;
  size_t captured_length;
  size_t captured_taken;

  heddle_event *job_watch;
  atomic_bool muted; /* what kernels print is dropped */
  char *known_note;
};

/* Close `*session` whether or not this succeeds. */
bool session_open(struct session *session, const struct invocation *invocation, unsigned flags);

/* Starts no daemon. Unless the user named one, finding none succeeds with a NULL `connection`. */
bool session_open_if_running(struct session *session, const struct invocation *invocation);
void session_close(struct session *session);

/* Creates `queue`. `options` may be NULL. */
bool session_add_queue(struct session *session, const heddle_queue_options *options);

/* Makes `job_watch` an event for the job's next stop or its end. A session watches only one job. */
bool session_watch_job(struct session *session, uint64_t job);

/* Treats the job's note so far as told already, unless the session has been watching the job. */
bool session_skip_note(struct session *session, uint64_t job);

/* Tells stderr of what is new in the job's note. */
void session_tell_note(struct session *session, const heddle_job_info *job);

/* What kernels have printed since the last call, with --json. */
json_t *session_output(struct session *session);

/* Records a failure with the exit status that fits `status`. */
void library_failure(heddle_status status, const char *message);

/* Wraps a call of the library. */
static inline bool library_ok(heddle_status status) {
  if (status != HEDDLE_OK)
    library_failure(status, heddle_error());
  return status == HEDDLE_OK;
}

/* `AUTO_RESULT const heddle_job_info *job = NULL;` calls heddle_free() at the end of the scope. */
void library_free_indirect(const void *pointer);
#define AUTO_RESULT __attribute__((cleanup(library_free_indirect)))
