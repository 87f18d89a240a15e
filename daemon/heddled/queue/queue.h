/* A client's in-order queue of commands.
 *
 * Commands leave a queue in the order in which they entered it, but several may be with a worker at
 * once. `unsent` divides the list: those before it are in flight, and it is the one that the
 * scheduler works on.
 *
 *     commands                 unsent
 *        |                       |
 *     launch -> launch -> copy -> launch -> map
 *     `------ in flight -------'  `-- waiting --'
 *
 * The client hears at once of a command that fails or has an event. Other successes are reported
 * together: one Completion at the end of the pass names the last of them. A client may also ask to
 * hear when a command that has an event is running. */
#pragma once

#include "daemon/heddled/pool/turns.h"

struct command;

struct queue {
  size_t references;
  struct session *session;
  uint64_t id;
  int priority;
  bool automatic; /* `devices` are those that may be chosen, not those that must take part */
  bool allow_mapped;
  bool report_starts;
  uint32_t device_count;
  struct device *devices[MAX_DEVICES];

  struct command *commands; /* oldest first */
  struct command *unsent;
  struct queue_view view;
  struct turn_request request; /* for its unsplit commands, which share turns */
  struct problem failure;      /* takes with it the later commands of `failed_epoch` */
  uint64_t failed_epoch;
  uint64_t unreported; /* the last command that succeeded, if the client has not been told */
  bool aborting;       /* a command that has begun has been aborted */
  bool active;
  struct queue *prev, *next; /* among the active ones */
};

/* The queues that have commands, or something to report. Each is retained. */
extern struct queue *active_queues;

void queue_drop(struct queue *queue);

/* Takes over the reference to the command. */
void queue_append(struct queue *queue, struct command *command);

/* Removes the oldest command, which has ended. */
void queue_retire(struct queue *queue);

/* Reports the successes of this pass, and the command that is running. An empty queue stops being
 * active, and may be freed. */
void queue_settle(struct queue *queue);
