/* Requests about a resumable job that need its worker, or must keep their place among those.
 *
 * They are served one at a time, in order, once the job has begun. Whether the job is stopped is
 * checked when a request's turn comes, so
 * no request acts on a stop that another has ended. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* Of one connection. */
enum { MAX_PENDING_INSPECTIONS = 64 };

/* Whether the job is in a state for the request, which is one that a worker answers or a pause. */
enum readiness inspect_check(const struct job *job, const Hd__Inspect *request,
                             struct problem *problem);

/* Copies the request. It is answered exactly once. */
void inspect_queue_add(struct resumable *resumable, struct session *session, uint64_t id,
                       const Hd__Inspect *request);

/* Asks it to stop, unless it has or is about to. */
void resumable_pause(struct resumable *resumable);

bool inspect_queue_has_pause(const struct resumable *resumable);

/* Once a pass, for a job that has begun and not ended. */
void inspect_queue_advance(struct resumable *resumable, struct worker *worker);

/* Answers them all with the reason why it cannot begin, or that it has ended. */
void inspect_queue_fail_all(struct resumable *resumable);
