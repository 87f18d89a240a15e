/* One user's file of winners, whose format docs/guides/tuning.md gives. These functions block, and
 * keep no state. A file that is not understood is reported, and stays as it is. */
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

/* Whether it has all that a tuning result needs. */
bool tuning_result_valid(const Hd__Winner *result);
