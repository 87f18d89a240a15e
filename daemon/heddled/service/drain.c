#include "daemon/heddled/service/drain.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/run/debug/resumable.h"
#include "proto/base/alloc.h"

#include <uthash.h>
#include <utlist.h>

#define FETCH_GRACE (3 * SECOND)

/* A connection that may be about to fetch results. */
struct fetcher {
  struct session *session; /* retained */
  uint64_t until;
  UT_hash_handle hh;
};

static struct fetcher *fetchers;

void drain_await_fetch(struct session *session) {
  struct fetcher *fetcher;
  HASH_FIND_PTR(fetchers, &session, fetcher);
  if (!fetcher) {
    fetcher = xalloc(1, sizeof *fetcher);
    fetcher->session = session_retain(session);
    HASH_ADD_PTR(fetchers, session, fetcher);
  }
  fetcher->until = loop_now + FETCH_GRACE;
}

static void forget_fetchers(void) {
  struct fetcher *fetcher;
  struct fetcher *next;
  HASH_ITER (hh, fetchers, fetcher, next) {
    if (!fetcher->session->closed && !loop_due(fetcher->until))
      continue;
    HASH_DEL(fetchers, fetcher); // NOLINT(clang-analyzer-unix.Malloc)
    session_drop(fetcher->session);
    free(fetcher);
  }
}

void drain_advance(void) {
  static uint64_t sweep_at;
  if (fetchers && loop_due(sweep_at)) {
    sweep_at = loop_now + FETCH_GRACE;
    loop_wake_at(sweep_at);
    forget_fetchers();
  }
}

static void cancel_stopped_jobs(void) {
  for (const struct user *user = users_first(); user; user = user->next) {
    const struct resumable *resumable;
    DL_FOREACH (user->resumables, resumable) {
      const struct job *job = resumable->command->launch.job;
      if (!job->stop || job->pending_moves || job->command->abort.status)
        continue;
      command_abort(job->command, HD__STATUS__CANCELLED,
                    "the job was cancelled, since it was stopped and the daemon is shutting down");
      loop_again();
    }
  }
}

bool drain_finished(void) {
  cancel_stopped_jobs();
  forget_fetchers();
  const struct queue *queue;
  DL_FOREACH (active_queues, queue)
    if (queue->commands)
      return false;
  return !fetchers;
}
