/* Ctrl-C needs no handling here: trials touch only copies, the daemon ends them with the
 * connection, and it stores a winner whole or not at all. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "arguments/arguments.h"
#include "command_line.h"
#include "job/progress.h"
#include "job/tuning_result.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"
#include "tune/ranking.h"
#include "tune/settings.h"
#include "tune/stored.h"

struct tuning {
  struct settings settings;
  struct session session;
  uint32_t dimensions;
  struct variants variants;
  struct arguments arguments[MAX_VARIANTS];
  bool needs_macros; /* the source does not build without the swept ones */
};

static void tuning_clear(struct tuning *tuning) {
  for (size_t i = 0; i < tuning->variants.count; i++)
    arguments_clear(&tuning->arguments[i]);
  session_close(&tuning->session);
  settings_clear(&tuning->settings);
}

static bool fails_to_build(const struct tuning *tuning) {
  heddle_program *program;
  return heddle_program_build(tuning->session.connection, &tuning->settings.request.build,
                              &program) == HEDDLE_BUILD_FAILED;
}

/* With each sweep's value at `position`, or its last. `*settled` is false if that does not build
 * and there are more values to try. */
static bool build_at(struct tuning *tuning, size_t position, bool *settled) {
  const heddle_tune_options *options = &tuning->settings.options;
  struct request *request = &tuning->settings.request;
  const heddle_build_options given = request->build;
  AUTO_FREE char **macros = xalloc(options->sweep_count, sizeof *macros);
  bool is_last = true;
  for (size_t i = 0; i < options->sweep_count; i++) {
    const heddle_sweep *sweep = &options->sweeps[i];
    macros[i] = xformat("%s=%s", sweep->name, sweep->values[MIN(position, sweep->value_count - 1)]);
    is_last &= position + 1 >= sweep->value_count;
  }
  request->build = build_with_macros(given, (const char *const *)macros, options->sweep_count);
  *settled = is_last || !fails_to_build(tuning);
  bool built = *settled && variants_build(request, &tuning->session, &tuning->variants);
  free((void *)request->build.options);
  request->build = given;
  for (size_t i = 0; i < options->sweep_count; i++)
    free(macros[i]);
  return built;
}

/* A source with no defaults for the swept macros takes the first values that build. */
static bool build(struct tuning *tuning) {
  tuning->needs_macros = tuning->settings.options.sweep_count && fails_to_build(tuning);
  if (!tuning->needs_macros)
    return variants_build(&tuning->settings.request, &tuning->session, &tuning->variants);
  bool settled = false;
  bool built = false;
  for (size_t position = 0; !settled; position++)
    built = build_at(tuning, position, &settled);
  return built;
}

static bool parse_arguments(struct tuning *tuning, size_t position) {
  const struct request *request = &tuning->settings.request;
  heddle_kernel *kernel = tuning->variants.kernels[position];
  size_t count = 0;
  AUTO_FREE const char **words = variants_words(&tuning->variants, position, request, &count);
  /* If it has no grid, that is its trial's outcome, and any plausible group will do here. */
  heddle_grid grid = {.local = {16, 16, 1}};
  heddle_launch_grid(tuning->session.queue, kernel, &request->launch, &grid);
  return arguments_match(&tuning->arguments[position], kernel, words, count) &&
         arguments_parse(&tuning->arguments[position], &grid);
}

/* Each buffer is made once, for the first variant that takes it; the others borrow it. */
static bool set_arguments(struct tuning *tuning) {
  for (size_t i = 0; i < tuning->variants.count; i++)
    if (!parse_arguments(tuning, i))
      return false;
  for (size_t i = 0; i < tuning->variants.count; i++) {
    for (size_t earlier = 0; earlier < i; earlier++)
      arguments_borrow(&tuning->arguments[i], &tuning->arguments[earlier]);
    if (!request_load(&tuning->settings.request, &tuning->session, &tuning->arguments[i]))
      return false;
  }
  return true;
}

/* A macro may change the arguments' types, so the words are matched anew. */
static heddle_status fit(void *context, heddle_kernel *kernel, size_t variant,
                         const heddle_grid *grid) {
  const struct tuning *tuning = context;
  AUTO(arguments_clear) struct arguments arguments = {0};
  size_t count = 0;
  AUTO_FREE const char **words =
      variants_words(&tuning->variants, variant, &tuning->settings.request, &count);
  bool fits =
      arguments_match(&arguments, kernel, words, count) && arguments_parse(&arguments, grid);
  failure_clear();
  return fits ? HEDDLE_OK : HEDDLE_INVALID;
}

static bool follows_group(const struct request *request) {
  for (size_t i = 0; i < request->argument_count; i++)
    if (strstr(request->arguments[i], "=local:") && strstr(request->arguments[i], "$local"))
      return true;
  return false;
}

static bool show_progress(void *context, const heddle_tune_progress *progress) {
  const struct tuning *tuning = context;
  ranking_show_progress(progress, tuning->dimensions);
  return true;
}

/* A file that cannot take the winner is better known before the trials than after. */
static bool check_store(const struct tuning *tuning) {
  AUTO_RESULT const heddle_winner_list *list = NULL;
  return tuning->settings.options.no_store ||
         library_ok(heddle_winner_query(tuning->session.connection, &list)) ||
         FAILED_WITH_HINT("--no-store tunes without it");
}

static bool conclude(const struct tuning *tuning, const heddle_tuning *result) {
  const heddle_trial *winner = result->winner;
  if (!winner)
    return FAIL("no candidate ran properly");
  if (result->store_status)
    return FAIL("the winner was not stored: %s", result->note);
  AUTO_FREE char *local = count_list_format(winner->local, tuning->dimensions, "x");
  AUTO_FREE char *macros = macros_format("-D ", winner->macros, winner->macro_count);
  AUTO_FREE char *words =
      xformat("%s %s%s--local %s", winner->kernel, macros, *macros ? " " : "", local);
  if (!result->stored_id)
    note("the winner is %s\nit was not stored%s%s", words, *result->note ? ": " : "", result->note);
  else if (tuning->needs_macros)
    note("the winner is %s\nruns that give %s and no --local will use it", words, macros);
  else
    note("the winner is %s\nruns that give no --local will use it", words);
  return true;
}

static bool tune(const struct invocation *invocation) {
  AUTO(tuning_clear) struct tuning tuning = {0};
  const struct request *request = &tuning.settings.request;
  if (!settings_parse(invocation, &tuning.settings) ||
      !session_open(&tuning.session, invocation, 0) ||
      !session_add_queue(&tuning.session, &request->queue) || !check_store(&tuning) ||
      !build(&tuning) || !set_arguments(&tuning))
    return false;
  while (tuning.dimensions < 3 && request->launch.extent[tuning.dimensions])
    tuning.dimensions++;
  heddle_tune_options options = tuning.settings.options;
  options.fit = follows_group(request) ? fit : NULL;
  options.on_progress = show_progress;
  options.context = &tuning;
  const heddle_variants variants = {tuning.variants.count, tuning.variants.kernels};
  AUTO_RESULT const heddle_tuning *result = NULL;
  bool tuned =
      library_ok(heddle_tune(tuning.session.queue, &variants, &request->launch, &options, &result));
  progress_erase();
  if (!tuned)
    return false;
  ranking_print(result, tuning.dimensions, invocation->format);
  fflush(stdout);
  return conclude(&tuning, result);
}

static bool run(const struct invocation *invocation) {
  bool lists = invocation_has(invocation, OPTION_LIST);
  if ((lists || invocation_has(invocation, OPTION_FORGET)) && invocation->option_count > 1)
    return invocation_misused(invocation, "--list and --forget each go without other options");
  if (lists)
    return stored_list(invocation);
  if (invocation_has(invocation, OPTION_FORGET))
    return stored_forget(invocation);
  return invocation->operand_count ? tune(invocation)
                                   : invocation_misused(invocation, "an operand is missing");
}

const struct verb tune_verb = {
    .name = "tune",
    .summary = "Find and store a kernel's fastest local size, variant and macros",
    .usage = "FILE KERNEL[,KERNEL]... --items X[,Y[,Z]] [OPTION]... NAME=VALUE...\n"
             "       heddle tune --list | --forget ID|KERNEL|FILE|all...",
    .help =
        "The grid, the values, the build options, --device, --seed and --table are as for\n"
        "'heddle run'. What that would run is the reference; every candidate must give its "
        "output.\n"
        "\nCandidates:\n"
        "  --sweep NAME=A,B,C  build with each value of a macro; several give every combination\n"
        "  --sizes A,B,C       try these local sizes, such as 64,128 or 16x16,32x8 (default: "
        "search)\n"
        "  --local SIZE        the reference's size, and without --sizes the only one\n"
        "  --budget TIME       start no new candidate after this long (default: 60s)\n"
        "\nJudging:\n"
        "  --rtol R, --atol A  floats may differ by A + R * |reference| (default: R 1e-5, A 0)\n"
        "  --timeout TIME      the most that one run may take (default: 30s for the reference,\n"
        "                      and for the others a limit that follows from the best)\n"
        "\nWinners (later runs that give no --local use them):\n"
        "  --no-store          only show the ranking\n"
        "  --list              show those that are stored\n"
        "  --forget            remove those that the operands name\n"
        "\nExample:\n"
        "  heddle tune transpose --items 1024,1024 --sweep TILE=8,16,32 rows=1024 columns=1024 \\\n"
        "      a=random:1024x1024 b=zeros:1024x1024\n",
    .short_options = REQUEST_SHORT_OPTIONS,
    .options = tune_options,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};
