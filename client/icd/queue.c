/* Command queues, which all run in order, and markers and barriers. */
#include "command.h"

#include <sys/param.h>

static void report_last_failure(void *unused, heddle_event *marker, heddle_status status) {
  (void)unused;
  if (status)
    translate(NULL, heddle_event_poll(marker), CL_INVALID_OPERATION);
}

/* No call can return a failure of its commands any more, so stderr is told. */
static void destroy(void *object) {
  cl_command_queue queue = object;
  host_sync_close(queue);
  heddle_event *marker = NULL;
  if (queue->commands && heddle_enqueue_marker(queue->handle, NULL, &marker) == HEDDLE_OK)
    heddle_event_notify(marker, report_last_failure, NULL);
  heddle_event_release(marker);
  heddle_queue_release(queue->handle);
  pthread_mutex_destroy(&queue->lock);
}

static cl_int create(cl_context context, cl_device_id device,
                     cl_command_queue_properties properties, cl_command_queue *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(context_has(context, device), CL_INVALID_DEVICE);
  cl_command_queue_properties others = properties & ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
  REQUIRE(others != CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_INVALID_QUEUE_PROPERTIES);
  REQUIRE(!others, CL_INVALID_VALUE);
  cl_command_queue queue = *made = object_create(sizeof *queue, QUEUE, context, destroy);
  REQUIRE(queue, CL_OUT_OF_HOST_MEMORY);
  pthread_mutex_init(&queue->lock, NULL);
  queue->device = device;
  queue->properties = properties;
  const heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = device->selection);
  return translate(context, heddle_queue_create(connection, &options, &queue->handle),
                   CL_INVALID_DEVICE);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error) {
  cl_command_queue made = NULL;
  return object_result(create(context, device, properties, &made), &made, error);
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list,
                                                    cl_int *error) {
  cl_command_queue_properties properties = 0;
  for (; list && list[0]; list += 2)
    properties |= list[0] == CL_QUEUE_PROPERTIES ? list[1] : CL_QUEUE_ON_DEVICE;
  return clCreateCommandQueue(context, device, properties, error);
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info name, size_t room,
                             void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  switch (name) {
  case CL_QUEUE_CONTEXT:
    return GIVE(cl_context, queue->object.context);
  case CL_QUEUE_DEVICE:
    return GIVE(cl_device_id, queue->device);
  case CL_QUEUE_REFERENCE_COUNT:
    return GIVE(cl_uint, queue->object.references);
  case CL_QUEUE_PROPERTIES:
    return GIVE(cl_command_queue_properties, queue->properties);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clFlush(cl_command_queue queue) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  return translate(queue->object.context, heddle_queue_flush(queue->handle), CL_INVALID_OPERATION);
}

/* Commands that the program has ended through a user event are no failure of the queue. */
cl_int clFinish(cl_command_queue queue) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  pthread_mutex_lock(&queue->lock);
  uint64_t commands = queue->commands;
  host_sync_close(queue);
  pthread_mutex_unlock(&queue->lock);
  heddle_status status = heddle_queue_finish(queue->handle);
  cl_int error = translate(queue->object.context, status, CL_INVALID_OPERATION);
  callbacks_settle(queue);
  if (!error && queue->failed > queue->reported)
    error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (error)
    queue->reported = MAX(commands, queue->failed);
  return error;
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, ORDERING_PARAMETERS) {
  BEGIN_COMMAND(CL_COMMAND_MARKER, ORDERING(false), NULL, NULL);
  return command_end_idle(&command);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, ORDERING_PARAMETERS) {
  BEGIN_COMMAND(CL_COMMAND_BARRIER, ORDERING(false), NULL, NULL);
  return command_end_idle(&command);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event) {
  REQUIRE(event, CL_INVALID_VALUE);
  return clEnqueueMarkerWithWaitList(queue, 0, NULL, event);
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *events) {
  REQUIRE(count && events, CL_INVALID_VALUE);
  cl_int error = clEnqueueBarrierWithWaitList(queue, count, events, NULL);
  return error == CL_INVALID_EVENT_WAIT_LIST ? CL_INVALID_EVENT : error;
}
