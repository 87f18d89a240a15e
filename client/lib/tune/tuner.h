/* The autotuner: the state of one heddle_tune(), which the files of this folder share.
 *
 * The search space has two levels. A build is one variant of the kernel, compiled with one value of
 * each swept macro. A candidate is a build at one local size. Two variants and a sweep of TILE over
 * 8, 16 and 32 make six builds, and each has a candidate for every size that is worth trying.
 *
 * A tuning goes through these phases:
 *
 *   1. candidates.c lists one candidate for each build, at the size that a launch would get. A
 *      build is compiled when that candidate is tried, and only then are its other sizes listed.
 *   2. testbed.c copies the caller's buffers to a connection of the tuner's own.
 *   3. search.c picks the most promising candidate again and again, and trial.c runs it a few
 * times. The first that runs properly is the reference, and the others must reproduce its output.
 *   4. search.c runs the few fastest in rotation, and takes the median time of each.
 *   5. tune.c ranks the candidates, and has the daemon store the best as a tuning result.
 *
 * Candidates are expected to fail: they may not compile, or crash, hang or give wrong output. That
 * becomes the candidate's outcome, and the function still returns HEDDLE_OK. Any other status, such
 * as for a lost daemon or a callback that says stop, ends the tuning.
 *
 * The tuner runs on the caller's thread, and these functions take the locks that they need. */
#pragma once

#include "client/lib/tune/testbed.h"
#include "proto/base/arena.h"

enum { MAX_ROUNDS = 64 };

struct trial_build {
  size_t variant;
  const char **macros;
  size_t macro_count;
  heddle_kernel *kernel; /* in the testbed; NULL until it is built */
  uint64_t first_ns;     /* its time at the first size that gave the right output, or 0 */
  unsigned crashes;      /* and hangs */
};

/* Why a candidate's local size was listed. The search tries them in this order. */
enum origin {
  OWN_SIZE,    /* what a launch of the build gets */
  LISTED_SIZE, /* by the caller */
  SEED_SIZE,
  OTHER_SIZE
};

struct candidate {
  heddle_trial trial;
  struct trial_build *build;
  enum origin origin;
  bool tried;
  uint64_t fastest_ns;
  struct candidate *prev, *next;
};

struct tuner {
  const heddle_variants *variants;
  heddle_launch_options launch;
  heddle_tune_options options;
  struct testbed testbed;
  struct arena arena; /* holds the builds, the candidates and their text */
  struct candidate *candidates;
  struct candidate *reference;
  heddle_tune_progress progress;
  uint64_t slowest_start_ns; /* the most that a first run took beyond the second */
};

/* candidates.c */

/* Lists a candidate for each build, at the size that a launch would get. The reference is first. */
heddle_status candidates_list(struct tuner *tuner, size_t reference_variant);

/* Compiles the build of an OWN_SIZE candidate, and lists candidates for that build's other
 * sizes. */
heddle_status candidate_build(struct tuner *tuner, struct candidate *candidate);

/* trial.c */

/* Takes the candidate out of the running, with the thread's last error as the reason. */
heddle_status trial_reject(struct tuner *tuner, struct candidate *candidate,
                           heddle_trial_outcome outcome);

/* Whether the candidate has been tried, and is still in the running. */
static inline bool trial_stands(const struct candidate *candidate) {
  return candidate->tried && candidate->trial.outcome <= HEDDLE_TRIAL_DROPPED;
}

/* Sizes the arguments of the candidate's kernel for it, and gives its launch. */
heddle_status trial_prepare(struct tuner *tuner, struct candidate *candidate,
                            heddle_launch_options *launch);

/* Runs the candidate once, on the buffers' first contents, and compares its output if `checked`.
 * Unless that rejects the candidate, it gives the device's time. */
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
