/* The queue of inspection requests for one resumable job: those that need its worker, such as
 * reading a variable or adding a breakpoint, and those that must keep their place among these.
 *
 * Requests are served one at a time, in order, once the worker has accepted the job. Whether the
 * job is stopped is checked again when a request reaches the front, so none acts on a stop that an
 * earlier request has ended. Every request is answered exactly once. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* How many requests one connection may have queued. */
enum { MAX_PENDING_INSPECTIONS = 64 };

/* Fails if the job has ended or is ending, or if the request needs a stop and the job has none. */
enum readiness inspect_check(const struct job *job, const Hd__Inspect *request,
                             struct problem *problem);

/* Queues a copy of the request. */
void inspect_queue_add(struct resumable *resumable, struct session *session, uint64_t id,
                       const Hd__Inspect *request);

bool inspect_queue_has_pause(const struct resumable *resumable);

/* Serves the queue. Call it once a pass, for a job that has been accepted and has not ended. */
void inspect_queue_advance(struct resumable *resumable, struct worker *worker);

/* Fails every queued request, giving the reason why the job cannot start, or that it has ended. */
void inspect_queue_fail_all(struct resumable *resumable);
