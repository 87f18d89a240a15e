/* Checked launches. The checking happens in the daemon's worker, so the library only converts: the
 * public options into a message as the launch goes out, and the report in a job's description into
 * public structs as that comes back. */
#pragma once

#include "proto/base/arena.h"
#include "proto/check.pb-c.h"

#include <heddle.h>

/* The message lives in `arena`, and borrows the caller's strings. */
heddle_status check_export(const heddle_check_options *given, const heddle_kernel_info *kernel,
                           struct arena *arena, Hd__Checks **message);

/* It borrows from the message. NULL without memory. */
const heddle_check_report *check_import(struct arena *arena, const Hd__CheckReport *message);
