/* Handles the `inspect` request, which carries all of the debugger's questions and commands. It
 * checks the request's form and finds the job. What the daemon knows is answered at once
 * (job_facts.h), a pause makes an ordinary job resumable, and the rest joins the job's queue for
 * its worker (run/debug/inspect_queue.h). */
#pragma once

#include "daemon/heddled/clients/session.h"

/* Answers it, now or later. */
void inspect_request(struct session *session, uint64_t id, const Hd__Inspect *request);
