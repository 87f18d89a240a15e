/* Requests about a resumable job that need its worker, or must keep their place among those.
 *
 * They are served one at a time, in order, once the job has begun. Whether the job is stopped is
 * checked when a request's turn comes, so
 * no request acts on a stop that another has ended. */
#pragma once

#include "daemon/heddled/run/debug/resumable.h"

/* Of one connection. */
enum { MAX_PENDING_ASKS = 64 };

/* Whether the job is in a state for the request, which is one that a worker answers or a pause. */
enum readiness ask_check(const struct job *job, const Hd__Inspect *request,
                         struct problem *problem);

/* Copies the request. It is answered exactly once. */
void asks_add(struct resumable *resumable, struct session *session, uint64_t id,
              const Hd__Inspect *request);

/* Asks it to stop, unless it has or is about to. */
void asks_halt(struct resumable *resumable);

bool asks_have_pause(const struct resumable *resumable);

/* Once a pass, for a job that has begun and not ended. */
void asks_advance(struct resumable *resumable, struct worker *worker);

/* Answers them all with the reason why it cannot begin, or that it has ended. */
void asks_refuse(struct resumable *resumable);
