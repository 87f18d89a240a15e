/* What every clEnqueue call does around its one call to libheddle: it checks the queue and the wait
 * list, keeps CL_MEM_USE_HOST_PTR memory current, waits if the call is a blocking one, and wraps
 * the event. An entry point opens with BEGIN_COMMAND and returns through command_end().
 *
 * The queue's lock is held in between, so that the transfers which host_sync.h adds stay next to
 * their command when several threads share a queue. */
#pragma once

#include "host_sync.h"

/* The last three parameters of such a call, and whether it blocks. */
struct ordering {
  cl_uint count;
  const cl_event *after;
  cl_event *event;
  bool blocking;
};

#define ORDERING_PARAMETERS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define ORDERING(blocking) ((struct ordering){wait_count, wait_list, event, blocking})

struct command {
  cl_command_queue queue;
  bool locked;
  cl_command_type type;
  struct ordering ordering;
  struct subqueue *subqueue;
  heddle_queue *handle; /* that subqueue's, on which to enqueue it */
  heddle_wait_list after;
  heddle_event **awaited; /* the events of `after` */
  heddle_event *folded;   /* NULL, or a marker that stands for part of a very long wait list */
  struct gates gates;
  bool may_stop; /* it is a launch with a breakpoint, or waits for one */
  heddle_event *event;
  heddle_event **done;           /* for libheddle: NULL if nobody needs the event */
  struct written_range *written; /* see host_sync.h */
  heddle_event *pulled;
};

void command_free(struct command *command);

/* Declares `command`, or returns the error. Each `memory` has been checked to be one. */
#define BEGIN_COMMAND(type, ordering, memory, other_memory)                                        \
  __attribute__((cleanup(command_free))) struct command command = {0};                             \
  TRY(command_begin(&command, queue, type, ordering, (cl_mem[]){memory, other_memory}))

cl_int command_begin(struct command *command, cl_command_queue queue, cl_command_type type,
                     struct ordering ordering, const cl_mem memories[2]);

/* Says how the command will use a region that has all its fields and lies within `memory`. Call it
 * once the arguments have been checked, and before the command is enqueued. */
cl_int command_use(struct command *command, cl_mem memory, const heddle_region *region,
                   enum use use);

/* Takes the status of the call, waits if it blocks, and hands out the event. */
cl_int command_end(struct command *command, heddle_status status, cl_int invalid);

/* Ends a command that has nothing to do but keep its place. */
cl_int command_end_idle(struct command *command);

/* The same for a transfer of no bytes, if the device's own driver accepts that. */
cl_int command_end_empty(struct command *command);

/* Waits for a command, and for the pulls after it unless `pulled` is NULL. A failure of the command
 * itself comes before the pulls' own. */
heddle_status command_wait(heddle_event *event, heddle_event *pulled, uint64_t timeout_ns);
