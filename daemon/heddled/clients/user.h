/* All that the daemon holds for one uid, across its connections: its cache, its kept buffers, its
 * jobs, its accounts with the scheduler and its totals.
 *
 * A user is created at its first use and lasts as long as the daemon, so pointers to it need no
 * references. The lists in it belong to the higher layers whose types they have. */
#pragma once

#include "daemon/heddled/cache/cache.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/policy/policy.h"
#include "proto/messages/rules.h"

#include <sys/types.h>

enum job_outcome { JOB_DONE, JOB_FAILED, JOB_CANCELLED, JOB_OUTCOMES };

struct user {
  uid_t uid;
  char *name; /* NULL until it is asked for */
  struct cache cache;
  struct kept *kept;
  struct account accounts[MAX_DEVICES];

  struct job *jobs;
  struct job *recent_jobs;
  size_t recent_job_count;
  struct job *jobs_with_results;
  size_t detached_jobs;
  struct job *resumable_jobs; /* from the start of their resumable build to their end */
  uint64_t next_expiry_check; /* nothing of the user's expires before this */
  unsigned config_generation; /* for which that holds */

  uint64_t clients;
  uint64_t jobs_queued;
  uint64_t jobs_running;
  uint64_t jobs_ended;
  uint64_t job_outcomes[JOB_OUTCOMES];
  uint64_t running_ns; /* of the jobs that have ended */
  uint64_t buffers;
  uint64_t buffer_bytes;
  uint64_t state_bytes; /* of resumable jobs */
  uint64_t uploaded_bytes;
  uint64_t downloaded_bytes;
  struct user *next;
};

struct user *user_get(uid_t uid);

struct user *users_first(void);

/* The account's name, else the uid. */
const char *user_name(struct user *user);

static inline const struct limits *user_limits(const struct user *user) {
  return config_limits(user->uid);
}

/* Whether the user may act on others' jobs, and shut the daemon down. `side_socket` tells the
 * groups of a local client's process; it is -1 for a remote one. */
bool user_is_administrator(const struct user *user, int side_socket);

/* Notes that something of the user's expires at `time`, so that queue/expiry.c looks for it
 * then. */
void user_expects_expiry(struct user *user, uint64_t time);

/* Names something that ending the daemon would lose, such as "kept buffers", or returns NULL. */
const char *users_holdings(void);
