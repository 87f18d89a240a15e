/* In-order queues: sending commands, and completing them as the daemon reports.
 *
 * A queue lists its pending commands as events, oldest first. Every enqueueing call has one shape:
 *
 *     TRY(queue_make_room(queue));
 *     ... check the arguments, and fill in an Hd__Command ...
 *     TRY(queue_post(queue, &command, after, done, &event));
 *     usage_add(event, buffer);
 *     queue_send_soon(queue);
 *
 * This is the library's hot path, so commands travel in batches both ways. While the daemon is
 * working on an earlier command, new ones gather in the outbox, and go out when its completion
 * arrives. The daemon need only report the last of a run of successes, and that
 * completion retires every older command of the queue. The exception is a completion marked
 * `early`, as for a cancelled command: its event completes at once, but keeps its place in the
 * list.
 *
 * A failure must stop the commands that the program enqueued without knowing of it, and no others.
 * So each command carries an epoch, and the daemon fails the rest of an epoch once one of its
 * commands has failed. The queue starts a new epoch when a call has returned the failure to the
 * program:
 *
 *     launch A   epoch 0   crashes
 *     launch B   epoch 0   ends with HEDDLE_DEPENDENCY_FAILED
 *     heddle_queue_finish() returns A's failure
 *     launch C   epoch 1   runs
 *
 * Withdrawing a user event fails commands too, but on purpose. That starts a new epoch at once, and
 * is not recorded as a failure of the queue. heddle_queue_isolate() starts one too. */
#pragma once

#include "client/lib/link/event.h"

/* Buffers that the program has released, but pending commands still use. See memory/usage.h. */
struct backlog {
  size_t buffers;
  uint64_t bytes;
};

struct heddle_queue {
  struct object object;
  struct device_set devices;
  bool allow_mapped;
  heddle_event *pending;   /* oldest first; each holds a reference to itself */
  heddle_event *by_id;     /* a hash table of the pending commands before `unindexed` */
  heddle_event *unindexed; /* NULL if `by_id` has them all */
  struct backlog backlog;
  uint64_t epoch;        /* of the next command; the daemon skips the rest of one that has failed */
  uint64_t untold_epoch; /* the program has been told of the failures of all epochs before this */
  heddle_status failure; /* the first that no call has returned to the program */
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

/* Sends the outbox now, unless it is small and an earlier command of the queue has been sent, whose
 * completion will send it. May drop the lock. */
void queue_send_soon(heddle_queue *queue);

/* Notes that a call has returned a failure in `epoch` to the program, so that later commands
 * run. */
void queue_acknowledge(heddle_queue *queue, uint64_t epoch);

/* The command that must end before the queue can go on: its oldest, or one that this waits for.
 * NULL if the queue is empty or waits for a user event. */
heddle_event *queue_front(const heddle_queue *queue);

/* Marks the user event as withdrawn, and all commands that will fail with it, and starts a new
 * epoch behind those. Gives the number of them that fail only for their place in a queue. */
size_t queues_withdraw(heddle_event *user_event);

/* The receiver calls these, for a command's start, for a Completion, for a Chunk, and when the
 * stream has ended. */
void queue_handle_start(heddle_connection *connection, const Hd__Reply *reply);
void queue_handle_completion(heddle_connection *connection, const Hd__Reply *reply);
void queue_handle_chunk(heddle_connection *connection, const Hd__Reply *reply);
void queues_fail_all(heddle_connection *connection);
