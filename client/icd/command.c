#include "command.h"

static void destroy_event(void *object) {
  cl_event event = object;
  heddle_event_release(event->handle);
  object_release(event->queue);
}

void command_free(struct command *command) {
  free((void *)command->after.events);
  heddle_event_release(command->event);
}

cl_int command_begin(struct command *command, cl_command_queue queue, cl_command_type type,
                     struct ordering ordering, const cl_mem memories[2]) {
  REQUIRE(is_a(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
  cl_context context = queue->object.context;
  for (int i = 0; i < 2; i++)
    REQUIRE(!memories[i] || memories[i]->object.context == context, CL_INVALID_CONTEXT);
  REQUIRE(!ordering.count == !ordering.after, CL_INVALID_EVENT_WAIT_LIST);
  *command = (struct command){.queue = queue, .type = type, .ordering = ordering};
  command->done = ordering.event || ordering.blocking ? &command->event : NULL;
  if (!ordering.count)
    return CL_SUCCESS;
  heddle_event **events = calloc(ordering.count, sizeof(heddle_event *));
  REQUIRE(events, CL_OUT_OF_HOST_MEMORY);
  command->after = (heddle_wait_list){ordering.count, events};
  for (cl_uint i = 0; i < ordering.count; i++) {
    REQUIRE(is_a(ordering.after[i], EVENT), CL_INVALID_EVENT_WAIT_LIST);
    REQUIRE(ordering.after[i]->object.context == context, CL_INVALID_CONTEXT);
    events[i] = ordering.after[i]->handle;
  }
  return CL_SUCCESS;
}

static void let_go(void *memory, heddle_event *event, heddle_status status) {
  (void)event, (void)status;
  object_release(memory);
}

cl_int command_end(struct command *command, heddle_status status, cl_int invalid) {
  cl_context context = command->queue->object.context;
  TRY(translate(context, status, invalid));
  if (command->held && heddle_event_notify(command->event, let_go, object_retain(command->held)))
    object_release(command->held);
  if (command->ordering.blocking)
    TRY(translate(context, heddle_event_wait(command->event, HEDDLE_FOREVER),
                  CL_INVALID_OPERATION));
  if (!command->ordering.event)
    return CL_SUCCESS;
  cl_event event = object_create(sizeof *event, EVENT, context, destroy_event);
  REQUIRE(event, CL_OUT_OF_HOST_MEMORY);
  event->handle = command->event;
  event->queue = object_retain(command->queue);
  event->type = command->type;
  command->event = NULL;
  *command->ordering.event = event;
  return CL_SUCCESS;
}

cl_int command_end_idle(struct command *command) {
  return command_end(command,
                     heddle_enqueue_marker(command->queue->handle, &command->after, command->done),
                     CL_INVALID_VALUE);
}

static cl_int create_user_event(cl_context context, cl_event *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  cl_event event = *made = object_create(sizeof *event, EVENT, context, destroy_event);
  REQUIRE(event, CL_OUT_OF_HOST_MEMORY);
  event->type = CL_COMMAND_USER;
  event->user_status = CL_SUBMITTED;
  return translate(context, heddle_user_event_create(connection, &event->handle), CL_INVALID_VALUE);
}

cl_event clCreateUserEvent(cl_context context, cl_int *error) {
  cl_event made = NULL;
  return object_result(create_user_event(context, &made), &made, error);
}
