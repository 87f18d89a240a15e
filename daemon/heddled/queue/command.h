/* Commands and their in-order queues: how a command is entered, ended, reported and cancelled.
 * advance.c moves them along in between. */
#pragma once

#include "daemon/heddled/builds/program.h"
#include "daemon/heddled/pool/turns.h"
#include "daemon/heddled/queue/job.h"

enum command_kind {
  COMMAND_LAUNCH,
  COMMAND_COPY,
  COMMAND_FILL,
  COMMAND_PREFETCH,
  COMMAND_MAP,
  COMMAND_UNMAP,
  COMMAND_MARKER,
  COMMAND_USER_EVENT, /* is on no queue */
};

enum command_state {
  COMMAND_WAITING,
  COMMAND_IN_FLIGHT, /* sent to a worker as one operation */
  COMMAND_WITH_HOST, /* the client is doing its part */
  COMMAND_ENDED,     /* one that was cancelled stays on its queue until its turn */
};

/* A range that the host has asked for. */
struct mapping {
  size_t references;
  struct buffer *buffer;
  struct range range;
  bool writable;
  bool granted;
};

struct launch {
  struct program *program;
  const Hd__Kernel *kernel;
  struct job *job; /* NULL once the command has ended */
  struct grid grid;
  uint64_t *words; /* as in a Run; a buffer's memory is filled in for each worker */
  ProtobufCBinaryData values;
  Hd__ImageArgument **images;
  size_t image_count;
  uint64_t timeout_ns;
  char **labels; /* by argument, to keep its buffer under; NULL if there are none */

  /* The plan. */
  uint32_t traits; /* on any of its devices */
  uint64_t inputs;
  uint64_t vector_width;   /* on its first device */
  struct build *build;     /* for a launch that runs whole */
  struct build **variants; /* by kind of device, for one that needs a prelude */
  bool planned;

  unsigned load_tries;
  bool untimed; /* it was sent in a row of launches without events */
};

struct command {
  size_t references;
  enum command_kind kind;
  enum command_state state;
  struct session *session;
  struct queue *queue;
  struct owner *owner;
  uint64_t id;
  uint64_t serial; /* across all clients */
  uint64_t epoch;
  bool report;
  bool wants_turn; /* an unmap for which a remote client has yet to store the bytes */
  bool awaited;    /* it is in a wait list */
  bool needed;     /* it is a detached job, or one waits for it */
  struct command **after;
  size_t after_count;
  struct uses uses;
  struct problem problem;
  struct problem abort; /* why it must end, once it has begun */
  uint64_t kill_at;
  struct rows rows;    /* of a map: all that the host writes in its range, or zeros if unknown */
  uint64_t sent_bytes; /* of a map's range, to a remote client */

  struct device *device;
  uint64_t estimate_ns;
  bool exclusive; /* shares no turn, and has none lined up behind it */
  unsigned attempts;
  struct turn *turn;
  struct split *split;
  struct resumable *resumable; /* beside a split only while it takes over from that */
  uint64_t queued_ns;
  uint64_t started_ns;
  uint64_t ended_ns;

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
    struct mapping *mapping; /* NULL for a map that holds the queue while the client copies */
  };

  struct command *prev, *next; /* on its queue */
  UT_hash_handle hh;           /* among its session's events */
};

struct queue {
  size_t references;
  struct session *session;
  uint64_t id;
  int priority;
  bool automatic; /* `devices` are those that may be chosen, not those that must take part */
  uint32_t device_count;
  struct device *devices[MAX_DEVICES];

  struct command *commands; /* oldest first */
  struct command *unsent;   /* the first that no worker has; those before it are in flight */
  struct turn_request request;
  struct problem failure; /* takes with it the later commands of `failed_epoch` */
  uint64_t failed_epoch;
  uint64_t unreported; /* the last command that succeeded, if the client has not been told */
  bool aborting;       /* a command that is in flight has been asked to stop */
  bool active;
  struct queue *prev, *next; /* among the active ones */
};

/* The queues that have commands, or something to report. Each is retained. */
extern struct queue *active_queues;

struct queue *queue_retain(struct queue *queue);
void queue_drop(struct queue *queue);

/* With room for `extra` bytes after its uses. It is on no queue yet. */
struct command *command_create(struct session *session, enum command_kind kind, uint64_t id,
                               size_t use_count, size_t extra);
struct command *command_retain(struct command *command);
void command_drop(struct command *command);

/* Takes over the reference. `queue` is NULL for a user event. */
void command_enter(struct command *command, struct queue *queue);

/* Ends it with its problem, if it has one. Unless it is the oldest, that must be a failure. */
void command_end(struct command *command);

/* Gives it the failure of an earlier command of its queue and epoch, if there has been one. */
void command_inherit_failure(struct command *command);

/* Takes an ended command off the head of its queue. */
void command_retire(struct command *command);

/* Asks it to end with that problem: at once if it has not begun. */
void command_abort(struct command *command, Hd__Status status, const char *message);

/* Ends the worker if it has not finished with the stopped command after a short grace. */
void command_enforce_abort(struct command *command, struct worker *worker);

/* Records where it runs and how long it should take. */
void command_place(struct command *command, struct device *device, uint64_t estimate_ns);

struct trace_tag command_tag(const struct command *command);

static inline struct job *command_job(const struct command *command) {
  return command->kind == COMMAND_LAUNCH ? command->launch.job : NULL;
}

/* Sends a Completion. */
void command_report(struct command *command, bool turn);

/* The client has gone: cancels all that no detached job needs. */
void commands_abandon(struct session *session);

/* The client will not name this event again. */
void command_forget(struct command *command);

/* Records what the host wrote through a mapping, or that it never arrived. */
void mapping_end(const struct mapping *mapping, bool arrived);
void mapping_drop(struct mapping *mapping);
