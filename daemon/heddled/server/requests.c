#include "daemon/heddled/server/requests.h"

#include "daemon/heddled/clients/headroom.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/queue/command.h"
#include "daemon/heddled/queue/waiters.h"
#include "daemon/heddled/server/buffer_requests.h"
#include "daemon/heddled/server/build_requests.h"
#include "daemon/heddled/server/chunks.h"
#include "daemon/heddled/server/handles.h"
#include "daemon/heddled/server/inspect_requests.h"
#include "daemon/heddled/server/listen.h"
#include "daemon/heddled/server/reports.h"
#include "daemon/heddled/server/submit.h"
#include "daemon/heddled/server/tuning_requests.h"
#include "daemon/heddled/service/lifetime.h"
#include "proto/base/array.h"
#include "proto/messages/source.h"

/* Builds, and calls about the cache or tuning, that one connection may have under way. */
enum { MAX_PENDING_CALLS = 256 };

static const char *greet(struct session *session, uint64_t id, const Hd__Hello *hello) {
  if (hello->version < 1)
    return "the client speaks no version of the protocol that this daemon does";
  if (!session->remote) {
    session->side_socket = listen_redeem(session->user->uid, &hello->ticket);
    session->starved |= session->side_socket < 0 && headroom_is_low();
    if (session->side_socket < 0 && !session->starved)
      return "no side connection has that ticket";
  }
  if (!session_admit(session, id, hello->token))
    return NULL;
  session->owner = owner_create(session->user);
  session->takes_notices[NOTICE_GENERAL] = hello->notices;
  session->takes_notices[NOTICE_BUILD] = hello->build_notices;
  session->takes_notices[NOTICE_INSTRUMENTED_BUILD] = hello->instrumented_build_notices;
  if (lifetime_gives_way_to(session, hello->can_start_daemon))
    return NULL;
  if (hello->trace)
    session->trace = trace_create();

  Hd__Device *infos[MAX_DEVICES];
  for (uint32_t i = 0; i < device_count; i++)
    infos[i] = devices[i].info;
  Hd__Welcome welcome = HD__WELCOME__INIT;
  welcome.version = PROTOCOL_VERSION;
  char *features[] = {FEATURE_LINKING, FEATURE_GROUPING};
  welcome.n_features = COUNT(features);
  welcome.features = features;
  welcome.n_devices = device_count;
  welcome.devices = infos;
  welcome.n_platforms = platform_count;
  welcome.platforms = platforms;
  Hd__Reply reply = REPLY(id, WELCOME, welcome, &welcome);
  session_send(session, &reply);
  return NULL;
}

static void cancel(struct command *command) {
  if (command && command->queue)
    command_abort(command, HD__STATUS__CANCELLED,
                  command->kind == COMMAND_LAUNCH ? "the job was cancelled"
                                                  : "the command was cancelled");
}

static void release(struct session *session, uint64_t id) {
  struct command *event = command_find_event(session, id);
  if (event && event->state == COMMAND_ENDED)
    command_forget(event);
  handle_release(session, id);
}

static void act_on_job(struct session *session, const Hd__Request *request, uint64_t number) {
  struct problem problem = {0};
  bool until_stop = request->body_case == HD__REQUEST__BODY_JOB_WATCH_STOP;
  bool wait = until_stop || request->body_case == HD__REQUEST__BODY_JOB_WATCH;
  struct job *job = !wait && user_is_administrator(session->user, session->side_socket)
                        ? job_find_among_all(number, &problem)
                        : job_find(session->user, number, &problem);
  session_answer(session, request->id, &problem);
  if (job && wait)
    job_add_waiter(job, session, request->id, until_stop);
  else if (job)
    job_cancel(job, job->user == session->user ? "the job was cancelled"
                                               : "the job was cancelled by an administrator");
}

static void untether(struct user *user, uint64_t number, struct problem *problem) {
  struct job *job = job_find(user, number, problem);
  if (job)
    job_tether(job, NULL);
}

static void collect(struct user *user, const Hd__JobCollect *message, struct problem *problem) {
  struct job *job = job_find(user, message->job, problem);
  if (job)
    job_collect(job, message->arguments, message->n_arguments, problem);
}

/* The requests that are answered, and cannot break the protocol. */
static void answer(struct session *session, const Hd__Request *request) {
  uint64_t id = request->id;
  struct problem problem = {0};
  bool lasting = request->body_case == HD__REQUEST__BODY_BUILD ||
                 request->body_case == HD__REQUEST__BODY_KERNEL_QUERY ||
                 request->body_case == HD__REQUEST__BODY_CACHE_QUERY ||
                 request->body_case == HD__REQUEST__BODY_CACHE_CLEAR ||
                 request->body_case == HD__REQUEST__BODY_WINNER_PUT ||
                 request->body_case == HD__REQUEST__BODY_WINNER_FORGET ||
                 request->body_case == HD__REQUEST__BODY_WINNER_QUERY;
  if (lasting && session->pending_calls >= MAX_PENDING_CALLS) {
    problem_set(&problem, HD__STATUS__LIMIT,
                "a connection can have %d builds and cache calls under way", MAX_PENDING_CALLS);
    session_answer(session, id, &problem);
    return;
  }
  switch (request->body_case) {
  case HD__REQUEST__BODY_BUILD:
    build_request(session, id, request->build);
    return;
  case HD__REQUEST__BODY_KERNEL_QUERY:
    build_request_kernel(session, id, request->kernel_query);
    return;
  case HD__REQUEST__BODY_BUFFER_CONFIRM:
  case HD__REQUEST__BODY_KEPT_PUT:
  case HD__REQUEST__BODY_KEPT_OPEN:
  case HD__REQUEST__BODY_KEPT_REMOVE:
  case HD__REQUEST__BODY_JOB_BUFFER:
    buffer_request_shared(session, request);
    return;
  case HD__REQUEST__BODY_JOB_WATCH:
    act_on_job(session, request, request->job_watch);
    return;
  case HD__REQUEST__BODY_JOB_WATCH_STOP:
    act_on_job(session, request, request->job_watch_stop);
    return;
  case HD__REQUEST__BODY_JOB_CANCEL:
    act_on_job(session, request, request->job_cancel);
    return;
  case HD__REQUEST__BODY_JOB_UNTETHER:
    untether(session->user, request->job_untether, &problem);
    break;
  case HD__REQUEST__BODY_JOB_COLLECT:
    collect(session->user, request->job_collect, &problem);
    break;
  case HD__REQUEST__BODY_INSPECT:
    inspect_request(session, id, request->inspect);
    return;
  case HD__REQUEST__BODY_WINNER_PUT:
  case HD__REQUEST__BODY_WINNER_FORGET:
  case HD__REQUEST__BODY_WINNER_QUERY:
    tuning_request(session, request);
    return;
  case HD__REQUEST__BODY_CLOCK_QUERY:
    session_send(session, &(Hd__Reply)REPLY(id, CLOCK_NS, clock_ns, clock_now()));
    return;
  case HD__REQUEST__BODY_SHUTDOWN:
    if (require_administrator(session, "shut the daemon down", &problem))
      lifetime_request_shutdown(request->shutdown->force, &problem);
    break;
  case HD__REQUEST__BODY_PING:
    break;
  default:
    if (report_request(session, request))
      return;
    problem_set(&problem, HD__STATUS__UNSUPPORTED,
                "heddled " HEDDLE_VERSION " does not know this request");
  }
  session_answer(session, id, &problem);
}

static const char *handle_request(struct session *session, const Hd__Request *request) {
  uint64_t id = request->id;
  bool hello = request->body_case == HD__REQUEST__BODY_HELLO;
  if (id <= session->last_id)
    return "the ids of requests must rise";
  if (hello ? session->last_id != 0 : !session->welcomed)
    return "a hello must come first, and only once";
  session->last_id = id;

  switch (request->body_case) {
  case HD__REQUEST__BODY_HELLO:
    return greet(session, id, request->hello);
  case HD__REQUEST__BODY_COMMAND:
    return submit_command(session, id, request->command);
  case HD__REQUEST__BODY_SIGNAL:
    return submit_signal(session, request->signal);
  case HD__REQUEST__BODY_STORE:
    return chunks_store(session, request->store);
  case HD__REQUEST__BODY_CREATE_BUFFER:
    return buffer_request_create(session, id, request->create_buffer);
  case HD__REQUEST__BODY_CREATE_QUEUE:
    return submit_queue(session, id, request->create_queue);
  case HD__REQUEST__BODY_CREATE_USER_EVENT:
    return submit_user_event(session, id);
  case HD__REQUEST__BODY_CANCEL:
    cancel(command_find_event(session, request->cancel));
    return NULL;
  case HD__REQUEST__BODY_RELEASE:
    release(session, request->release);
    return NULL;
  default:
    answer(session, request);
    return NULL;
  }
}

static void release_session(struct session *session) {
  waiters_abandon(session);
  jobs_abandon(session);
  commands_abandon(session);
  handles_release_all(session);
  owner_drop(session->owner);
  session->owner = NULL;
}

const struct session_handlers request_handlers = {handle_request, release_session};
