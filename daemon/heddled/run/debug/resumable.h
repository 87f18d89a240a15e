/* A launch that runs in the resumable build, on one device, and may stop.
 *
 * It waits for the compiler's build, its buffers and a worker, and sends a Begin. From then until
 * it ends it keeps its locks and pins that worker. It runs as Advance operations, each under a
 * turn; while it is stopped it has none. It is freed only when its worker has no operation of it.
 *
 * progress.c takes in what the operations report, asks.c passes on its user's requests, and
 * attach.c gives an ordinary job a resumable part. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Of one user, from their first build to their end. Each may keep a worker beyond `max_workers`. */
enum { MAX_RESUMABLE_JOBS = 64 };

struct resumable {
  struct command *command;
  struct arena arena;
  Hd__Resume *resume;
  struct build *build;
  struct problem problem; /* why it cannot begin */
  bool attached;          /* its job was an ordinary one, and goes on as such if it cannot begin */
  uint64_t give_up_at;    /* on that job's batches */

  uint64_t worker_serial; /* of the worker that it has pinned, or 0 */
  unsigned tries;         /* how many Begins have been sent */
  bool busy;              /* a Begin or an Advance is under way */
  bool begun;             /* the worker has accepted it */
  bool may_have_written;  /* some of it may have run */
  bool ended;
  struct turn_request request;
  struct turn *turn;
  Hd__Stop__Reason halt;
  uint64_t moved_at_ns; /* the job's running time at the last move */
  uint64_t stops;
  struct arena stop_arena;

  uint64_t groups; /* that it has to run */
  uint64_t groups_done;
  uint64_t active_groups;
  uint64_t max_active_groups;
  uint64_t frame_bytes;
  uint64_t state_bytes; /* that its threads and shadows may take, which count as its user's */

  struct inspection *inspections; /* oldest first; only that one may be with the worker */
  bool inspecting;
  uint64_t breakpoints;

  struct resumable *prev, *next; /* among its user's, once it is under way */
};

/* Gives a launch, which has its job, a resumable part, unless it passes a limit. */
enum readiness resumable_create(struct command *command, const Hd__Resume *resume,
                                struct problem *problem);

/* Takes NULL. Refuses the requests that still wait, and takes it from its command. */
void resumable_free(struct resumable *resumable);

/* Gives up the worker that it has pinned, if any. */
void resumable_unpin(struct resumable *resumable);

/* NULL unless it has pinned one, and that worker lives. */
struct worker *resumable_worker(const struct resumable *resumable);

/* Once a pass, when its command is planned and the oldest of its queue. Anything but NOT_YET means
 * that the command is over. */
enum readiness resumable_advance(struct resumable *resumable);

/* What a command waits for that cannot lock its buffers. */
const char *resumable_explain_wait(const struct command *command, struct arena *arena);
