/* A *job* is what a user can see of a launch, from any connection, while it runs and for a while
 * after. It has an id, a state, times, notes and perhaps findings. The launch's command does the
 * work and updates the job, and the job outlives it.
 *
 * An ordinary job ends with its connection. A *detached* one belongs to the user: it goes on
 * without its client, and afterwards holds its buffers and output as *results* until they are given
 * up or expire. A detached job may be *tethered* to a connection, and is then cancelled if that
 * closes first. */
#pragma once

#include "daemon/common/grid.h"
#include "daemon/heddled/buffers/coherence.h"
#include "daemon/heddled/devices/worker.h"
#include "proto/base/bytes.h"

#include <uthash.h>

struct session;

enum {
  MAX_DETACHED_JOBS = 4096,    /* of one user, unfinished or holding results */
  MAX_STORED_OUTPUT = 4 << 20, /* of one detached job */
};

/* The most that a detached job's results stay once a client has stored all that it wrote. */
#define COLLECTED_LIFE (600 * SECOND)

/* A value of `waiting_for`. job_describe() replaces it by the name of the job in the way, if it
 * can. */
extern const char waiting_for_buffer[];

struct job {
  uint64_t id;
  struct user *user;
  struct command *command;  /* NULL once it has ended */
  struct session *listener; /* gets its output; NULL if it is detached */
  struct session *tether;   /* a connection whose end cancels this detached job, or NULL */
  uint64_t tag;             /* its client's */
  struct grid grid;
  int priority;
  bool cache_hit;
  bool detached;
  bool resumable;
  bool tuned;
  bool unwanted;         /* it was asked to end, so its results go as soon as it does */
  uint64_t memory_bytes; /* of its buffers */
  uint64_t state_bytes;  /* that a resumable job's threads and shadows may take in its worker */

  struct problem problem;
  const char *unsplit_reason;
  char *native_reason; /* why it runs natively, although it was asked to be resumable */
  char *note;
  const char *waiting_for;
  uint64_t queued_at;
  uint64_t started_at;
  uint64_t ended_at;
  uint64_t held_ns;      /* spent stopped or building, since it started */
  uint64_t held_since;   /* 0 unless it is so now */
  uint64_t expected_end; /* 0 if unknown */
  Hd__Share *shares;     /* by device */
  size_t share_count;

  /* These belong to service/slow_builds.c. */
  uint64_t building_ns;      /* since it was queued, or last stopped */
  uint64_t seen_building_at; /* 0 if it was not building in the last pass */
  bool build_announced;

  Hd__CheckReport *check; /* NULL until a checked job has stopped or ended */
  struct arena check_arena;

  Hd__Stop *stop;              /* NULL unless it is stopped */
  unsigned pending_moves;      /* requests that may be about to end its stop */
  struct problem failed_pause; /* why a pause failed, until somebody is told */
  struct waiter *waiters;
  struct output_sink sink;
  struct bytes output;    /* of a detached job */
  size_t output_given;    /* to those who waited for a stop */
  bool output_incomplete; /* it has printed more than `output` could hold */
  struct result *results; /* of a detached job */
  size_t result_count;
  uint64_t collected_at; /* or 0 */

  struct job *prev, *next;             /* among all the user's, by id */
  struct job *ended_prev, *ended_next; /* among the user's recent ones, or those holding results */
  struct job *tether_prev, *tether_next;       /* among those of its `tether` */
  struct job *resumable_prev, *resumable_next; /* among the user's `resumable_jobs` */
  UT_hash_handle hh;                           /* among everybody's, by id */
  const char *path;
  char kernel[];
};

struct job *job_create(struct user *user, const char *kernel, const char *path,
                       const struct grid *grid);

/* Makes it the user's, and holds on to its buffers. */
void job_detach(struct job *job, const struct uses *uses);

/* Has a detached job cancelled when the connection closes, or with NULL, no longer. */
void job_tether(struct job *job, struct session *session);

/* Asks it to end, and releases its results once it has. */
void job_cancel(struct job *job, const char *message);

/* The connection has closed, so its tethered jobs are cancelled. */
void jobs_abandon(struct session *session);

/* Notes that its kernel is about to run, for the first time or again. */
void job_start(struct job *job);

/* Stops or restarts the clock of its running time. */
void job_hold(struct job *job, bool held);
uint64_t job_running_ns(const struct job *job);

/* Whether it is stopped, and nobody has asked it to move or to end. */
bool job_stays_stopped(const struct job *job);

uint64_t job_groups_done(const struct job *job);
Hd__Share *job_share(struct job *job, uint32_t device);

/* Adds a sentence to its note, unless it is there. */
void job_note(struct job *job, const char *note);

/* Records its outcome, and tells its waiters. The job may be freed from the end of this pass on. */
void job_end(struct job *job, const struct problem *problem);

/* Describes it as the protocol does. The message points into the job and the arena. */
Hd__Job *job_describe(struct job *job, struct arena *arena);

/* Sends a Completion for it, or for a command that has no job if it is NULL. */
void job_send_completion(struct job *job, struct session *session, uint64_t id,
                         Hd__Completion *completion, const struct problem *problem);

/* Returns NULL, with the problem set, if the user has none with that id. */
struct job *job_find(struct user *user, uint64_t id, struct problem *problem);
struct job *job_find_among_all(uint64_t id, struct problem *problem);
struct buffer *job_result(struct job *job, const char *argument, struct problem *problem);

/* Releases the buffers and the output of a detached job that has ended. */
void job_drop_results(struct job *job);

/* A client has stored these buffers. The results' life is cut to COLLECTED_LIFE only when no buffer
 * that the kernel may have written is left. */
void job_collect(struct job *job, char *const *arguments, size_t count, struct problem *problem);

/* Drops the user's results that have passed their `result_time`. */
void results_expire(struct user *user);

/* Frees the records of all but the user's most recent ended jobs. */
void jobs_forget_old(struct user *user);
