/* A *waiter* is a client's request to be told when a job ends, or when it next stops. It may come
 * from any connection of the job's user. This module answers waiters, and routes what a job's
 * kernel prints to them or to the job's own client. */
#pragma once

#include "daemon/heddled/queue/job.h"

/* Sends what a detached job has printed, and a Completion with that id when the job ends, or with
 * `until_stop` when it is stopped. Of a resumable job's output, such a waiter gets only what no
 * earlier one has. */
void job_add_waiter(struct job *job, struct session *session, uint64_t id, bool until_stop);

/* Answers the waiters that its state now satisfies. */
void job_tell_waiters(struct job *job);

/* Calls `visit` with the connection of each waiter. */
void job_visit_waiters(const struct job *job,
                       void (*visit)(struct session *session, const void *context),
                       const void *context);

bool job_has_waiter(const struct job *job, const struct session *session);

/* Forgets the waiters of a connection that has closed. */
void waiters_abandon(struct session *session);

/* Returns the sink for what the job's kernel prints.
 *
 * An ordinary job's output goes to its client, and the kernel waits while that is slow to read. A
 * detached job's goes to its waiters, and up to MAX_STORED_OUTPUT is stored for those who come
 * later. A slow waiter holds the kernel up only once it has printed more than can be stored. */
struct output_sink *job_output_sink(struct job *job);
