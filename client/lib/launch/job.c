/* The public calls about jobs: describing, listing, watching and cancelling them, and fetching the
 * results of detached ones. A job is the daemon's record of a launch. It belongs to the user, and
 * so can be named by its id from any connection. */
#include "client/lib/launch/check.h"
#include "client/lib/launch/grid.h"
#include "client/lib/link/event.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "client/lib/memory/buffer.h"

#include <utlist.h>

static const heddle_stop *import_stop(struct arena *arena, const Hd__Stop *stop) {
  heddle_stop imported = {
      .reason = (heddle_stop_reason)stop->reason,
      .line = stop->line,
      .file = stop->file,
      .function = stop->function,
      .message = stop->message,
      .threads = stop->threads,
      .thread = stop->thread,
      .serial = stop->serial,
  };
  return arena_copy(arena, &imported, sizeof imported);
}

static bool import_job(struct arena *arena, const Hd__Job *job, heddle_job_info *info) {
  static const Hd__Stop unexplained = HD__STOP__INIT;
  bool stopped = job->state == HD__JOB__STATE__STOPPED;
  const heddle_stop *stop =
      stopped ? import_stop(arena, job->stop ? job->stop : &unexplained) : NULL;
  heddle_grid *grid = arena_alloc(arena, sizeof *grid);
  heddle_job_share **shares = item_pointers(arena, job->n_shares, sizeof **shares);
  const heddle_check_report *check = job->check ? check_import(arena, job->check) : NULL;
  if (!grid || !shares || (stopped && !stop) || (job->check && !check))
    return false;
  GRID_IMPORT(job, grid);
  uint64_t groups = 1;
  for (size_t axis = 0; axis < 3; axis++)
    groups *= heddle_ceil_div(grid->global[axis], grid->local[axis]);
  for (size_t i = 0; i < job->n_shares; i++) {
    const Hd__Share *share = job->shares[i];
    *shares[i] = (heddle_job_share){share->device, share->groups, share->batches, share->busy_ns};
  }
  *info = (heddle_job_info){
      .id = job->id,
      .state = (heddle_job_state)job->state,
      .status = (heddle_status)job->status,
      .message = job->message,
      .kernel = job->kernel,
      .path = job->path,
      .unsplit_reason = job->unsplit_reason,
      .note = job->note,
      .waiting_for = job->waiting_for,
      .grid = grid,
      .groups = groups,
      .groups_done = job->groups_done,
      .queued_ns = job->queued_ns,
      .running_ns = job->running_ns,
      .remaining_ns = job->remaining_ns,
      .shares = (const heddle_job_share *const *)shares,
      .share_count = (uint32_t)job->n_shares,
      .priority = (heddle_priority)job->priority,
      .cache_hit = job->cache_hit,
      .detached = job->detached,
      .resumable = job->resumable,
      .stop = stop,
      .tuned = job->tuned,
      .check = check,
      .memory_bytes = job->memory_bytes,
      .user = job->user,
      .tag = job->tag,
      .results_ns = job->results_ns,
      .native_reason = job->native_reason,
  };
  return true;
}

/* Takes over `arena`, in which `job` lives. */
static heddle_status hand_out(struct arena *arena, const Hd__Job *job,
                              const heddle_job_info **info) {
  heddle_job_info *result = result_new(sizeof *result, arena);
  if (!result || !job || !import_job(result_arena(result), job, result))
    return result_abandon(result);
  *info = result;
  return HEDDLE_OK;
}

static heddle_status ask_for_job(heddle_connection *connection, Hd__Request *request,
                                 const heddle_job_info **info) {
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, request, HD__REPLY__BODY_JOB, &arena, &reply));
  return hand_out(&arena, reply->job, info);
}

heddle_status heddle_event_job(heddle_event *event, const heddle_job_info **info) {
  REQUIRE(event);
  REQUIRE(info);
  ENTER(event->object.connection);
  if (event->kind != EVENT_LAUNCH && event->kind != EVENT_JOB_WATCH)
    return fail(HEDDLE_INVALID, "the event is neither a launch's nor a watch's");
  if (event->status == HEDDLE_PENDING) {
    Hd__Request request = REQUEST(EVENT_JOB, event_job, event->object.id);
    if (event->kind == EVENT_JOB_WATCH)
      request = (Hd__Request)REQUEST(JOB_GET, job_get, event->watched_job);
    /* If the daemon has forgotten it, its completion came before the answer. */
    heddle_status status = ask_for_job(entered, &request, info);
    if (status != HEDDLE_NOT_FOUND || event->status == HEDDLE_PENDING)
      return status;
  }
  if (!event->job.data) {
    TRY(connection_alive(entered));
    return fail_no_memory();
  }
  struct arena arena = {0};
  const Hd__Job *job = arena_unpack(&arena, &hd__job__descriptor, event->job.data, event->job.len);
  return hand_out(&arena, job, info);
}

heddle_status heddle_job_get(heddle_connection *connection, uint64_t job,
                             const heddle_job_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  ENTER(connection);
  Hd__Request request = REQUEST(JOB_GET, job_get, job);
  return ask_for_job(connection, &request, info);
}

static heddle_status list_jobs(heddle_connection *connection, Hd__Request request,
                               const heddle_job_list **list) {
  REQUIRE(connection);
  REQUIRE(list);
  ENTER(connection);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_JOBS, &arena, &reply));

  size_t count = reply->jobs->n_items;
  heddle_job_info **items = item_pointers(&arena, count, sizeof **items);
  heddle_job_list *result = result_new(sizeof *result, &arena);
  if (!items || !result)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++)
    if (!import_job(result_arena(result), reply->jobs->items[i], items[i]))
      return result_abandon(result);
  *result = (heddle_job_list){count, (const heddle_job_info *const *)items, reply->jobs->left_out};
  *list = result;
  return HEDDLE_OK;
}

heddle_status heddle_job_query(heddle_connection *connection, const heddle_job_list **list) {
  return list_jobs(connection, (Hd__Request)REQUEST(JOB_QUERY, job_query, &empty_message), list);
}

heddle_status heddle_job_query_all(heddle_connection *connection, const heddle_job_list **list) {
  return list_jobs(connection, (Hd__Request)REQUEST(JOB_QUERY_ALL, job_query_all, &empty_message),
                   list);
}

/* The watch is listed before the lock is dropped, since its completion may follow the answer at
 * once. */
static heddle_status start_watch(heddle_connection *connection, Hd__Request *request,
                                 heddle_event *watch) {
  struct arena arena = {0};
  struct call *call;
  Hd__Reply *reply;
  TRY(request_begin(connection, request, &arena, &call));
  watch->object.id = request->id;
  object_retain(watch);
  DL_APPEND(connection->job_watches, watch);
  heddle_status status = request_wait(connection, call, HD__REPLY__BODY__NOT_SET, &reply);
  arena_free(&arena);
  if (status && watch->status == HEDDLE_PENDING)
    job_watch_finish(watch, status, "");
  return status;
}

static heddle_status watch_job(heddle_connection *connection, uint64_t job, Hd__Request *request,
                               heddle_event **event) {
  ENTER(connection);
  heddle_event *watch;
  TRY(event_create(connection, EVENT_JOB_WATCH, &watch));
  watch->watched_job = job;
  heddle_status status = start_watch(connection, request, watch);
  if (status)
    object_drop(watch);
  else
    *event = watch;
  return status;
}

heddle_status heddle_job_watch(heddle_connection *connection, uint64_t job, heddle_event **event) {
  REQUIRE(connection);
  REQUIRE(event);
  Hd__Request request = REQUEST(JOB_WATCH, job_watch, job);
  return watch_job(connection, job, &request, event);
}

heddle_status heddle_job_watch_stop(heddle_connection *connection, uint64_t job,
                                    heddle_event **event) {
  REQUIRE(connection);
  REQUIRE(event);
  Hd__Request request = REQUEST(JOB_WATCH_STOP, job_watch_stop, job);
  return watch_job(connection, job, &request, event);
}

static heddle_status wait_and_report(heddle_event *event, const heddle_job_info **info) {
  TRY(heddle_event_wait(event, HEDDLE_FOREVER));
  return info ? heddle_event_job(event, info) : HEDDLE_OK;
}

heddle_status heddle_job_wait_stop(heddle_connection *connection, uint64_t job,
                                   const heddle_job_info **info) {
  REQUIRE(connection);
  heddle_event *watch;
  TRY(heddle_job_watch_stop(connection, job, &watch));
  heddle_status status = wait_and_report(watch, info);
  heddle_event_release(watch);
  return status;
}

/* A job that has ended answers through its launch's event, so that its queue learns that the
 * program has been told, and so that it does not matter if the daemon has forgotten the job. */
heddle_status heddle_event_wait_stop(heddle_event *launch, const heddle_job_info **info) {
  REQUIRE(launch);
  const heddle_job_info *found = NULL;
  heddle_status status = heddle_event_job(launch, &found);
  if (!found)
    return status;
  uint64_t job = found->id;
  heddle_free(found);

  heddle_event *watch;
  status = heddle_job_watch_stop(launch->object.connection, job, &watch);
  if (status)
    return status == HEDDLE_NOT_FOUND ? wait_and_report(launch, info) : status;
  heddle_event_wait(watch, HEDDLE_FOREVER);
  found = NULL;
  status = heddle_event_job(watch, &found);
  heddle_event_release(watch);
  if (!found)
    return status;
  bool stopped = found->state == HEDDLE_JOB_STOPPED;
  if (stopped && info)
    *info = found;
  else
    heddle_free(found);
  return stopped ? HEDDLE_OK : wait_and_report(launch, info);
}

heddle_status heddle_job_cancel(heddle_connection *connection, uint64_t job) {
  REQUIRE(connection);
  ENTER(connection);
  Hd__Request request = REQUEST(JOB_CANCEL, job_cancel, job);
  return request_confirm(connection, &request);
}

heddle_status heddle_job_buffer(heddle_connection *connection, uint64_t job, const char *argument,
                                heddle_buffer **buffer) {
  REQUIRE(connection);
  REQUIRE(argument);
  REQUIRE(buffer);
  ENTER(connection);
  Hd__JobBuffer wanted = HD__JOB_BUFFER__INIT;
  wanted.job = job;
  wanted.argument = (char *)argument;
  Hd__Request request = REQUEST(JOB_BUFFER, job_buffer, &wanted);
  return buffer_open(connection, &request, buffer);
}

heddle_status heddle_job_untether(heddle_connection *connection, uint64_t job) {
  REQUIRE(connection);
  ENTER(connection);
  Hd__Request request = REQUEST(JOB_UNTETHER, job_untether, job);
  return request_confirm(connection, &request);
}

heddle_status heddle_job_collect(heddle_connection *connection, uint64_t job,
                                 const char *const *arguments, size_t count) {
  REQUIRE(connection);
  for (size_t i = 0; i < count; i++)
    if (!arguments || !arguments[i])
      return fail(HEDDLE_INVALID, "arguments[%zu] is NULL", i);
  ENTER(connection);
  Hd__JobCollect stored = HD__JOB_COLLECT__INIT;
  stored.job = job;
  stored.arguments = (char **)arguments;
  stored.n_arguments = count;
  Hd__Request request = REQUEST(JOB_COLLECT, job_collect, &stored);
  return request_confirm(connection, &request);
}
