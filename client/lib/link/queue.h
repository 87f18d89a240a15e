/* In-order queues: sending commands, and completing them as the daemon reports. */
#pragma once

#include "client/lib/link/event.h"

/* Released buffers that pending commands still use. See usage.h. */
struct backlog {
  size_t buffers;
  uint64_t bytes;
};

struct heddle_queue {
  struct object object;
  struct device_set devices;
  heddle_event *pending;   /* oldest first; each holds a reference to itself */
  heddle_event *by_id;     /* a hash table of those before `unindexed` */
  heddle_event *unindexed; /* NULL if it has them all */
  struct backlog backlog;
  uint64_t epoch;        /* of the next command; the daemon skips the rest of one that has failed */
  uint64_t untold_epoch; /* the program has been told of the failures of all epochs before this */
  heddle_status failure; /* the first that the program has not been told */
  uint64_t failed_epoch;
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

/* Puts a command in the outbox, and gives its event, which the queue owns. The caller then
 * names the command's buffers with usage_add(). */
heddle_status queue_post(heddle_queue *queue, Hd__Command *command, const heddle_wait_list *after,
                         heddle_event **done, heddle_event **posted);

/* Sends the outbox unless an answer is due that will. Drops the lock meanwhile. */
void queue_send_soon(heddle_queue *queue);

/* The program has been told of a failure in `epoch`. */
void queue_acknowledge(heddle_queue *queue, uint64_t epoch);

/* The command that must end before the queue can go on: its oldest, or one that this waits for.
 * NULL if the queue is empty or waits for a user event. */
heddle_event *queue_front(const heddle_queue *queue);

/* Marks the user event as withdrawn, and all commands that will fail with it, and starts a new
 * epoch behind those. Gives the number of them that fail only for their place in a queue. */
size_t queues_withdraw(heddle_event *user_event);

void queue_handle_completion(heddle_connection *connection, const Hd__Reply *reply);
void queue_handle_chunk(heddle_connection *connection, const Hd__Reply *reply);
void queues_fail_all(heddle_connection *connection);
