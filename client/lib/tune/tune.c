/* heddle_tune() itself (see tuner.h). It checks the options, runs the search, ranks the candidates,
 * and has the daemon store the best as a tuning result. */
#include "client/lib/launch/grid.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/launch/launch.h"
#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "client/lib/link/result.h"
#include "client/lib/tune/tuner.h"
#include "proto/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { MAX_SWEEPS = 16, MAX_BUILDS = 1024, MAX_LISTED_SIZES = 256 };

#define DEFAULT_BUDGET (60 * SECOND)

/* The program as it was built must be this much faster to win against the sweeps. */
static const double CLEAR_LEAD = 1.05;

static bool is_identifier(const char *name) {
  static const char allowed[] = "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  return *name && !name[strspn(name, allowed)] && !(*name >= '0' && *name <= '9');
}

static heddle_status check_sweep(const heddle_sweep *sweeps, size_t index) {
  const heddle_sweep *sweep = &sweeps[index];
  if (!sweep->name || !is_identifier(sweep->name))
    return fail(HEDDLE_INVALID, "a sweep needs a macro's name, not '%.60s'",
                sweep->name ? sweep->name : "");
  for (size_t i = 0; i < index; i++)
    if (strcmp(sweeps[i].name, sweep->name) == 0)
      return fail(HEDDLE_INVALID, "%.60s is swept twice; give all its values at once", sweep->name);
  bool complete = sweep->values && sweep->value_count;
  for (size_t i = 0; complete && i < sweep->value_count; i++)
    complete = sweep->values[i] && !strpbrk(sweep->values[i], "\r\n");
  if (!complete)
    return fail(HEDDLE_INVALID, "the sweep of %.60s needs values, each on one line", sweep->name);
  return HEDDLE_OK;
}

static heddle_status check_options(const heddle_tune_options *options, size_t variants) {
  if (!isfinite(options->rtol) || !isfinite(options->atol) || options->rtol < 0 ||
      options->atol < 0)
    return fail(HEDDLE_INVALID, "rtol and atol must be finite, and not below 0");
  if (options->sweep_count > MAX_SWEEPS || options->size_count > MAX_LISTED_SIZES)
    return fail(HEDDLE_LIMIT, "a tuning can have %d sweeps and %d listed sizes", MAX_SWEEPS,
                MAX_LISTED_SIZES);
  if (options->size_count)
    REQUIRE(options->sizes);
  for (size_t i = 0; i < options->size_count; i++)
    TRY(heddle_group_size_check(options->sizes[i], UINT64_MAX, NULL));
  double builds = (double)variants;
  for (size_t i = 0; i < options->sweep_count; i++) {
    REQUIRE(options->sweeps);
    TRY(check_sweep(options->sweeps, i));
    builds *= (double)options->sweeps[i].value_count;
  }
  if (builds > MAX_BUILDS)
    return fail(HEDDLE_LIMIT,
                "the variants and sweeps make %.0f combinations, and a tuning can have %d\n"
                "sweep fewer values, or one macro at a time",
                builds, MAX_BUILDS);
  return HEDDLE_OK;
}

static heddle_status check_launch(const heddle_launch_options *launch) {
  if (launch->detach || launch->keep_count || launch_is_resumable(launch))
    return fail(HEDDLE_INVALID,
                "a launch to tune cannot be detached or resumable, or keep buffers");
  return HEDDLE_OK;
}

/* ---- The ranking ----------------------------------------------------------------------------- */

static int by_rank(const struct candidate *a, const struct candidate *b) {
  if (a->trial.outcome != b->trial.outcome)
    return a->trial.outcome < b->trial.outcome ? -1 : 1;
  return (a->trial.median_ns > b->trial.median_ns) - (a->trial.median_ns < b->trial.median_ns);
}

/* The program's own values are often among those swept, and then the winner should name them. */
static void rank(struct tuner *tuner) {
  DL_SORT(tuner->candidates, by_rank);
  heddle_trial *first = &tuner->candidates->trial;
  const struct candidate *second = tuner->candidates->next;
  if (first->macro_count == tuner->options.sweep_count || !second ||
      second->trial.outcome != HEDDLE_TRIAL_MEASURED ||
      (double)second->trial.median_ns > CLEAR_LEAD * (double)first->median_ns)
    return;
  first->outcome = HEDDLE_TRIAL_DROPPED;
  first->reason = "the sweeps do as well";
  DL_SORT(tuner->candidates, by_rank);
}

/* Sizes that the search saw no reason to try are left out. */
static heddle_status list_trials(const struct tuner *tuner, heddle_tuning *tuning) {
  struct arena *arena = result_arena(tuning);
  struct candidate *candidate;
  size_t count;
  DL_COUNT(tuner->candidates, candidate, count);
  const heddle_trial **items = arena_array(arena, count, sizeof(heddle_trial *));
  if (!items)
    return fail_no_memory();
  DL_FOREACH (tuner->candidates, candidate) {
    heddle_trial *trial = &candidate->trial;
    if (!candidate->tried && candidate->origin > LISTED_SIZE)
      continue;
    trial->kernel = arena_string(arena, trial->kernel);
    trial->path = arena_string(arena, trial->path);
    if (!trial->kernel || !trial->path)
      return fail_no_memory();
    items[tuning->count++] = trial;
  }
  tuning->items = items;
  if (tuner->candidates->trial.outcome == HEDDLE_TRIAL_MEASURED)
    tuning->winner = &tuner->candidates->trial;
  return HEDDLE_OK;
}

/* ---- Storing --------------------------------------------------------------------------------- */

static heddle_status describe_winner(struct tuner *tuner, struct candidate *candidate,
                                     struct arena *arena, Hd__Winner *winner) {
  const heddle_kernel *kernel = candidate->build->kernel;
  heddle_launch_options launch;
  TRY(trial_prepare(tuner, candidate, &launch));
  winner->local_bytes = arena_array(arena, kernel->binding_count, sizeof *winner->local_bytes);
  for (size_t i = 0; i < tuner->variants->count && winner->variants; i++)
    winner->variants = arena_format(arena, "%s%s%s", winner->variants, i ? "," : "",
                                    tuner->variants->kernels[i]->info->name);
  if (!winner->local_bytes || !winner->variants)
    return fail_no_memory();
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    if (kernel->info->arguments[i]->kind == HEDDLE_ARGUMENT_LOCAL)
      winner->local_bytes[winner->n_local_bytes++] = kernel->bindings[i].bytes;
  while (winner->n_extent < 3 && launch.extent[winner->n_extent])
    winner->n_local = ++winner->n_extent;
  winner->extent = tuner->launch.extent;
  winner->local = candidate->trial.local;
  winner->padded = launch.unit == HEDDLE_EXTENT_ITEMS;
  winner->device = (char *)tuner->testbed.device->name;
  winner->driver = (char *)tuner->testbed.device->driver_version;
  winner->kernel = (char *)candidate->trial.kernel;
  winner->macros = (char **)candidate->build->macros;
  winner->n_macros = candidate->build->macro_count;
  winner->median_ns = candidate->trial.median_ns;
  return HEDDLE_OK;
}

static heddle_status put(const heddle_program *program, Hd__Winner *winner, struct arena *arena,
                         Hd__Reply **reply) {
  Hd__WinnerPut message = HD__WINNER_PUT__INIT;
  message.program = program->object.id;
  message.winner = winner;
  Hd__Request request = REQUEST(WINNER_PUT, winner_put, &message);
  ENTER(program->object.connection);
  return request_call(entered, &request, HD__REPLY__BODY_WINNERS, arena, reply);
}

static heddle_status store(struct tuner *tuner, heddle_tuning *tuning, struct arena *scratch) {
  Hd__Winner winner = HD__WINNER__INIT;
  Hd__Reply *reply;
  TRY(describe_winner(tuner, tuner->candidates, result_arena(tuning), &winner));
  TRY(put(tuner->candidates->build->kernel->program, &winner, scratch, &reply));
  if (reply->winners->n_items)
    tuning->stored_id = arena_string(result_arena(tuning), reply->winners->items[0]->id);
  ENTER(tuner->testbed.caller->object.connection);
  tuning_results_refresh(entered, reply->winners);
  return HEDDLE_OK;
}

static heddle_status conclude(struct tuner *tuner, const heddle_tuning **concluded) {
  rank(tuner);
  heddle_tuning *tuning = result_new(sizeof *tuning, &tuner->arena);
  if (!tuning || list_trials(tuner, tuning))
    return result_abandon(tuning);
  tuning->device = tuner->testbed.device->id;
  tuning->note = "";
  bool wanted = tuning->winner && !tuner->options.no_store;
  struct arena scratch = {0};
  if (wanted && tuner->launch.unit == HEDDLE_EXTENT_GROUPS)
    tuning->note = "in a launch by groups the local size decides how many work items run, so it is "
                   "never changed for you";
  else if (wanted)
    tuning->store_status = store(tuner, tuning, &scratch);
  arena_free(&scratch);
  if (tuning->store_status)
    tuning->note = arena_string(result_arena(tuning), heddle_error());
  if (!tuning->note)
    return result_abandon(tuning);
  *concluded = tuning;
  return HEDDLE_OK;
}

static heddle_status tune(struct tuner *tuner, heddle_queue *queue, const heddle_tuning **tuning) {
  size_t reference = 0;
  tuner->launch.untuned = true;
  if (!tuner->options.budget_ns)
    tuner->options.budget_ns = DEFAULT_BUDGET;
  /* A sweep may yet make a variant suit the grid. */
  heddle_status status = heddle_variants_choose(queue, tuner->variants, &tuner->launch, &reference);
  if (status && !tuner->options.sweep_count)
    return status;
  TRY(candidates_list(tuner, reference));
  TRY(testbed_open(&tuner->testbed, queue, tuner->variants));
  TRY(search_run(tuner));
  return conclude(tuner, tuning);
}

static heddle_status check_variants(const heddle_queue *queue, const heddle_variants *variants) {
  ENTER(queue->object.connection);
  return variants_check(entered, variants);
}

heddle_status heddle_tune(heddle_queue *queue, const heddle_variants *variants,
                          const heddle_launch_options *launch, const heddle_tune_options *options,
                          const heddle_tuning **tuning) {
  struct tuner tuner = {.variants = variants};
  REQUIRE(queue);
  REQUIRE(launch);
  REQUIRE(tuning);
  TRY(OPTIONS_READ(heddle_launch_options, &tuner.launch, launch));
  TRY(OPTIONS_READ(heddle_tune_options, &tuner.options, options));
  TRY(check_variants(queue, variants));
  TRY(check_launch(&tuner.launch));
  TRY(check_options(&tuner.options, variants->count));
  heddle_status status = tune(&tuner, queue, tuning);
  testbed_close(&tuner.testbed);
  arena_free(&tuner.arena);
  return status;
}
