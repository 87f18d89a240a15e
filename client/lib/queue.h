/* In-order queues: sending commands, and completing them as the daemon reports. */
#pragma once

#include "client/lib/event.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct heddle_queue {
  struct object object;
  struct device_set devices;
  heddle_event *pending; /* oldest first; each holds a reference to itself */
  uint64_t epoch;
  heddle_status failure; /* the first of this epoch, which the program has not been told */
  char *failure_message;
  UT_hash_handle hh;
};

/* An initialiser: COMMAND(FILL, fill, &fill). */
#define COMMAND(CASE, field, value)                                                                \
  {                                                                                                \
    .base = PROTOBUF_C_MESSAGE_INIT(&hd__command__descriptor),                                     \
    .doomed = (char *)protobuf_c_empty_string, .action_case = HD__COMMAND__ACTION_##CASE,          \
    .field = (value)                                                                               \
  }

/* Waits, without the lock, until the connection may have one more pending command. Call it before
 * reading any state that goes into the command. */
heddle_status queue_make_room(heddle_queue *queue);

/* Puts a command in the outbox, and gives its event, which the queue owns. */
heddle_status queue_post(heddle_queue *queue, Hd__Command *command, const heddle_wait_list *after,
                         heddle_event **done, heddle_event **posted);

/* Sends the outbox unless an answer is due that will. Drops the lock meanwhile. */
void queue_send_soon(heddle_queue *queue);

/* queue_post() and queue_send_soon(). */
heddle_status queue_submit(heddle_queue *queue, Hd__Command *command, const heddle_wait_list *after,
                           heddle_event **done);

/* The program has been told of a failure in `epoch`. */
void queue_acknowledge(heddle_queue *queue, uint64_t epoch);

void queue_handle_completion(heddle_connection *connection, const Hd__Reply *reply);
void queue_handle_chunk(heddle_connection *connection, const Hd__Reply *reply);
void queues_fail_all(heddle_connection *connection);
