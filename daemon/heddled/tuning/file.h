/* Reads and writes one user's file of tuning results, whose format docs/guides/tuning.md gives. The
 * protocol and the file call such a result a winner.
 *
 * These functions block, and keep no state. People may edit the file, so one that is not understood
 * is reported and left as it is. */
#pragma once

#include "daemon/common/problem.h"
#include "proto/base/arena.h"

#include <stdbool.h>

enum { MAX_TUNING_RESULTS = 1024, MAX_TUNING_FILE_BYTES = 4 << 20 };

/* Fills in the items of `list`, from the file that it names. A missing file holds none. */
enum readiness tuning_file_read(Hd__WinnerList *list, struct arena *arena, struct problem *problem);

/* Replaces the file by rename. The caller holds the lock of `directory`, the file's own. */
enum readiness tuning_file_write(const Hd__WinnerList *list, int directory,
                                 struct problem *problem);

/* Whether it has a kernel, and sizes and macros that a launch could use. */
bool tuning_result_valid(const Hd__Winner *result);
