/* How the worker's functions fail. One that cannot do its work sets the process's last error, much
 * as a system call sets errno, and returns false. Its callers return false in their turn, and
 * main.c sends the error to the daemon as the outcome of the operation. The message reaches the
 * user.
 *
 * There is no lock, so only the thread that is serving the daemon's orders may use this. */
#pragma once

#include "daemon/common/problem.h"
#include "daemon/common/worker.pb-c.h"

#include <CL/cl.h>
#include <stdbool.h>

/* One of the driver's error codes, or 0 for success. */
typedef cl_int device_error;

void last_error_set(Hd__Status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the last error, and is false. */
#define fail_with(...) (last_error_set(__VA_ARGS__), false)

/* Makes the problem the last error, clears the problem, and returns false. */
bool fail_with_problem(struct problem *problem);

/* True if there is no error. Otherwise fails with "cannot `action`" and the error's name. */
bool device_succeeded(device_error error, const char *action);

const char *device_error_name(device_error error);

/* Its message lasts until the next error is set. */
Hd__Failure last_error_get(void);
