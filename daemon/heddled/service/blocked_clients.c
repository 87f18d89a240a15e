#include "daemon/heddled/service/blocked_clients.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/queue/waiters.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <utlist.h>

/* A search visits every blocked command, so it is done only as often as a person would notice. */
#define SEARCH_INTERVAL (250 * MILLISECOND)

struct blocker {
  const struct job *holder;
  const char *what; /* that it holds */
};

/* A client is told of each stopped job once. */
static void tell(struct session *session, const void *context) {
  const struct blocker *blocker = context;
  uint64_t id = blocker->holder->id;
  for (size_t i = 0; i < session->announced_job_count; i++)
    if (session->announced_jobs[i] == id)
      return;
  session->announced_jobs = xresize(session->announced_jobs, session->announced_job_count + 1,
                                    sizeof *session->announced_jobs);
  session->announced_jobs[session->announced_job_count++] = id;
  AUTO_FREE char *text = xformat("waiting for stopped job %" PRIu64 ", which holds %s\n"
                                 "'heddle continue %" PRIu64 "' or 'heddle cancel %" PRIu64
                                 "' in another shell ends the wait",
                                 id, blocker->what, id, id);
  session_notify(session, NOTICE_GENERAL, text);
}

/* The commands behind `first` on its queue wait as long as it does. */
static void tell_all_behind(const struct command *first, const struct blocker *blocker) {
  for (const struct command *command = first; command; command = command->next) {
    if (command->state == COMMAND_ENDED)
      continue;
    const struct job *job = command_job(command);
    if (!job || !job->detached || job->tether)
      tell(command->session, blocker);
    if (job)
      job_visit_waiters(job, tell, blocker);
  }
}

/* Two readers can share a buffer, but not while a writer that came between them is waiting. */
static const struct use *use_in_the_way(const struct command *holder,
                                        const struct command *blocked) {
  if (blocked->uses.locked)
    return NULL;
  FOR_EACH_USE (held, &holder->uses) {
    const struct allocation *allocation = held->buffer->allocation;
    bool behind_writer = allocation->next_user && allocation->next_user < blocked->serial;
    FOR_EACH_USE (wanted, &blocked->uses)
      if (wanted->buffer->allocation == allocation &&
          (held->writes || wanted->writes || behind_writer))
        return held;
  }
  return NULL;
}

static void explain_queue(const struct queue *queue, const struct job *holder) {
  const struct command *blocked = queue->unsent;
  if (blocked == holder->command) {
    tell_all_behind(blocked->next, &(struct blocker){holder, "the queue"});
    return;
  }
  const struct use *held = blocked ? use_in_the_way(holder->command, blocked) : NULL;
  if (!held)
    return;
  AUTO_FREE char *what = xformat("a needed buffer as its argument '%s'", held->name);
  tell_all_behind(blocked, &(struct blocker){holder, what});
}

/* Builds and jobs alike wait when stopped jobs have all the workers that a user may have. */
static void explain_workers(const struct user *user, const struct job *holder) {
  const struct device *device = holder->command->device;
  uint64_t held = 0;
  const struct job *job;
  DL_FOREACH2 (user->resumable_jobs, job, resumable_next)
    held += job_stays_stopped(job) && job->command->device == device;
  if (held < user_limits(user)->workers)
    return;
  struct blocker blocker = {holder,
                            "a worker, and the daemon's `workers` limit allows you no more"};
  for (struct session *session = sessions_first(); session; session = session->next)
    if (session->user == user && session->pending_calls)
      tell(session, &blocker);
  const struct queue *queue;
  DL_FOREACH (active_queues, queue) {
    const struct command *blocked = queue->unsent;
    if (queue->session->user == user && blocked && blocked->owner &&
        owner_slot(blocked->owner, device)->waiting)
      tell_all_behind(blocked, &blocker);
  }
}

static void explain_holder(const struct user *user, const struct job *holder) {
  const struct queue *queue;
  DL_FOREACH (active_queues, queue)
    if (queue->session->user == user)
      explain_queue(queue, holder);
  explain_workers(user, holder);
}

void blocked_clients_advance(void) {
  static uint64_t search_at;
  bool searched = false;
  for (const struct user *user = users_first(); user; user = user->next) {
    const struct job *holder;
    DL_FOREACH2 (user->resumable_jobs, holder, resumable_next) {
      if (!job_stays_stopped(holder))
        continue;
      if (!loop_due(search_at))
        return;
      explain_holder(user, holder);
      searched = true;
    }
  }
  if (searched)
    search_at = loop_now + SEARCH_INTERVAL;
}
