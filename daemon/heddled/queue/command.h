/* A command is one thing that a client has asked to be done in order: a launch, a copy, a map and
 * so on. This module creates commands, ends them, reports their ends and aborts them. What happens
 * in between is up to a runner (runner.h), which the scheduler drives.
 *
 * A command releases its buffers, its program and its run as soon as it ends. The struct itself
 * stays while its queue, a wait list or the client's event refers to it, for the sake of its
 * outcome. */
#pragma once

#include "daemon/heddled/queue/job.h"
#include "daemon/heddled/queue/launch.h"
#include "daemon/heddled/queue/mapping.h"
#include "daemon/heddled/queue/order.h"
#include "daemon/heddled/queue/queue.h"
#include "daemon/heddled/queue/runner.h"

enum command_kind {
  COMMAND_LAUNCH,
  COMMAND_COPY,
  COMMAND_FILL,
  COMMAND_PREFETCH,
  COMMAND_MAP,
  COMMAND_UNMAP,
  COMMAND_MARKER,
  COMMAND_USER_EVENT, /* is on no queue, and has no runner */
};

enum command_state {
  COMMAND_WAITING,   /* or running, for a runner that sends several operations */
  COMMAND_IN_FLIGHT, /* sent to a worker as one operation, so the queue has gone on to the next */
  COMMAND_WITH_HOST, /* the client is doing its part */
  COMMAND_ENDED,     /* one that was cancelled stays on its queue until it is the oldest */
};

struct command {
  size_t references;
  enum command_kind kind;
  enum command_state state;
  struct session *session;
  struct queue *queue;
  struct owner *owner; /* whose workers run it */
  uint64_t id;
  uint64_t serial; /* rises across all clients */
  bool report;     /* the client has an event for it */

  struct order order;
  struct uses uses;
  struct run *run; /* NULL once it has ended */

  /* Where it runs; see command_place(). */
  struct device *device;
  uint64_t estimate_ns;
  bool exclusive; /* it shares no turn, and has none lined up behind it */

  /* How it went. */
  struct problem problem;
  struct problem abort; /* why it must end early, once it has begun */
  uint64_t kill_at;     /* when its worker may be ended for that, or 0 */
  uint64_t queued_ns;
  uint64_t started_ns;
  uint64_t ended_ns;
  uint64_t report_start_at; /* 0 until it is seen running */
  bool start_reported;

  union {
    struct launch launch;
    struct {
      Hd__Copy message;
      Hd__Place source;
      Hd__Place target;
    } copy;
    struct {
      uint8_t pattern[MAX_PATTERN_BYTES];
      size_t pattern_bytes;
    } fill;
    struct {
      struct mapping *mapping; /* NULL for a map that holds the queue while the client copies */
      struct rows written;     /* all that the host writes in the range, or zeros if unknown */
      bool host_stores;        /* a remote client has yet to store the bytes of this unmap */
    } map;                     /* or unmap */
  };

  struct command *prev, *next; /* on its queue */
  UT_hash_handle hh;           /* among its session's events */
};

/* Makes a command that is on no queue yet. One allocation holds it, its first run, its uses, and
 * `extra` bytes after those. */
struct command *command_create(struct session *session, enum command_kind kind, uint64_t id,
                               const struct runner *runner, size_t use_count, size_t extra);
struct command *command_retain(struct command *command);
void command_drop(struct command *command);

/* Appends it to the queue, which is NULL for a user event, and takes over the reference. */
void command_enter(struct command *command, struct queue *queue);

/* Ends it with its problem, if it has one. Unless it is the oldest, that must be a failure. */
void command_end(struct command *command);

/* Makes it fail with that problem: at once if it has not begun, and otherwise when its runner has
 * wound it up. It may still succeed in the meantime. */
void command_abort(struct command *command, Hd__Status status, const char *message);

/* Records where it runs and how long it should take, which counts toward that device's load. */
void command_place(struct command *command, struct device *device, uint64_t estimate_ns);

struct trace_tag command_tag(const struct command *command);

static inline struct job *command_job(const struct command *command) {
  return command->kind == COMMAND_LAUNCH ? command->launch.job : NULL;
}

static inline bool command_is_oldest(const struct command *command) {
  return command == command->queue->commands;
}

/* Call it in each pass for a queue's oldest command. Once that has run for a moment, it tells a
 * client that has asked for this. */
void command_report_start(struct command *command);

/* Puts it in COMMAND_WITH_HOST, and tells the client to do its part. The client's signal ends it.
 */
void command_hand_to_host(struct command *command);

/* Cancels the commands of a client that has gone, but for those that a detached job needs. */
void commands_abandon(struct session *session);

/* Returns the event with that id, or NULL if it has succeeded or been released. */
struct command *command_find_event(struct session *session, uint64_t id);

/* Drops the client's event, which it will not name again. */
void command_forget(struct command *command);
