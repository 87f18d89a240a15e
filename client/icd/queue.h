/* Command queues and events.
 *
 * libheddle's queues all run in order. An in-order OpenCL queue is one of them, and an out-of-order
 * queue spreads its commands over several, which subqueues.h explains. */
#pragma once

#include "gates.h"
#include "native_rules.h"
#include "objects.h"

/* More buffers than most kernels take, each with a push and a pull. */
enum { MAX_OPEN_VISITS = 32 };

struct subqueue {
  heddle_queue *handle;
  struct gates gates; /* that hold up its newest command */

  /* For an out-of-order queue's own, other than `main`. */
  heddle_event *last; /* the completion of its newest command; retained, and may be NULL */
  uint64_t number;    /* of that command */
  bool collected;     /* `main` waits for `last` */
  bool may_stop;      /* one of its commands since it was last idle did */
  struct subqueue *next;
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's header names them
struct _cl_command_queue {
  struct object object;
  cl_device_id device;
  const struct native_rules *rules;
  cl_command_queue_properties properties;
  cl_queue_properties *property_list; /* as the program gave it, or NULL */
  size_t property_bytes;
  heddle_queue_options options; /* of each subqueue */

  /* Commands are numbered from 1. clFinish() fails if `failed` is past `reported`. */
  atomic_uint_fast64_t commands;
  atomic_uint_fast64_t failed;   /* the latest whose failure has shown only in its event */
  atomic_uint_fast64_t reported; /* up to here, a call has returned the failures */

  pthread_mutex_t lock;                       /* see command.h */
  struct subqueue main;                       /* takes every command of an in-order queue */
  struct visit *open_visits[MAX_OPEN_VISITS]; /* see host_sync.h */
  size_t open_visit_count;

  /* See subqueues.h. */
  struct subqueue *_Atomic subqueues; /* only grows, at its head, so walking it needs no lock */
  heddle_event *barrier;              /* retained; NULL once it is known to have succeeded */
  struct gates barrier_gates;
  atomic_bool failure_told; /* the program has heard of a failure since its last command */
};

struct _cl_event {
  struct object object;
  heddle_event *handle;
  cl_command_queue queue;    /* retained; NULL for a user event */
  struct subqueue *subqueue; /* that has its command */
  cl_command_type type;
  struct gates gates; /* that it waits for; a user event's is itself */
  bool may_stop;      /* as its command */
  atomic_int user_status;
  atomic_bool submitted; /* a callback has been told so */
  uint64_t number;       /* among its queue's commands, from 1 */
  atomic_bool failure_seen;

  /* See host_sync.h. */
  heddle_event *pulled; /* NULL, or what completes after `handle` and so stands for the command */
  struct visit **observed;
  size_t observed_count;
};
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static inline bool is_out_of_order(cl_command_queue queue) {
  return queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
}

/* The libheddle event that completes when the program may see this one complete. */
static inline heddle_event *event_completion(cl_event event) {
  return event->pulled ? event->pulled : event->handle;
}

static inline bool has_completed(heddle_event *event) {
  return heddle_event_times(event, &(heddle_times){0}) == HEDDLE_OK;
}

static inline heddle_event_state state_of(heddle_event *event) {
  heddle_event_state state = HEDDLE_EVENT_FAILED; /* as it stays in a forked child */
  heddle_event_peek(event, &state);
  return state;
}
