/* Runs a function in a confined child. Tests work in a temporary directory that holds `scratch/`,
 * and `outside/file`, which no policy allows. */
#pragma once

#include "daemon/common/sandbox/sandbox.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int enter_test_directory(void **state);
int leave_test_directory(void **state);

/* An absolute path within the test's directory. It lasts until the next call. */
const char *test_path(const char *name);

/* Returns 0, or the errno of what was refused. */
typedef int attempt(void);

/* These return the attempt's result, or 128 plus the signal that ended it. They skip the test if
 * the kernel cannot confine. */
int run_confined(struct sandbox_policy policy, attempt *action);
int run_as_worker(attempt *action);
int run_as_compiler(attempt *action);
/* A worker with only what Linux 6.1 offers. */
int run_as_worker_on_old_kernel(attempt *action);
int run_unconfined(attempt *action);
