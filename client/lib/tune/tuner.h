/* The state of one heddle_tune(). A form is one variant built with one value of each sweep, and a
 * candidate is a form at one local size.
 *
 * The functions here take the locks that they need. What goes wrong with a candidate becomes its
 * outcome: a status other than HEDDLE_OK ends the whole tuning. */
#pragma once

#include "client/lib/tune/testbed.h"
#include "proto/base/arena.h"

enum { MAX_ROUNDS = 64 };

struct form {
  size_t variant;
  const char **macros;
  size_t macro_count;
  heddle_kernel *kernel; /* on the stage; NULL until it is built */
  uint64_t first_ns;     /* at the first size that was right, or 0 */
  unsigned crashes;      /* and hangs */
};

enum origin {
  OWN_SIZE,    /* what a launch of the form gets */
  LISTED_SIZE, /* by the caller */
  SEED_SIZE,
  OTHER_SIZE
};

struct candidate {
  heddle_trial trial;
  struct form *form;
  enum origin origin;
  bool tried;
  uint64_t fastest_ns;
  struct candidate *prev, *next;
};

struct tuner {
  const heddle_variants *variants;
  heddle_launch_options launch;
  heddle_tune_options options;
  struct stage stage;
  struct arena arena; /* holds the forms, the candidates and their text */
  struct candidate *candidates;
  struct candidate *reference;
  heddle_tune_progress progress;
  uint64_t slowest_start_ns; /* the most that a first run took beyond the second */
};

/* forms.c */

/* Lists each form at its own size, the reference first. */
heddle_status forms_list(struct tuner *tuner, size_t reference_variant);

/* Builds the form of a candidate at its own size, and lists the form's other sizes. */
heddle_status form_build(struct tuner *tuner, struct candidate *candidate);

/* trial.c */

/* Puts the candidate out, with the thread's error as its reason. */
heddle_status trial_reject(struct tuner *tuner, struct candidate *candidate,
                           heddle_trial_outcome outcome);

static inline bool trial_stands(const struct candidate *candidate) {
  return candidate->tried && candidate->trial.outcome <= HEDDLE_TRIAL_DROPPED;
}

/* Sizes the arguments of the candidate's kernel for it, and gives its launch. */
heddle_status trial_prepare(struct tuner *tuner, struct candidate *candidate,
                            heddle_launch_options *launch);

/* One run, from the first contents. Unless it puts the candidate out, it gives the device's time.
 */
heddle_status trial_run(struct tuner *tuner, struct candidate *candidate, bool checked,
                        uint64_t *device_ns);

/* Warms a candidate up, checks its output, and times it until it is plain whether it may lead. */
heddle_status trial_first(struct tuner *tuner, struct candidate *candidate);

/* Tells the caller of `progress`, and gives HEDDLE_CANCELLED if it wants no more. */
heddle_status trial_report(struct tuner *tuner);

/* Sorts the samples, and makes their median the candidate's time. */
void trial_conclude(struct candidate *candidate, uint64_t *samples, uint32_t count);

/* search.c */

/* Tries the candidates that are worth it, and then measures the leaders side by side. */
heddle_status search_run(struct tuner *tuner);
