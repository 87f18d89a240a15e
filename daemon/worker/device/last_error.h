/* Why a step did not run. Functions that can refuse return false, having filled in this process's
 * one refusal. */
#pragma once

#include "daemon/common/worker.pb-c.h"

#include <CL/cl.h>
#include <stdbool.h>

void refusal_set(Hd__Status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define refuse(...) (refusal_set(__VA_ARGS__), false)

/* True for CL_SUCCESS; otherwise refuses with "cannot `action`" and the error's name. */
bool cl_succeeded(cl_int error, const char *action);

const char *cl_error_name(cl_int error);

/* The latest refusal. */
Hd__Failure refusal_get(void);
