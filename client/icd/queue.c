/* Making command queues and waiting for them, and markers and barriers. */
#include "subqueues.h"

#include <sys/param.h>

#define HOST_PROPERTIES (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)
#define DEVICE_PROPERTIES (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

/* What a program asks of a new queue. A hint is 0 if it is not given. */
struct wishes {
  cl_command_queue_properties properties;
  cl_queue_properties priority;
  cl_queue_properties throttle; /* which Heddle has no use for */
  const cl_queue_properties *list;
  size_t list_bytes;
};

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
  if (queue->commands && subqueues_collect(queue) == HEDDLE_OK &&
      heddle_enqueue_marker(queue->main.handle, NULL, &marker) == HEDDLE_OK)
    heddle_event_notify(marker, report_last_failure, NULL);
  heddle_event_release(marker);
  subqueues_free(queue);
  heddle_queue_release(queue->main.handle);
  free(queue->property_list);
  pthread_mutex_destroy(&queue->lock);
}

/* Both kinds of hint have the same three levels. */
static cl_int check_hint(cl_device_id device, const char *extension, cl_queue_properties level) {
  bool known = level == CL_QUEUE_PRIORITY_HIGH_KHR || level == CL_QUEUE_PRIORITY_MED_KHR ||
               level == CL_QUEUE_PRIORITY_LOW_KHR;
  return !level || (known && device_has(device, extension)) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int check_wishes(cl_device_id device, const struct wishes *wishes) {
  cl_command_queue_properties offered = device_number(device, CL_DEVICE_QUEUE_PROPERTIES);
  cl_bitfield known = HOST_PROPERTIES | (wishes->list ? DEVICE_PROPERTIES : 0);
  REQUIRE(!(wishes->properties & ~known), CL_INVALID_VALUE);
  REQUIRE(!(wishes->properties & ~(offered & HOST_PROPERTIES)), CL_INVALID_QUEUE_PROPERTIES);
  TRY(check_hint(device, "cl_khr_priority_hints", wishes->priority));
  return check_hint(device, "cl_khr_throttle_hints", wishes->throttle);
}

static cl_int create(cl_context context, cl_device_id device, const struct wishes *wishes,
                     cl_command_queue *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(context_has(context, device), CL_INVALID_DEVICE);
  TRY(check_wishes(device, wishes));
  cl_command_queue queue = *made = object_create(sizeof *queue, QUEUE, context, destroy);
  REQUIRE(queue, CL_OUT_OF_HOST_MEMORY);
  pthread_mutex_init(&queue->lock, NULL);
  queue->device = device;
  queue->rules = native_rules_of(device);
  queue->properties = wishes->properties;
  if (wishes->list) {
    REQUIRE(queue->property_list = malloc(wishes->list_bytes), CL_OUT_OF_HOST_MEMORY);
    memcpy(queue->property_list, wishes->list, queue->property_bytes = wishes->list_bytes);
  }
  heddle_priority priority = wishes->priority == CL_QUEUE_PRIORITY_HIGH_KHR ? HEDDLE_PRIORITY_HIGH
                             : wishes->priority == CL_QUEUE_PRIORITY_LOW_KHR
                                 ? HEDDLE_PRIORITY_LOW
                                 : HEDDLE_PRIORITY_NORMAL;
  queue->options = (heddle_queue_options)HEDDLE_OPTIONS(
      heddle_queue_options, .devices = device->selection, .priority = priority,
      .allow_mapped = true, .report_starts = true);
  return translate(context, heddle_queue_create(connection, &queue->options, &queue->main.handle),
                   CL_INVALID_DEVICE);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *error) {
  cl_command_queue made = NULL;
  const struct wishes wishes = {.properties = properties};
  return object_result(create(context, device, &wishes, &made), &made, error);
}

static cl_int read_list(const cl_queue_properties *list, struct wishes *wishes) {
  const cl_queue_properties *at = list;
  for (; at && *at; at += 2) {
    for (const cl_queue_properties *earlier = list; earlier < at; earlier += 2)
      REQUIRE(*earlier != *at, CL_INVALID_VALUE);
    if (*at == CL_QUEUE_PROPERTIES)
      wishes->properties = at[1];
    else if (*at == CL_QUEUE_PRIORITY_KHR)
      wishes->priority = at[1];
    else if (*at == CL_QUEUE_THROTTLE_KHR)
      wishes->throttle = at[1];
    else
      REQUIRE(*at == CL_QUEUE_SIZE, CL_INVALID_VALUE); /* only a device queue has a size */
  }
  wishes->list = list;
  wishes->list_bytes = list ? (size_t)(at + 1 - list) * sizeof *list : 0;
  return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties *list,
                                                    cl_int *error) {
  cl_command_queue made = NULL;
  struct wishes wishes = {0};
  cl_int wrong = read_list(list, &wishes);
  return object_result(wrong ? wrong : create(context, device, &wishes, &made), &made, error);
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
  case CL_QUEUE_PROPERTIES_ARRAY:
    return give(answer, queue->property_list, queue->property_bytes);
  case CL_QUEUE_DEVICE_DEFAULT:
    return GIVE(cl_command_queue, NULL);
  case CL_QUEUE_SIZE: /* it is no device queue */
    return CL_INVALID_COMMAND_QUEUE;
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clFlush(cl_command_queue queue) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  return translate(queue->object.context, heddle_queue_flush(queue->main.handle),
                   CL_INVALID_OPERATION);
}

/* On an out-of-order queue, `main` only repeats the failures of the other subqueues. */
static cl_int finish_subqueues(cl_command_queue queue) {
  cl_context context = queue->object.context;
  cl_int first = CL_SUCCESS;
  for (const struct subqueue *each = queue->subqueues; each; each = each->next) {
    cl_int error = translate(context, heddle_queue_finish(each->handle), CL_INVALID_OPERATION);
    first = first ? first : error;
  }
  heddle_status status = heddle_queue_finish(queue->main.handle);
  if (first || (is_out_of_order(queue) && status == HEDDLE_DEPENDENCY_FAILED))
    return first;
  return translate(context, status, CL_INVALID_OPERATION);
}

/* Commands that the program has ended through a user event are no failure of the queue. */
cl_int clFinish(cl_command_queue queue) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  pthread_mutex_lock(&queue->lock);
  uint64_t commands = queue->commands;
  host_sync_close(queue);
  pthread_mutex_unlock(&queue->lock);
  cl_int error = finish_subqueues(queue);
  callbacks_settle(queue);
  if (!error && queue->failed > queue->reported)
    error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  if (error) {
    queue->reported = MAX(commands, queue->failed);
    queue->failure_told = true;
  }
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
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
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
