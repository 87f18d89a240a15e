/* Numbers for jobs that are never used twice, so that an id which a user noted before a restart or
 * a crash cannot name another job afterwards.
 *
 * The file `job-ids` in the data directory holds the highest id that any daemon may have given out.
 * A daemon reserves a block by raising that number under a lock, and syncs the file before it uses
 * the block. It returns the unused rest when it exits, so ids skip ahead only after a crash, or
 * when two daemons share the directory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Opens the file and reserves the first block. Until then, ids count from 1 in memory. */
void job_ids_open(void);

uint64_t job_ids_next(void);

/* Whether the id is below all that this daemon gives. */
bool job_ids_is_earlier(uint64_t id);

void job_ids_close(void);
