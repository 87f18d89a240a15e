/* Tuning: timing a kernel's local sizes, variants and macros. The fastest combination is the
 * winner, which the daemon keeps for later launches. <heddle.h> includes this file, and its rules
 * hold here. See docs/guides/tuning.md. */
#ifndef HEDDLE_TUNE_H
#define HEDDLE_TUNE_H

#include <heddle/group_size.h>

struct heddle_variants; /* see <heddle/dispatch.h> */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Trials ---------------------------------------------------------------------------------- */

typedef enum heddle_trial_outcome {
  HEDDLE_TRIAL_MEASURED = 0,     /* a leader, measured side by side with the others */
  HEDDLE_TRIAL_DROPPED = 1,      /* right, but left behind by its first runs */
  HEDDLE_TRIAL_DIFFERS = 2,      /* its output is not the reference's */
  HEDDLE_TRIAL_TIMED_OUT = 3,    /* it ran past the time limit */
  HEDDLE_TRIAL_FAILED = 4,       /* it crashed, or the driver would not run it */
  HEDDLE_TRIAL_REFUSED = 5,      /* it does not suit the grid, the arguments or the device */
  HEDDLE_TRIAL_BUILD_FAILED = 6, /* with its macros */
  HEDDLE_TRIAL_SKIPPED = 7       /* the budget was spent */
} heddle_trial_outcome;

/* One candidate, and what became of it. */
typedef struct heddle_trial {
  const char *kernel;
  const char *path;
  size_t variant;            /* its position among the variants */
  const char *const *macros; /* "TILE=16", for each sweep; none for the program as it was built */
  size_t macro_count;
  uint64_t local[3]; /* zeros if it never got a size */
  heddle_trial_outcome outcome;
  const char *reason; /* why it is out, or "" */
  uint64_t median_ns; /* of the device's times; 0 unless it was measured or dropped */
  uint32_t runs;      /* that the median is of */
  bool reference;     /* the others were compared with its output */
} heddle_trial;

typedef struct heddle_tune_progress {
  const heddle_trial *current; /* NULL between candidates */
  const heddle_trial *judged;  /* one whose first runs have just ended, or NULL */
  const heddle_trial *best;    /* so far, or NULL */
  size_t tried;
  uint32_t round; /* among the leaders, from 1; 0 during the search */
} heddle_tune_progress;

/* These run on the thread that called heddle_tune(), and their arguments last for the call. */

/* Called for each run, and ten times a second during a long one. False stops the tuning. */
typedef bool heddle_tune_callback(void *context, const heddle_tune_progress *progress);

/* Sets those arguments of a candidate's `kernel` that depend on its group, such as local memory.
 * It may set no buffer. A failure refuses the candidate. */
typedef heddle_status heddle_fit_callback(void *context, heddle_kernel *kernel, size_t variant,
                                          const heddle_grid *grid);

/* A macro, and the values to build with. It replaces the program's own -D of that name. */
typedef struct heddle_sweep {
  const char *name;
  const char *const *values;
  size_t value_count;
} heddle_sweep;

typedef struct heddle_tune_options {
  size_t size;
  const heddle_sweep *sweeps; /* every combination of their values is tried */
  size_t sweep_count;
  /* The local sizes to try besides the launch's own. Default: a search, unless it gives one. */
  const heddle_group_size *sizes;
  size_t size_count;
  /* A float agrees with the reference's if they are at most atol + rtol * |reference| apart. */
  double rtol;
  double atol;
  uint64_t budget_ns; /* no new candidate starts after this long; default: a minute */
  heddle_fit_callback *fit;
  heddle_tune_callback *on_progress;
  void *context;     /* for both */
  uint64_t no_store; /* nonzero: only report */
} heddle_tune_options;

typedef struct heddle_tuning {
  size_t count;
  const heddle_trial *const *items; /* by outcome, and then by time */
  const heddle_trial *winner;       /* the first, or NULL if none ran properly */
  uint32_t device;
  heddle_status store_status; /* HEDDLE_OK unless storing the winner was tried and failed */
  const char *stored_id;      /* NULL unless it was stored */
  const char *note;           /* why a winner was not stored, or "" */
} heddle_tuning;

/* Finds the fastest way to run `launch` on the queue's first device, and stores it. One kernel is a
 * list of one variant. Set their arguments as for heddle_variants_launch(), and leave them alone
 * until this returns. The reference is that launch, without any winner; `timeout_ns` bounds each
 * run.
 *
 * It waits for the queue's earlier commands. Candidates run on copies of the buffers, through a
 * connection of their own, so nothing of the caller's changes whatever they do. If the callback
 * stops it, it stores nothing and returns HEDDLE_CANCELLED. Free `*tuning` with heddle_free(). */
HEDDLE_API heddle_status heddle_tune(heddle_queue *queue, const struct heddle_variants *variants,
                                     const heddle_launch_options *launch,
                                     const heddle_tune_options *options,
                                     const heddle_tuning **tuning);

/* ---- Winners --------------------------------------------------------------------------------- */

typedef struct heddle_winner {
  const char *id;
  const char *path;     /* of its source, when it was tuned */
  const char *variants; /* the kernels that competed: "a,b,c" */
  const char *device;
  const char *driver;
  uint32_t dimensions;
  uint64_t extent[3]; /* of the grid that was tuned; 1 on unused axes, like `local` */
  const char *kernel;
  const char *const *macros;
  size_t macro_count;
  uint64_t local[3];
  uint64_t median_ns;
  int64_t time; /* seconds since the epoch */
} heddle_winner;

/* Finds the winner for a launch of these variants, without asking the daemon, and gives the
 * position of its kernel. A launch takes the winner's size only if the program is built with its
 * macros, and the local arguments are as they were for that size. `macros` is empty if the program
 * has them already. HEDDLE_NOT_FOUND if there is no winner, and HEDDLE_DAMAGED if the user's
 * winners could not be read. Free with heddle_free(). */
HEDDLE_API heddle_status heddle_winner_find(heddle_queue *queue,
                                            const struct heddle_variants *variants,
                                            const heddle_launch_options *launch,
                                            const heddle_winner **winner, size_t *position);

typedef struct heddle_winner_list {
  const char *file; /* where the daemon keeps them */
  size_t count;
  const heddle_winner *const *items; /* newest first */
} heddle_winner_list;

/* Lists all of the user's winners. Free `*list` with heddle_free(). */
HEDDLE_API heddle_status heddle_winner_query(heddle_connection *connection,
                                             const heddle_winner_list **list);

HEDDLE_API heddle_status heddle_winner_forget(heddle_connection *connection, const char *id);
HEDDLE_API heddle_status heddle_winner_forget_all(heddle_connection *connection);

#ifdef __cplusplus
}
#endif

#endif
