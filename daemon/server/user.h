/* All that the daemon holds for one uid. Users last as long as the daemon. */
#pragma once

#include "daemon/cache/cache.h"
#include "daemon/scheduler/policy.h"
#include "proto/rules.h"

#include <sys/types.h>

struct user {
  uid_t uid;
  struct cache cache;
  struct kept *kept;
  struct account accounts[MAX_DEVICES];

  struct job *jobs;
  struct job *recent_jobs;
  size_t recent_job_count;
  struct job *jobs_with_results;
  size_t detached_jobs;
  struct resumable *resumables; /* those under way */
  uint64_t next_expiry_check;

  uint64_t clients;
  uint64_t jobs_queued;
  uint64_t jobs_running;
  uint64_t jobs_ended;
  uint64_t buffers;
  uint64_t buffer_bytes;
  uint64_t uploaded_bytes;
  uint64_t downloaded_bytes;
  struct user *next;
};

struct user *user_get(uid_t uid);

void users_advance(void);

/* What ending the daemon would lose, or NULL. */
const char *users_holdings(void);
