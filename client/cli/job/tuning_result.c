#include "job/tuning_result.h"

#include <stdlib.h>
#include <string.h>

#include "arguments/arguments.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

heddle_build_options build_with_macros(heddle_build_options build, const char *const *macros,
                                       size_t count) {
  const char **words = xalloc(build.option_count + 2 * count, sizeof *words);
  memcpy(words, build.options, build.option_count * sizeof *words);
  for (size_t i = 0; i < count; i++) {
    words[build.option_count++] = "-D";
    words[build.option_count++] = macros[i];
  }
  build.options = words;
  return build;
}

char *macros_format(const char *prefix, const char *const *macros, size_t count) {
  char *text = NULL;
  for (size_t i = 0; i < count; i++) {
    AUTO_FREE char *word = xformat("%s%s", prefix, macros[i]);
    text_join(&text, " ", word);
  }
  return text ? text : xstrdup("");
}

static bool rebuild(struct request *request, const struct session *session,
                    const heddle_winner *winner, struct variants *variants) {
  const heddle_build_options given = request->build;
  request->build = build_with_macros(given, winner->macros, winner->macro_count);
  bool built = variants_build(request, session, variants);
  free((void *)request->build.options);
  request->build = given;
  return built || FAILED_WITH_HINT("that was with a stored winner's macros; --untuned leaves them "
                                   "out");
}

/* A launch takes the winner's size only if the local arguments are what they were for it. */
static bool size_applies(const struct request *request, const struct session *session,
                         const struct variants *variants, size_t position,
                         const heddle_winner *winner) {
  heddle_kernel *kernel = variants->kernels[position];
  size_t count = 0;
  AUTO_FREE const char **words = variants_words(variants, position, request, &count);
  heddle_grid grid = {0};
  memcpy(grid.local, winner->local, sizeof grid.local);
  if (!arguments_set_locals(kernel, words, count, &grid)) {
    failure_clear();
    return false;
  }
  return heddle_launch_grid(session->queue, kernel, &request->launch, &grid) == HEDDLE_OK &&
         memcmp(grid.local, winner->local, sizeof grid.local) == 0;
}

static void tell(const heddle_winner *winner) {
  AUTO_FREE char *local = count_list_format(winner->local, winner->dimensions, "x");
  AUTO_FREE char *macros = macros_format("-D ", winner->macros, winner->macro_count);
  note("tuned: %s in groups of %s%s%s", winner->kernel, local, *macros ? ", with " : "", macros);
}

bool tuning_result_take(struct request *request, const struct session *session,
                        struct variants *variants, size_t *chosen, bool *taken) {
  AUTO_RESULT const heddle_winner *winner = NULL;
  const heddle_variants list = {variants->count, variants->kernels};
  heddle_status status =
      heddle_winner_find(session->queue, &list, &request->launch, &winner, chosen);
  if (status == HEDDLE_DAMAGED && !request->launch.untuned && !request->launch.local[0])
    note("running untuned: %s", heddle_error());
  struct variants tuned = *variants;
  if (winner && winner->macro_count && !rebuild(request, session, winner, &tuned))
    return false;
  *taken = winner && size_applies(request, session, &tuned, *chosen, winner);
  request->launch.untuned = !*taken;
  if (!*taken)
    return true;
  *variants = tuned;
  if (request->results.format != OUTPUT_JSON || winner->macro_count)
    tell(winner);
  return true;
}
