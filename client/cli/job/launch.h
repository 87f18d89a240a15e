/* Takes a parsed request (request.h) to a kernel that is ready to launch. It builds the program,
 * picks the variant and the local size, binds the arguments and checks the outputs. The cheap
 * checks come first, so that a typing mistake is found before a large file is read. */
#pragma once

#include "job/request.h"

/* Gives the session its queue, builds the kernel or chooses its variant, and sets its arguments. */
bool launch_prepare(struct request *request, struct session *session, heddle_kernel **kernel);

/* Launches a resumable job, and has the session watch it. However the command ends, the job ends
 * with it, unless job_record_leave() has been called. */
bool launch_for_inspection(const struct request *request, struct session *session,
                           heddle_kernel *kernel, uint64_t *job);

/* Leaves nothing of such a job in the daemon. The session's own buffers stay valid. */
void launch_discard(struct session *session, uint64_t job);
