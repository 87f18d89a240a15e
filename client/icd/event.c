/* Waiting for events, their callbacks, and queries about them. An event is CL_QUEUED while it waits
 * for a user event, then CL_SUBMITTED, and CL_RUNNING once the daemon has said so. A short command
 * skips that state, and its callbacks for CL_RUNNING come just before those for CL_COMPLETE. */
#include "command.h"

#include <stdio.h>

typedef void CL_CALLBACK event_callback(cl_event, cl_int, void *);

struct subscription {
  struct callback posted;
  cl_event event; /* retained */
  event_callback *callback;
  cl_int status;
  void *context;
};

/* Where the event's callbacks come from, for callbacks.h. */
static const void *source_of(cl_event event) {
  return event->queue ? (const void *)event->queue : event;
}

/* libheddle takes a failure that it has returned as known to the program. clFinish() must still
 * report it if commands were skipped behind this one, or if only a callback has been told. */
static void note_failure(cl_event event, heddle_status status, bool for_callback) {
  cl_command_queue queue = event->queue;
  bool on_purpose =
      status == HEDDLE_DEPENDENCY_FAILED && event->object.context->has_failed_user_event;
  if (on_purpose || atomic_exchange(&event->failure_seen, true))
    return;
  queue->failure_told = true;
  if ((for_callback || event->number != queue->commands) && event->number > queue->failed)
    queue->failed = event->number;
}

static cl_int pending_status(cl_event event) {
  heddle_event_state state = state_of(event->handle);
  if (state != HEDDLE_EVENT_WAITING && state != HEDDLE_EVENT_WITHDRAWN)
    return CL_RUNNING;
  return !event->submitted && gates_any_closed(event->gates) ? CL_QUEUED : CL_SUBMITTED;
}

static cl_int execution_status(cl_event event, uint64_t timeout_ns, bool for_callback) {
  heddle_status status = command_wait(event->handle, event->pulled, timeout_ns);
  if (!event->queue)
    return event->user_status;
  if (status == HEDDLE_PENDING)
    return pending_status(event);
  if (status)
    note_failure(event, status, for_callback);
  return translate(event->object.context, status, CL_INVALID_OPERATION);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  REQUIRE(count && events, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(events[i], EVENT), CL_INVALID_EVENT);
    REQUIRE(events[i]->object.context == events[0]->object.context, CL_INVALID_CONTEXT);
  }
  bool failed = false;
  for (cl_uint i = 0; i < count; i++) {
    cl_event event = object_retain(events[i]); /* a callback may release it */
    failed |= execution_status(event, HEDDLE_FOREVER, false) != CL_COMPLETE;
    callbacks_settle(source_of(event));
    object_release(event);
  }
  return failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t room, void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(event, EVENT), CL_INVALID_EVENT);
  switch (name) {
  case CL_EVENT_COMMAND_QUEUE:
    return GIVE(cl_command_queue, event->queue);
  case CL_EVENT_CONTEXT:
    return GIVE(cl_context, event->object.context);
  case CL_EVENT_COMMAND_TYPE:
    return GIVE(cl_command_type, event->type);
  case CL_EVENT_COMMAND_EXECUTION_STATUS:
    return GIVE(cl_int, execution_status(event, 0, false));
  case CL_EVENT_REFERENCE_COUNT:
    return GIVE(cl_uint, event->object.references);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t room, void *value,
                               size_t *size) {
  struct answer answer = {room, value, size};
  heddle_times times;
  REQUIRE(is_a(event, EVENT), CL_INVALID_EVENT);
  REQUIRE(event->queue && event->queue->properties & CL_QUEUE_PROFILING_ENABLE &&
              execution_status(event, 0, false) == CL_COMPLETE &&
              heddle_event_times(event->handle, &times) == HEDDLE_OK,
          CL_PROFILING_INFO_NOT_AVAILABLE);
  switch (name) {
  case CL_PROFILING_COMMAND_QUEUED:
  case CL_PROFILING_COMMAND_SUBMIT:
    return GIVE(cl_ulong, times.queued_ns);
  case CL_PROFILING_COMMAND_START:
    return GIVE(cl_ulong, times.started_ns);
  case CL_PROFILING_COMMAND_END:
  case CL_PROFILING_COMMAND_COMPLETE:
    return GIVE(cl_ulong, times.ended_ns);
  default:
    return CL_INVALID_VALUE;
  }
}

/* As on other drivers, the commands that are already behind a failed one on its queue fail too. */
static heddle_status withdraw(cl_event event) {
  size_t behind = 0;
  char message[160];
  event->object.context->has_failed_user_event = true;
  skips_are_explained();
  heddle_status status = heddle_user_event_withdraw(event->handle, &behind);
  snprintf(message, sizeof message,
           "a failed user event also ends the commands that were queued behind those that wait "
           "for it: %zu",
           behind);
  if (behind)
    context_warn(event->object.context, message);
  return status;
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  int pending = CL_SUBMITTED;
  REQUIRE(is_a(event, EVENT) && !event->queue, CL_INVALID_EVENT);
  REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE);
  REQUIRE(atomic_compare_exchange_strong(&event->user_status, &pending, status),
          CL_INVALID_OPERATION);
  gate_open(event->gates);
  /* A callback may release the program's last reference. */
  object_retain(event);
  cl_int error =
      translate(event->object.context,
                status ? withdraw(event) : heddle_user_event_complete(event->handle, HEDDLE_OK),
                CL_INVALID_OPERATION);
  callbacks_settle(event);
  object_release(event);
  return error;
}

static void call_back(struct callback *posted) {
  struct subscription *subscription = (struct subscription *)posted;
  cl_int ended = execution_status(subscription->event, 0, true);
  subscription->callback(subscription->event, ended < 0 ? ended : subscription->status,
                         subscription->context);
  object_release(subscription->event);
  free(subscription);
}

static void post(void *context, heddle_event *handle, heddle_status status) {
  (void)handle, (void)status;
  callbacks_post(context);
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_callback *callback, void *context) {
  REQUIRE(is_a(event, EVENT), CL_INVALID_EVENT);
  REQUIRE(callback && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  if (status == CL_SUBMITTED) {
    event->submitted = true;
    callback(event, status, context);
    return CL_SUCCESS;
  }
  struct subscription *subscription = malloc(sizeof *subscription);
  REQUIRE(subscription, CL_OUT_OF_HOST_MEMORY);
  *subscription = (struct subscription){{.run = call_back, .source = source_of(event)},
                                        object_retain(event),
                                        callback,
                                        status,
                                        context};
  if (has_completed(event_completion(event))) {
    call_back(&subscription->posted);
    return CL_SUCCESS;
  }
  heddle_status noted = status == CL_RUNNING
                            ? heddle_event_notify_start(event->handle, post, subscription)
                            : heddle_event_notify(event_completion(event), post, subscription);
  if (noted == HEDDLE_OK)
    return CL_SUCCESS;
  free(subscription);
  cl_int error = translate(event->object.context, noted, CL_INVALID_VALUE);
  object_release(event);
  return error;
}
