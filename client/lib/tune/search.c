/* Decides which candidates to try, and in what order (see tuner.h).
 *
 * A new size may cost the driver a second, so the search tries the likeliest first: every build at
 * its own size, then a few sizes far apart, then the neighbours of the leaders, for as long as
 * there are any. Where sizes are cheap, it has time for all the rest too.
 *
 * Those first runs only choose the leaders, which then run in rotation. The best is judged on these
 * rounds alone, since the fastest of many first runs is partly the luckiest. */
#include "client/lib/link/error.h"
#include "client/lib/tune/sizes.h"
#include "client/lib/tune/tuner.h"
#include "proto/base/clock.h"

#include <string.h>
#include <sys/param.h>
#include <utlist.h>

enum {
  EXPLORED_LEADERS = 3,
  MAX_LEADERS = 8,
  LEAST_ROUNDS = 3,
  HOPELESS_BUILD = 3, /* times the best build, at their first sizes */
  MAX_CRASHES = 2     /* of a build that has never been right */
};

#define THOROUGH_TIME (8 * SECOND)
#define RACE_TIME (3 * SECOND)

/* How far a leader's best run may be behind the first one's usual run. */
static const double CLOSE = 1.3;

/* The fastest that stand, best first. */
static size_t find_leaders(const struct tuner *tuner, struct candidate **leaders, size_t most) {
  size_t count = 0;
  struct candidate *candidate;
  DL_FOREACH (tuner->candidates, candidate) {
    if (!trial_stands(candidate))
      continue;
    size_t at = count;
    for (; at > 0 && candidate->fastest_ns < leaders[at - 1]->fastest_ns; at--)
      if (at < most)
        leaders[at] = leaders[at - 1];
    if (at < most)
      leaders[at] = candidate;
    count = MIN(count + 1, most);
  }
  while (count &&
         (double)leaders[count - 1]->fastest_ns > CLOSE * (double)leaders[0]->trial.median_ns)
    count--;
  return count;
}

/* ---- The search ------------------------------------------------------------------------------ */

enum urgency { NEVER, IF_TIME_IS_LEFT, NEIGHBOUR, SEED, LISTED, OWN };

struct standings {
  struct candidate *leaders[EXPLORED_LEADERS];
  size_t count;
  uint64_t best_build_ns;
};

static enum urgency urgency_of(const struct candidate *candidate,
                               const struct standings *standings) {
  const struct trial_build *build = candidate->build;
  if (candidate->tried)
    return NEVER;
  if (candidate->origin <= LISTED_SIZE)
    return candidate->origin == OWN_SIZE ? OWN : LISTED;
  if (build->first_ns ? build->first_ns / HOPELESS_BUILD > standings->best_build_ns
                      : build->crashes >= MAX_CRASHES)
    return NEVER;
  if (candidate->origin == SEED_SIZE)
    return SEED;
  for (size_t i = 0; i < standings->count && build->first_ns; i++)
    if (sizes_adjoin(candidate->trial.local, standings->leaders[i]->trial.local))
      return NEIGHBOUR;
  return build->first_ns ? IF_TIME_IS_LEFT : NEVER;
}

/* NULL when the search is over. */
static struct candidate *next_candidate(const struct tuner *tuner, uint64_t elapsed_ns) {
  if (elapsed_ns > tuner->options.budget_ns && tuner->progress.tried)
    return NULL;
  struct standings standings = {.best_build_ns = UINT64_MAX};
  standings.count = find_leaders(tuner, standings.leaders, EXPLORED_LEADERS);
  struct candidate *candidate;
  DL_FOREACH (tuner->candidates, candidate)
    if (candidate->build->first_ns)
      standings.best_build_ns = MIN(standings.best_build_ns, candidate->build->first_ns);

  struct candidate *next = NULL;
  enum urgency most = elapsed_ns < THOROUGH_TIME ? NEVER : IF_TIME_IS_LEFT;
  DL_FOREACH (tuner->candidates, candidate) {
    enum urgency urgency = urgency_of(candidate, &standings);
    if (urgency > most) {
      most = urgency;
      next = candidate;
    }
  }
  return next;
}

static heddle_status try_candidate(struct tuner *tuner, struct candidate *candidate) {
  candidate->tried = true;
  candidate->trial.outcome = HEDDLE_TRIAL_DROPPED;
  candidate->trial.reason = "slower in its first runs";
  tuner->progress.current = &candidate->trial;
  TRY(trial_report(tuner));
  if (candidate->origin == OWN_SIZE)
    TRY(candidate_build(tuner, candidate));
  if (trial_stands(candidate))
    TRY(trial_first(tuner, candidate));
  candidate->trial.reference = candidate == tuner->reference;
  tuner->progress.tried++;
  tuner->progress.current = NULL;
  tuner->progress.judged = &candidate->trial;
  heddle_status status = trial_report(tuner);
  tuner->progress.judged = NULL;
  return status;
}

/* ---- The race -------------------------------------------------------------------------------- */

/* Outputs are checked again in the first round, as a candidate may be wrong only at times. */
static heddle_status race(struct tuner *tuner, struct candidate **leaders, size_t count) {
  uint64_t samples[MAX_LEADERS][MAX_ROUNDS];
  uint64_t end = 0;
  uint32_t rounds = 0;
  for (; rounds < LEAST_ROUNDS || (count > 1 && rounds < MAX_ROUNDS && clock_now() < end);
       rounds++) {
    tuner->progress.round = rounds + 1;
    for (size_t offset = 0; offset < count; offset++) {
      size_t at = (rounds + offset) % count;
      if (trial_stands(leaders[at]))
        TRY(trial_run(tuner, leaders[at], rounds == 0, &samples[at][rounds]));
    }
    if (rounds == 0)
      end = clock_now() + MIN(RACE_TIME, tuner->options.budget_ns);
  }
  for (size_t at = 0; at < count; at++) {
    if (!trial_stands(leaders[at]))
      continue;
    trial_conclude(leaders[at], samples[at], rounds);
    leaders[at]->trial.outcome = HEDDLE_TRIAL_MEASURED;
    leaders[at]->trial.reason = "";
  }
  return HEDDLE_OK;
}

heddle_status search_run(struct tuner *tuner) {
  uint64_t began = clock_now();
  for (struct candidate *next; (next = next_candidate(tuner, clock_now() - began));)
    TRY(try_candidate(tuner, next));

  /* If all the leaders fall, the next best take their places. */
  for (;;) {
    struct candidate *leaders[MAX_LEADERS];
    size_t count = find_leaders(tuner, leaders, MAX_LEADERS);
    TRY(count ? race(tuner, leaders, count) : HEDDLE_OK);
    bool settled = !count;
    for (size_t at = 0; at < count; at++)
      settled |= trial_stands(leaders[at]);
    if (settled)
      return HEDDLE_OK;
  }
}
