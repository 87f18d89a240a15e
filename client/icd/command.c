#include "command.h"

#include "subqueues.h"

enum { MAX_WAIT_LIST = 4096 }; /* libheddle's limit */

static void destroy_event(void *object) {
  cl_event event = object;
  if (event->user_status == CL_SUBMITTED)
    gate_open(event->gates);
  host_sync_forget(event);
  heddle_event_release(event->handle);
  heddle_event_release(event->pulled);
  object_release(event->queue);
}

/* Whether the program's memory is touched, or the program is woken, at this command's turn. */
static bool involves_host(const struct command *command) {
  switch (command->type) {
  case CL_COMMAND_NDRANGE_KERNEL:
  case CL_COMMAND_TASK:
  case CL_COMMAND_COPY_BUFFER:
  case CL_COMMAND_COPY_BUFFER_RECT:
  case CL_COMMAND_FILL_BUFFER:
  case CL_COMMAND_BARRIER:
    return false;
  default:
    return true;
  }
}

/* The lock must be given up before an error is translated, since that may call the program. */
static void unlock(struct command *command) {
  if (!command->locked)
    return;
  if (involves_host(command))
    host_sync_close(command->queue);
  if (command->subqueue && is_out_of_order(command->queue))
    subqueues_record(command);
  pthread_mutex_unlock(&command->queue->lock);
  command->locked = false;
}

void command_free(struct command *command) {
  unlock(command);
  host_sync_abandon(command);
  free(command->awaited);
  heddle_event_release(command->folded);
  heddle_event_release(command->event);
  heddle_event_release(command->pulled);
}

/* Leaves room for a barrier. */
static cl_int read_wait_list(struct command *command) {
  cl_uint count = command->ordering.count;
  heddle_event **handles = command->awaited = calloc((size_t)count + 1, sizeof(heddle_event *));
  REQUIRE(handles, CL_OUT_OF_HOST_MEMORY);
  command->after = (heddle_wait_list){count, handles};
  for (cl_uint i = 0; i < count; i++) {
    cl_event event = command->ordering.after[i];
    REQUIRE(is_a(event, EVENT), CL_INVALID_EVENT_WAIT_LIST);
    REQUIRE(event->object.context == command->queue->object.context, CL_INVALID_CONTEXT);
    handles[i] = event_completion(event);
    command->gates = gates_union(command->gates, event->gates);
    command->may_stop |= event->may_stop && !has_completed(handles[i]);
    if (event->queue != command->queue)
      host_sync_pin(event);
  }
  return CL_SUCCESS;
}

/* Has markers wait for the end of a list that is too long. */
static heddle_status fold_wait_list(struct command *command) {
  while (command->after.count > MAX_WAIT_LIST) {
    size_t kept = command->after.count - MAX_WAIT_LIST;
    heddle_event *marker;
    heddle_status status = heddle_enqueue_marker(
        command->handle, &(heddle_wait_list){MAX_WAIT_LIST, command->awaited + kept}, &marker);
    if (status)
      return status;
    heddle_event_release(command->folded);
    command->awaited[kept] = command->folded = marker;
    command->after.count = kept + 1;
  }
  return HEDDLE_OK;
}

static heddle_status place(struct command *command) {
  heddle_status status = HEDDLE_OK;
  if (is_out_of_order(command->queue))
    status = subqueues_place(command);
  else
    command->subqueue = &command->queue->main;
  if (status)
    return status;
  command->handle = command->subqueue->handle;
  return fold_wait_list(command);
}

cl_int command_begin(struct command *command, cl_command_queue queue, cl_command_type type,
                     struct ordering ordering, const cl_mem memories[2]) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  cl_context context = queue->object.context;
  for (int i = 0; i < 2; i++)
    REQUIRE(!memories[i] || memories[i]->object.context == context, CL_INVALID_CONTEXT);
  REQUIRE(!ordering.count == !ordering.after, CL_INVALID_EVENT_WAIT_LIST);
  *command = (struct command){.queue = queue, .type = type, .ordering = ordering};
  bool unordered = is_out_of_order(queue);
  command->done = ordering.event || ordering.blocking || unordered ? &command->event : NULL;
  if (ordering.count || unordered)
    TRY(read_wait_list(command));
  pthread_mutex_lock(&queue->lock);
  command->locked = true;
  if (ordering.count || unordered || involves_host(command))
    host_sync_close(queue);
  heddle_status status = place(command);
  return status ? command_end(command, status, CL_INVALID_VALUE) : CL_SUCCESS;
}

cl_int command_use(struct command *command, cl_mem memory, const heddle_region *region,
                   enum use use) {
  size_t span = (region->depth - 1) * region->slice_pitch +
                (region->height - 1) * region->row_pitch + region->width;
  if (span != region->width * region->height * region->depth && use == USE_OVERWRITE)
    use = USE_WRITE;
  if (span != region->width * region->height * region->depth && use == USE_REFILLED)
    use = USE_READ;
  heddle_status status = host_sync_before(command, memory, region->offset, span, use);
  return status ? command_end(command, status, CL_INVALID_VALUE) : CL_SUCCESS;
}

heddle_status command_wait(heddle_event *event, heddle_event *pulled, uint64_t timeout_ns) {
  heddle_status status = heddle_event_wait(pulled ? pulled : event, timeout_ns);
  heddle_status own =
      pulled && status && status != HEDDLE_PENDING ? heddle_event_poll(event) : HEDDLE_OK;
  return own ? own : status;
}

static cl_int create_event(const struct command *command, cl_event *made) {
  cl_command_queue queue = command->queue;
  cl_event event = *made =
      object_create(sizeof *event, EVENT, queue->object.context, destroy_event);
  REQUIRE(event, CL_OUT_OF_HOST_MEMORY);
  event->queue = object_retain(queue);
  event->subqueue = command->subqueue;
  event->type = command->type;
  event->gates = command->gates;
  event->may_stop = command->may_stop;
  event->number = queue->commands;
  return host_sync_observe(event);
}

cl_int command_end(struct command *command, heddle_status status, cl_int invalid) {
  cl_context context = command->queue->object.context;
  cl_event event = NULL;
  uint64_t number = command->queue->commands += !status;
  struct subqueue *in_order = &command->queue->main;
  if (!status && command->subqueue == in_order)
    command->gates = in_order->gates = gates_union(in_order->gates, command->gates);
  if (!status)
    status = host_sync_after(command);
  cl_int error = !status && command->ordering.event ? create_event(command, &event) : CL_SUCCESS;
  unlock(command);
  if (!error)
    error = translate(context, status, invalid);
  if (!error && command->ordering.blocking) {
    error = translate(context, command_wait(command->event, command->pulled, HEDDLE_FOREVER),
                      CL_INVALID_OPERATION);
    callbacks_settle(command->queue);
    if (error) {
      command->queue->reported = number;
      command->queue->failure_told = true;
    }
  }
  if (error || !event) {
    object_release(event);
    return error;
  }
  event->handle = command->event;
  event->pulled = command->pulled;
  command->event = command->pulled = NULL;
  *command->ordering.event = event;
  return CL_SUCCESS;
}

cl_int command_end_idle(struct command *command) {
  return command_end(command,
                     heddle_enqueue_marker(command->handle, &command->after, command->done),
                     CL_INVALID_VALUE);
}

cl_int command_end_empty(struct command *command) {
  REQUIRE(native_accepts_empty(command->queue->rules, command->type), CL_INVALID_VALUE);
  return command_end_idle(command);
}

static cl_int create_user_event(cl_context context, cl_event *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  cl_event event = *made = object_create(sizeof *event, EVENT, context, destroy_event);
  REQUIRE(event, CL_OUT_OF_HOST_MEMORY);
  event->type = CL_COMMAND_USER;
  event->user_status = CL_SUBMITTED;
  event->gates = gate_create();
  return translate(context, heddle_user_event_create(connection, &event->handle), CL_INVALID_VALUE);
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
  cl_event made = NULL;
  return object_result(create_user_event(context, &made), &made, error);
}
