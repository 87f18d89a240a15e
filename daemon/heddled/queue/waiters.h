/* Those who wait for a job to end or to stop, and what its kernel prints for them. */
#pragma once

#include "daemon/heddled/queue/job.h"

/* Sends what a detached job has printed, and a Completion with that id when the job ends, or with
 * `until_stop` when it is stopped. Of a resumable job's output, such a waiter gets only what no
 * earlier one has. */
void job_add_waiter(struct job *job, struct session *session, uint64_t id, bool until_stop);

/* Completes the watches that its state now satisfies. */
void job_tell_waiters(struct job *job);

/* Calls `visit` with the connection of each waiter. */
void job_visit_waiters(const struct job *job,
                       void (*visit)(struct session *session, const void *context),
                       const void *context);

/* Forgets the watches of a connection that has closed. */
void waiters_abandon(struct session *session);

/* A detached job's waiters get all that it prints while they watch. Up to MAX_STORED_OUTPUT is
 * also stored for those who come later. */
void job_print(struct job *job, const uint8_t *text, size_t length);

/* Whether a client is behind in reading, so that the kernel should be made to wait. A waiter can
 * hold up a detached job only once the job has printed more than is stored. */
bool job_output_congested(const struct job *job);
