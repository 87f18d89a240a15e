#include "daemon/heddled/loop/counters.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/job.h"
#include "proto/base/alloc.h"

#include <uthash.h>

struct entry {
  uid_t uid;
  struct user_tally tally;
  UT_hash_handle hh;
};

struct tally tally;
static struct entry *entries;

static struct user_tally *find_or_add(uid_t uid) {
  struct entry *entry;
  HASH_FIND(hh, entries, &uid, sizeof uid, entry);
  if (!entry) {
    entry = xalloc(1, sizeof *entry);
    entry->uid = uid;
    HASH_ADD(hh, entries, uid, sizeof uid, entry);
  }
  return &entry->tally;
}

const struct user_tally *tally_of_user(uid_t uid) {
  return find_or_add(uid);
}

static enum job_outcome outcome_of(const struct job *job) {
  if (job->problem.status == HD__STATUS__CANCELLED)
    return JOB_CANCELLED;
  return job->problem.status ? JOB_FAILED : JOB_DONE;
}

void tally_job(const struct job *job) {
  struct user_tally *own = find_or_add(job->user->uid);
  own->jobs[outcome_of(job)]++;
  if (!job->started_at)
    return;
  uint64_t running_ns = job_running_ns(job);
  own->running_ns += running_ns;
  histogram_add(&tally.queue_wait, job->started_at - job->queued_at);
  histogram_add(&tally.run_time, running_ns);
}

void tally_cache_lookup(bool hit) {
  *(hit ? &tally.cache_hits : &tally.cache_misses) += 1;
}
