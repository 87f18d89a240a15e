/* The public calls that ask about the daemon as a whole: its state, its cache, and the connection's
 * trace. Each makes one request, and turns the reply into a report for heddle_free() (result.h). */
#include "client/lib/link/remote.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"

heddle_status heddle_trace_collect(heddle_connection *connection, const heddle_trace **trace) {
  REQUIRE(connection);
  REQUIRE(trace);
  ENTER(connection);
  Hd__Request request = REQUEST(TRACE_COLLECT, trace_collect, &empty_message);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_TRACE, &arena, &reply));

  size_t count = reply->trace->n_items;
  heddle_span **items = item_pointers(&arena, count, sizeof **items);
  heddle_trace *result = result_new(sizeof *result, &arena);
  if (!items || !result)
    return result_abandon(result);
  for (size_t i = 0; i < count; i++) {
    const Hd__Span *span = reply->trace->items[i];
    *items[i] = (heddle_span){(heddle_span_kind)span->kind,
                              span->device,
                              span->job,
                              remote_time(connection, span->started_ns),
                              remote_time(connection, span->ended_ns),
                              span->first,
                              span->count};
  }
  *result = (heddle_trace){count, (const heddle_span *const *)items, reply->trace->dropped};
  *trace = result;
  return HEDDLE_OK;
}

heddle_status heddle_daemon_query(heddle_connection *connection, const heddle_daemon_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  ENTER(connection);
  Hd__Request request = REQUEST(DAEMON_QUERY, daemon_query, &empty_message);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_DAEMON, &arena, &reply));

  const Hd__DaemonState *state = reply->daemon;
  const char *url = arena_string(&arena, connection->url);
  heddle_worker_info **workers = item_pointers(&arena, state->n_workers, sizeof **workers);
  heddle_daemon_info *result = result_new(sizeof *result, &arena);
  if (!url || !workers || !result)
    return result_abandon(result);
  for (size_t i = 0; i < state->n_workers; i++) {
    const Hd__WorkerState *worker = state->workers[i];
    *workers[i] = (heddle_worker_info){worker->pid, worker->device, worker->state};
  }
  *result = (heddle_daemon_info){
      .version = state->version,
      .url = url,
      .pid = state->pid,
      .on_demand = state->on_demand,
      .sandboxed = state->sandboxed,
      .uptime_ns = state->uptime_ns,
      .clients = state->clients,
      .jobs_queued = state->jobs_queued,
      .jobs_running = state->jobs_running,
      .jobs_ended = state->jobs_ended,
      .buffers = state->buffers,
      .buffer_bytes = state->buffer_bytes,
      .uploaded_bytes = state->uploaded_bytes,
      .downloaded_bytes = state->downloaded_bytes,
      .workers = (const heddle_worker_info *const *)workers,
      .worker_count = (uint32_t)state->n_workers,
  };
  *info = result;
  return HEDDLE_OK;
}

heddle_status heddle_daemon_shutdown(heddle_connection *connection, bool force) {
  REQUIRE(connection);
  ENTER(connection);
  Hd__Shutdown shutdown = HD__SHUTDOWN__INIT;
  shutdown.force = force;
  Hd__Request request = REQUEST(SHUTDOWN, shutdown, &shutdown);
  TRY(connection_alive(connection));
  /* The daemon may be gone before its answer has been read. */
  heddle_status status = request_confirm(connection, &request);
  if (status && status != HEDDLE_DISCONNECTED)
    return status;
  while (!connection->lost)
    connection_wait(connection, HEDDLE_FOREVER);
  return HEDDLE_OK;
}

heddle_status heddle_cache_query(heddle_connection *connection, const heddle_cache_info **info) {
  REQUIRE(connection);
  REQUIRE(info);
  ENTER(connection);
  Hd__Request request = REQUEST(CACHE_QUERY, cache_query, &empty_message);
  struct arena arena = {0};
  Hd__Reply *reply;
  TRY(request_call(connection, &request, HD__REPLY__BODY_CACHE, &arena, &reply));

  const Hd__CacheState *state = reply->cache;
  heddle_cache_entry **items = item_pointers(&arena, state->n_items, sizeof **items);
  heddle_cache_info *result = result_new(sizeof *result, &arena);
  if (!items || !result)
    return result_abandon(result);
  for (size_t i = 0; i < state->n_items; i++) {
    const Hd__CacheItem *item = state->items[i];
    *items[i] =
        (heddle_cache_entry){item->key, item->path, item->device, item->bytes, item->last_used};
  }
  *result = (heddle_cache_info){state->directory, state->bytes, state->limit_bytes, state->n_items,
                                (const heddle_cache_entry *const *)items};
  *info = result;
  return HEDDLE_OK;
}

heddle_status heddle_cache_clear(heddle_connection *connection) {
  REQUIRE(connection);
  ENTER(connection);
  Hd__Request request = REQUEST(CACHE_CLEAR, cache_clear, &empty_message);
  return request_confirm(connection, &request);
}
