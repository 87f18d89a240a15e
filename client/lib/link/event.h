/* Events: the one way in which the library says that something has finished.
 *
 * An event stands for a command of a queue, for a user event that the program completes itself, or
 * for a job watch, which waits for any of the user's jobs to end or stop. Every command has an
 * event, even if the program did not ask for one, because the event is also the queue's record of
 * the command.
 *
 * An event starts as HEDDLE_PENDING and completes exactly once. event_complete() stores the status,
 * finishes any host work, makes the event's descriptor readable and runs the callbacks, in that
 * order. Waiters simply look at the status each time that connection_wait() returns.
 *
 * For example, heddle_enqueue_read() posts a Map command, and gives its event the copy as host
 * work. When the queue gets that far, the daemon makes the buffer's pages current and grants them
 * to the host (on the wire, a Completion with `turn`). The receiver runs the copy, sends a Signal
 * so that the queue goes on, and completes the event.
 *
 * While a command or a job watch is pending, its list holds a reference to it, so the program may
 * release its own at any time. This layer knows nothing of buffers: the memory layer reaches it
 * through `host_work` and `release_buffers`. */
#pragma once

#include "client/lib/link/object.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum event_kind { EVENT_COMMAND, EVENT_LAUNCH, EVENT_USER, EVENT_JOB_WATCH };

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
  bool started;   /* the command is known to have begun */
  struct notification *on_start;
  struct notification *on_completion;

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
  heddle_event *prev, *next; /* among its queue's pending commands, or the job watches */
  UT_hash_handle hh;         /* in its queue's `by_id` */
};

heddle_status event_create(heddle_connection *connection, enum event_kind kind,
                           heddle_event **event);

/* Takes a command out of its queue's `by_id`, if it is there. */
void event_leave_index(heddle_event *event);

/* Whether the object is an event. */
bool object_is_event(const struct object *object);

/* Whether it failed only because a user event was withdrawn, which its queue does not count. */
static inline bool event_was_withdrawn(const heddle_event *event, heddle_status status) {
  return event->withdrawn && status == HEDDLE_DEPENDENCY_FAILED;
}

/* Takes the times and the job's report from the daemon's message. */
void event_record(heddle_event *event, const Hd__Completion *completion);

/* Notes that a pending command is running. The lock is dropped while its callbacks run. */
void event_start(heddle_event *event);

/* Completes the event, unless it has completed already. The lock is dropped while callbacks run, so
 * the caller must hold a reference. */
void event_complete(heddle_event *event, heddle_status status, const char *message);

/* Waits for the event, and returns its status as this call's own, or HEDDLE_PENDING at the
 * timeout. */
heddle_status event_wait(heddle_event *event, uint64_t timeout_ns);

/* Completes a pending job watch, and takes it off the connection's list. */
void job_watch_finish(heddle_event *watch, heddle_status status, const char *message);
void job_watch_handle_completion(heddle_connection *connection, const Hd__Reply *reply);
void job_watches_fail_all(heddle_connection *connection);
