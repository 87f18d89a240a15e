#include "daemon/heddled/server/reports.h"

#include "daemon/common/sandbox/sandbox.h"
#include "daemon/heddled/buffers/kept.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/service/lifetime.h"
#include "proto/base/alloc.h"

#include <unistd.h>
#include <utlist.h>

enum { MAX_LISTED_JOBS = 10000 };

bool require_administrator(const struct session *session, const char *deed,
                           struct problem *problem) {
  if (user_is_administrator(session->user, session->side_socket))
    return true;
  problem_set(problem, HD__STATUS__DENIED,
              "only an administrator may %s: root, or a member of the daemon's admin_group", deed);
  return false;
}

static void add_jobs(Hd__JobList *list, struct user *user, struct arena *arena) {
  for (struct job *job = user->jobs; job; job = job->next) {
    if (list->n_items == MAX_LISTED_JOBS) {
      list->left_out++;
      continue;
    }
    Hd__Job *item = list->items[list->n_items++] = job_describe(job, arena);
    item->check = NULL;
    item->user = (char *)user_name(user);
  }
}

static int by_id(const void *a, const void *b) {
  uint64_t first = (*(Hd__Job *const *)a)->id;
  uint64_t second = (*(Hd__Job *const *)b)->id;
  return (first > second) - (first < second);
}

static void report_jobs(struct session *session, uint64_t id, bool all, struct arena *arena) {
  struct problem problem = {0};
  if (all && !require_administrator(session, "list everyone's jobs", &problem)) {
    session_answer(session, id, &problem);
    return;
  }
  Hd__JobList list = HD__JOB_LIST__INIT;
  list.items = must(arena_array(arena, MAX_LISTED_JOBS, sizeof(Hd__Job *)));
  for (struct user *user = users_first(); user; user = user->next)
    if (all || user == session->user)
      add_jobs(&list, user, arena);
  qsort(list.items, list.n_items, sizeof(Hd__Job *), by_id);
  session_send(session, &(Hd__Reply)REPLY(id, JOBS, jobs, &list));
}

static void list_workers(const struct user *user, struct arena *arena, Hd__DaemonState *state) {
  size_t most = 0;
  for (uint32_t id = 0; id < device_count; id++)
    most += devices[id].worker_count;
  state->workers = must(arena_array(arena, most, sizeof(Hd__WorkerState *)));
  for (uint32_t id = 0; id < device_count; id++) {
    const struct worker *worker;
    DL_FOREACH (devices[id].workers, worker) {
      if (worker->user != user)
        continue;
      Hd__WorkerState *item = must(arena_alloc(arena, sizeof *item));
      hd__worker_state__init(item);
      item->pid = (uint32_t)worker->helper.pid;
      item->device = id;
      item->state = (char *)pool_worker_state(worker);
      state->workers[state->n_workers++] = item;
    }
  }
}

static Hd__DaemonState *describe_daemon(const struct user *user, struct arena *arena) {
  Hd__DaemonState *state = must(arena_alloc(arena, sizeof *state));
  hd__daemon_state__init(state);
  state->version = HEDDLE_VERSION;
  state->pid = (uint32_t)getpid();
  state->on_demand = config.on_demand;
  state->sandboxed = sandbox_available();
  state->uptime_ns = lifetime_uptime();
  state->clients = user->clients;
  state->jobs_queued = user->jobs_queued;
  state->jobs_running = user->jobs_running;
  state->jobs_ended = user->jobs_ended;
  state->buffers = user->buffers;
  state->buffer_bytes = user->buffer_bytes;
  state->uploaded_bytes = user->uploaded_bytes;
  state->downloaded_bytes = user->downloaded_bytes;
  list_workers(user, arena, state);
  return state;
}

static void report_job(struct session *session, const Hd__Request *request, struct arena *arena) {
  struct problem problem = {0};
  struct job *job;
  if (request->body_case == HD__REQUEST__BODY_JOB_GET) {
    job = job_find(session->user, request->job_get, &problem);
  } else {
    const struct command *command = command_find_event(session, request->event_job);
    job = command ? command_job(command) : NULL;
  }
  if (!job) {
    problem_set(&problem, HD__STATUS__NOT_FOUND, "the event is no unfinished job's");
    session_answer(session, request->id, &problem);
    return;
  }
  Hd__Reply reply = REPLY(request->id, JOB, job, job_describe(job, arena));
  session_send(session, &reply);
}

static void report_trace(struct session *session, uint64_t id) {
  if (!session->trace) {
    struct problem problem = {0};
    problem_set(&problem, HD__STATUS__INVALID, "the connection was not made with `trace`");
    session_answer(session, id, &problem);
    return;
  }
  Hd__Reply reply = REPLY(id, TRACE, trace, &session->trace->spans);
  session_send(session, &reply);
  trace_clear(session->trace);
}

static void report_cache(void *context, Hd__CacheState *state) {
  struct pending_call *call = context;
  session_send(call->session, &(Hd__Reply)REPLY(call->id, CACHE, cache, state));
  session_end_call(call);
}

static void report_cleared(void *context) {
  struct pending_call *call = context;
  session_answer(call->session, call->id, &(struct problem){0});
  session_end_call(call);
}

bool report_request(struct session *session, const Hd__Request *request) {
  struct arena arena = {0};
  struct user *user = session->user;
  uint64_t id = request->id;
  switch (request->body_case) {
  case HD__REQUEST__BODY_JOB_GET:
  case HD__REQUEST__BODY_EVENT_JOB:
    report_job(session, request, &arena);
    break;
  case HD__REQUEST__BODY_JOB_QUERY:
  case HD__REQUEST__BODY_JOB_QUERY_ALL:
    report_jobs(session, id, request->body_case == HD__REQUEST__BODY_JOB_QUERY_ALL, &arena);
    break;
  case HD__REQUEST__BODY_KEPT_QUERY:
    session_send(session, &(Hd__Reply)REPLY(id, KEPT, kept, kept_describe(user, &arena)));
    break;
  case HD__REQUEST__BODY_DAEMON_QUERY:
    session_send(session, &(Hd__Reply)REPLY(id, DAEMON, daemon, describe_daemon(user, &arena)));
    break;
  case HD__REQUEST__BODY_TRACE_COLLECT:
    report_trace(session, id);
    break;
  case HD__REQUEST__BODY_CACHE_QUERY:
    cache_describe(&user->cache, report_cache, session_begin_call(session, id));
    break;
  case HD__REQUEST__BODY_CACHE_CLEAR:
    cache_clear(&user->cache, report_cleared, session_begin_call(session, id));
    break;
  default:
    return false;
  }
  arena_free(&arena);
  return true;
}
