/* Events: of commands, of the program's own, and of watched jobs. Each completes exactly once. */
#pragma once

#include "client/lib/link/object.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum event_kind { EVENT_COMMAND, EVENT_LAUNCH, EVENT_USER, EVENT_WATCH };

enum { FEW_BUFFERS = 6 };

/* The host's share of a command: the copy of a read or a write, the callback of a visit, or the
 * bytes that a map or an unmap moves over a network. The memory layer starts a struct of its own
 * with this one, and gives it to the command's event. */
struct host_work {
  /* The daemon has granted the host the command's range, and its queue waits until this returns.
   * It may drop the lock. */
  void (*run)(struct host_work *work, heddle_event *command);
  /* A remote daemon has sent some of the range. False if the chunk makes no sense here. */
  bool (*receive)(struct host_work *work, const Hd__Chunk *chunk);
  /* The command has completed, whether or not the work ran. This frees `work`. */
  void (*finish)(struct host_work *work, heddle_event *command);
};

struct heddle_event {
  struct object object;
  enum event_kind kind;
  heddle_status status;
  char *message;
  heddle_times times;
  int descriptor; /* -1 until it is asked for */
  struct notification *notifications;

  heddle_queue *queue;
  uint64_t epoch;
  uint64_t posted_ns;   /* only on a remote connection */
  bool reported;        /* the daemon knows it by its id */
  bool resumable;       /* a launch that may stop */
  bool withdrawn;       /* a withdrawn user event, or a command that fails because of one */
  heddle_event **after; /* what it had to wait for; retained while it is on its queue */
  size_t after_count;
  struct host_work *host_work; /* NULL for most commands, and once it has completed */

  /* The buffers that a command uses. The queue makes room for them, and memory/usage.h fills it. */
  heddle_buffer **buffers;
  size_t buffer_count;
  heddle_buffer *few_buffers[FEW_BUFFERS]; /* is `buffers` if they fit, which saves an allocation */
  void (*release_buffers)(heddle_event *command); /* called as it leaves its queue; may be NULL */

  uint64_t watched_job;
  ProtobufCBinaryData job;   /* the packed report of a job that has ended */
  heddle_event *prev, *next; /* among its queue's pending commands, or the connection's watches */
  UT_hash_handle hh;         /* in its queue's `by_id` */
};

heddle_status event_create(heddle_connection *connection, enum event_kind kind,
                           heddle_event **event);

/* Takes a command out of its queue's `by_id`, if it is there. */
void event_leave_index(heddle_event *event);

/* Whether the object is an event. */
bool object_is_event(const struct object *object);

/* Whether it has failed only because a user event was withdrawn, which is no failure of its queue.
 */
static inline bool event_was_withdrawn(const heddle_event *event, heddle_status status) {
  return event->withdrawn && status == HEDDLE_DEPENDENCY_FAILED;
}

/* Takes the times and the job's report from the daemon's message. */
void event_record(heddle_event *event, const Hd__Completion *completion);

/* Does nothing if it has completed. The lock is dropped while callbacks run, so the caller must
 * hold a reference. */
void event_complete(heddle_event *event, heddle_status status, const char *message);

/* Waits, and returns the event's own status as a call's. */
heddle_status event_wait(heddle_event *event, uint64_t timeout_ns);

/* Completes a pending watch, and takes it off the connection's list. */
void watch_finish(heddle_event *watch, heddle_status status, const char *message);
void watch_handle_completion(heddle_connection *connection, const Hd__Reply *reply);
void watches_fail_all(heddle_connection *connection);
