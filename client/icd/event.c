/* Waiting for events, and asking about them. An event is submitted until it is complete. */
#include "objects.h"

typedef void CL_CALLBACK event_callback(cl_event, cl_int, void *);

struct subscription {
  cl_event event; /* retained */
  event_callback *callback;
  cl_int status;
  void *context;
};

static cl_int execution_status(cl_event event, heddle_status status) {
  if (!event->queue)
    return event->user_status;
  return status == HEDDLE_PENDING ? CL_SUBMITTED
                                  : translate(event->object.context, status, CL_INVALID_OPERATION);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) {
  REQUIRE(count && events, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(events[i], EVENT), CL_INVALID_EVENT);
    REQUIRE(events[i]->object.context == events[0]->object.context, CL_INVALID_CONTEXT);
  }
  bool failed = false;
  for (cl_uint i = 0; i < count; i++) {
    heddle_status status = heddle_event_wait(events[i]->handle, HEDDLE_FOREVER);
    failed |= execution_status(events[i], status) != CL_COMPLETE;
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
    return GIVE(cl_int, execution_status(event, heddle_event_poll(event->handle)));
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

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  int pending = CL_SUBMITTED;
  REQUIRE(is_a(event, EVENT) && !event->queue, CL_INVALID_EVENT);
  REQUIRE(status <= CL_COMPLETE, CL_INVALID_VALUE);
  REQUIRE(atomic_compare_exchange_strong(&event->user_status, &pending, status),
          CL_INVALID_OPERATION);
  if (status)
    skips_are_explained();
  /* A callback may release the program's last reference. */
  object_retain(event);
  cl_int error = translate(
      event->object.context,
      heddle_user_event_complete(event->handle, status ? HEDDLE_DEPENDENCY_FAILED : HEDDLE_OK),
      CL_INVALID_OPERATION);
  object_release(event);
  return error;
}

static void call_back(void *context, heddle_event *handle, heddle_status status) {
  (void)handle;
  struct subscription *subscription = context;
  cl_int ended = execution_status(subscription->event, status);
  subscription->callback(subscription->event, ended < 0 ? ended : subscription->status,
                         subscription->context);
  object_release(subscription->event);
  free(subscription);
}

cl_int clSetEventCallback(cl_event event, cl_int status, event_callback *callback, void *context) {
  REQUIRE(is_a(event, EVENT), CL_INVALID_EVENT);
  REQUIRE(callback && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  if (status == CL_SUBMITTED) {
    callback(event, status, context);
    return CL_SUCCESS;
  }
  struct subscription *subscription = malloc(sizeof *subscription);
  REQUIRE(subscription, CL_OUT_OF_HOST_MEMORY);
  *subscription = (struct subscription){object_retain(event), callback, status, context};
  heddle_status noted = heddle_event_notify(event->handle, call_back, subscription);
  if (noted == HEDDLE_OK)
    return CL_SUCCESS;
  free(subscription);
  cl_int error = translate(event->object.context, noted, CL_INVALID_VALUE);
  object_release(event);
  return error;
}
