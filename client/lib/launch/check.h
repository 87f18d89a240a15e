/* Checked launches: their options on the way out, and their reports on the way in. */
#pragma once

#include "proto/base/arena.h"
#include "proto/check.pb-c.h"

#include <heddle.h>

/* The message lives in `arena`, and borrows the caller's strings. */
heddle_status check_export(const heddle_check_options *given, const heddle_kernel_info *kernel,
                           struct arena *arena, Hd__Checks **message);

/* It borrows from the message. NULL without memory. */
const heddle_check_report *check_import(struct arena *arena, const Hd__CheckReport *message);
