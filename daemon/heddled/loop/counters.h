/* Counts that only the metrics need, of things that are gone by the time of a scrape. */
#pragma once

#include "daemon/heddled/service/exposition.h"

#include <sys/types.h>

struct job;

enum job_outcome { JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_OUTCOMES };

struct user_tally {
  uint64_t jobs[JOB_OUTCOMES];
  uint64_t running_ns;
};

struct tally {
  struct histogram queue_wait;
  struct histogram run_time;
  uint64_t cache_hits;
  uint64_t cache_misses;
};

extern struct tally tally;

const struct user_tally *tally_of_user(uid_t uid);

/* The job has just ended. */
void tally_job(const struct job *job);
void tally_cache_lookup(bool hit);
