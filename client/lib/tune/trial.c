/* Runs one candidate in the testbed: launching it under a time limit, checking its output against
 * the reference's, and deciding how many runs it deserves. See tuner.h. */
#include "client/lib/link/connection.h"
#include "client/lib/tune/tuner.h"
#include "proto/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  FIRST_RUNS = 5,      /* for a candidate that keeps up */
  TIMES_THE_BEST = 10, /* what a run may take, beyond its start */
  TIMES_A_START = 3
};

#define REFERENCE_LIMIT (30 * SECOND)
#define LEAST_START_LIMIT (3 * SECOND)
#define LONG_RUN (200 * MILLISECOND) /* noise matters little beside it */
#define REPORT_INTERVAL (100 * MILLISECOND)

/* This far behind the best, a candidate gets no more runs. */
static const double SLOW = 1.5;

static heddle_status check_connection(const struct tuner *tuner) {
  ENTER(tuner->testbed.connection);
  return connection_alive(entered);
}

heddle_status trial_reject(struct tuner *tuner, struct candidate *candidate,
                           heddle_trial_outcome outcome) {
  heddle_trial *trial = &candidate->trial;
  TRY(check_connection(tuner));
  trial->outcome = outcome;
  trial->median_ns = trial->runs = 0;
  trial->reason = arena_string(&tuner->arena, heddle_error());
  if (outcome == HEDDLE_TRIAL_FAILED || outcome == HEDDLE_TRIAL_TIMED_OUT)
    candidate->build->crashes++;
  if (outcome < HEDDLE_TRIAL_REFUSED)
    testbed_distrust(&tuner->testbed);
  if (tuner->progress.best == trial)
    tuner->progress.best = NULL;
  return trial->reason ? HEDDLE_OK : fail_no_memory();
}

heddle_status trial_report(struct tuner *tuner) {
  heddle_tune_callback *callback = tuner->options.on_progress;
  if (callback && !callback(tuner->options.context, &tuner->progress))
    return fail(HEDDLE_CANCELLED, "the tuning was stopped");
  return HEDDLE_OK;
}

/* A first run may include the driver's making code for that size. */
static uint64_t time_limit(const struct tuner *tuner, const struct candidate *candidate) {
  uint64_t given = tuner->launch.timeout_ns;
  const heddle_trial *best = tuner->progress.best;
  if (!best)
    return given ? given : REFERENCE_LIMIT;
  uint64_t limit = MAX(LEAST_START_LIMIT, TIMES_A_START * tuner->slowest_start_ns) +
                   TIMES_THE_BEST * MAX(best->median_ns, candidate->trial.median_ns);
  return given ? MIN(given, limit) : limit;
}

heddle_status trial_prepare(struct tuner *tuner, struct candidate *candidate,
                            heddle_launch_options *launch) {
  const struct trial_build *build = candidate->build;
  *launch = tuner->launch;
  launch->timeout_ns = time_limit(tuner, candidate);
  /* Only a size that is not given may leave the last group short. */
  if (candidate->origin != OWN_SIZE)
    memcpy(launch->local, candidate->trial.local, sizeof launch->local);
  heddle_grid grid;
  TRY(heddle_launch_grid(tuner->testbed.queue, build->kernel, launch, &grid));
  if (!tuner->options.fit)
    return HEDDLE_OK;
  error_set("its arguments cannot be sized for this group");
  return tuner->options.fit(tuner->options.context, build->kernel, build->variant, &grid);
}

/* Gives a failure of the tuning. The run's own is in `*outcome`. */
static heddle_status await(struct tuner *tuner, heddle_event *done, heddle_status *outcome) {
  while ((*outcome = heddle_event_wait(done, REPORT_INTERVAL)) == HEDDLE_PENDING)
    TRY(trial_report(tuner));
  return HEDDLE_OK;
}

static heddle_status check_output(struct tuner *tuner, struct candidate *candidate) {
  if (!tuner->reference) {
    tuner->reference = candidate;
    return testbed_adopt(&tuner->testbed);
  }
  heddle_status status = testbed_compare(
      &tuner->testbed, (struct tolerance){tuner->options.rtol, tuner->options.atol});
  if (!status)
    return HEDDLE_OK;
  if (status == HEDDLE_INVALID && candidate == tuner->reference)
    error_set("its output varies from run to run: %s", heddle_error());
  return trial_reject(tuner, candidate,
                      status == HEDDLE_INVALID ? HEDDLE_TRIAL_DIFFERS : HEDDLE_TRIAL_FAILED);
}

static bool was_batched(heddle_event *done) {
  const heddle_job_info *job = NULL;
  bool batched = heddle_event_job(done, &job) == HEDDLE_OK && job->share_count == 1 &&
                 job->shares[0]->batches > 1;
  heddle_free(job);
  return batched;
}

static heddle_status run_once(struct tuner *tuner, struct candidate *candidate, bool checked,
                              uint64_t *device_ns, bool *batched) {
  heddle_kernel *kernel = candidate->build->kernel;
  heddle_launch_options launch;
  heddle_event *done;
  tuner->progress.current = &candidate->trial;
  TRY(trial_report(tuner));
  if (trial_prepare(tuner, candidate, &launch))
    return trial_reject(tuner, candidate, HEDDLE_TRIAL_REFUSED);
  TRY(testbed_restore(&tuner->testbed, kernel, checked));
  if (heddle_launch(tuner->testbed.queue, kernel, &launch, NULL, &done))
    return trial_reject(tuner, candidate, HEDDLE_TRIAL_REFUSED);

  heddle_status outcome;
  heddle_times times = {0};
  heddle_status status = await(tuner, done, &outcome);
  if (!status && !outcome)
    status = heddle_event_times(done, &times);
  *batched = !status && !outcome && was_batched(done);
  heddle_event_release(done);
  TRY(status);
  if (outcome)
    return trial_reject(tuner, candidate,
                        outcome == HEDDLE_TIMED_OUT ? HEDDLE_TRIAL_TIMED_OUT : HEDDLE_TRIAL_FAILED);
  *device_ns = MAX(times.ended_ns - times.started_ns, 1);
  return checked ? check_output(tuner, candidate) : HEDDLE_OK;
}

/* The daemon cuts a job into batches if its grid differs from the last one, and the round trips
 * between those are no fault of the candidate's. So a short run that was batched is repeated, and
 * then runs unsplit. */
heddle_status trial_run(struct tuner *tuner, struct candidate *candidate, bool checked,
                        uint64_t *device_ns) {
  bool batched = false;
  TRY(run_once(tuner, candidate, checked, device_ns, &batched));
  if (batched && !checked && trial_stands(candidate) && *device_ns < 50 * MILLISECOND)
    return run_once(tuner, candidate, false, device_ns, &batched);
  return HEDDLE_OK;
}

static int by_value(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left;
  uint64_t b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

void trial_conclude(struct candidate *candidate, uint64_t *samples, uint32_t count) {
  qsort(samples, count, sizeof *samples, by_value);
  candidate->trial.median_ns = (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  candidate->trial.runs = count;
  candidate->fastest_ns = samples[0];
}

/* One slow run may be bad luck, unless it is a long one. */
static bool needs_another_run(const struct tuner *tuner, const struct candidate *candidate) {
  const heddle_trial *best = tuner->progress.best;
  bool is_long = candidate->fastest_ns > LONG_RUN;
  bool slow = best && (double)candidate->fastest_ns > SLOW * (double)best->median_ns;
  uint32_t runs = candidate->trial.runs;
  return runs < (slow && is_long ? 1 : slow || is_long ? 2 : FIRST_RUNS);
}

heddle_status trial_first(struct tuner *tuner, struct candidate *candidate) {
  uint64_t samples[FIRST_RUNS] = {0};
  uint64_t began = clock_now();
  TRY(trial_run(tuner, candidate, true, &samples[0]));
  uint64_t warm_up_ns = clock_now() - began;
  for (uint32_t runs = 0; trial_stands(candidate) && needs_another_run(tuner, candidate); runs++) {
    /* The reference has to agree with itself. */
    TRY(trial_run(tuner, candidate, !runs && candidate == tuner->reference, &samples[runs]));
    if (trial_stands(candidate))
      trial_conclude(candidate, samples, runs + 1);
  }
  if (!trial_stands(candidate)) {
    if (tuner->reference == candidate)
      tuner->reference = NULL;
    return HEDDLE_OK;
  }
  const heddle_trial *best = tuner->progress.best;
  if (!best || candidate->trial.median_ns < best->median_ns)
    tuner->progress.best = &candidate->trial;
  if (!candidate->build->first_ns)
    candidate->build->first_ns = candidate->fastest_ns;
  tuner->slowest_start_ns =
      MAX(tuner->slowest_start_ns, warm_up_ns - MIN(warm_up_ns, candidate->fastest_ns));
  return HEDDLE_OK;
}
