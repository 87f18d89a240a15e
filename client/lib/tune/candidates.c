/* Lists the tuner's search space (see tuner.h): a build for each variant and each combination of
 * the swept macros, and the local sizes of each build. */
#include "client/lib/launch/group_size.h"
#include "client/lib/launch/kernel.h"
#include "client/lib/tune/sizes.h"
#include "client/lib/tune/tuner.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
  FEW_SIZES = 16,           /* if there are no more than this, all are tried */
  SMALLEST_LOCAL_ARRAY = 32 /* bytes; NVIDIA reports a few for kernels that declare none */
};

/* NULL without memory. */
static struct candidate *add_candidate(struct tuner *tuner, struct trial_build *build,
                                       enum origin origin) {
  struct candidate *candidate = arena_alloc(&tuner->arena, sizeof *candidate);
  if (!candidate)
    return NULL;
  const heddle_kernel *model = tuner->variants->kernels[build->variant];
  *candidate = (struct candidate){.trial = {.kernel = model->info->name,
                                            .path = model->program->info.path,
                                            .variant = build->variant,
                                            .macros = build->macros,
                                            .macro_count = build->macro_count,
                                            .outcome = HEDDLE_TRIAL_SKIPPED,
                                            .reason = "the time budget was spent"},
                                  .build = build,
                                  .origin = origin};
  DL_APPEND(tuner->candidates, candidate);
  return candidate;
}

static heddle_status add_build(struct tuner *tuner, size_t variant, const char **macros) {
  struct trial_build *build = arena_alloc(&tuner->arena, sizeof *build);
  if (build)
    *build = (struct trial_build){.variant = variant,
                                  .macros = macros,
                                  .macro_count = macros ? tuner->options.sweep_count : 0};
  return build && add_candidate(tuner, build, OWN_SIZE) ? HEDDLE_OK : fail_no_memory();
}

/* The macros of combination `number`, in which the last sweep varies fastest. NULL without
 * memory. */
static const char **combination(struct tuner *tuner, size_t number) {
  const char **macros = arena_array(&tuner->arena, tuner->options.sweep_count, sizeof *macros);
  for (size_t i = tuner->options.sweep_count; macros && i-- > 0;) {
    const heddle_sweep *sweep = &tuner->options.sweeps[i];
    macros[i] = arena_format(&tuner->arena, "%s=%s", sweep->name,
                             sweep->values[number % sweep->value_count]);
    if (!macros[i])
      return NULL;
    number /= sweep->value_count;
  }
  return macros;
}

/* Whether the last option about each macro, when the caller built the program, was just that. */
static bool was_built_with(const heddle_program *program, const char **macros, size_t count) {
  const Hd__Part *source = &program->sources.parts->message;
  bool same = true;
  for (size_t i = 0; i < count && same; i++) {
    same = false;
    for (size_t at = 0; at < source->n_options; at++)
      if (option_names_macro(source->options[at], macros[i]))
        same = strcmp(source->options[at] + strlen("-D"), macros[i]) == 0;
  }
  return same;
}

heddle_status candidates_list(struct tuner *tuner, size_t reference_variant) {
  size_t sweeps = tuner->options.sweep_count;
  size_t combinations = 1;
  for (size_t i = 0; i < sweeps; i++)
    combinations *= tuner->options.sweeps[i].value_count;
  TRY(add_build(tuner, reference_variant, NULL));
  struct candidate *first = tuner->candidates;
  const heddle_program *program = tuner->variants->kernels[reference_variant]->program;
  for (size_t number = 0; number < combinations; number++) {
    const char **macros = sweeps ? combination(tuner, number) : NULL;
    if (sweeps && !macros)
      return fail_no_memory();
    for (size_t variant = 0; variant < tuner->variants->count; variant++) {
      if (variant != reference_variant || !was_built_with(program, macros, sweeps)) {
        TRY(add_build(tuner, variant, macros));
        continue;
      }
      first->trial.macros = first->build->macros = macros;
      first->trial.macro_count = first->build->macro_count = sweeps;
    }
  }
  return HEDDLE_OK;
}

static heddle_status add_size(struct tuner *tuner, const struct candidate *own, enum origin origin,
                              const uint64_t size[3]) {
  if (memcmp(size, own->trial.local, sizeof own->trial.local) == 0)
    return HEDDLE_OK;
  struct candidate *candidate = add_candidate(tuner, own->build, origin);
  if (!candidate)
    return fail_no_memory();
  memcpy(candidate->trial.local, size, sizeof candidate->trial.local);
  return HEDDLE_OK;
}

/* A larger group could overrun local memory that does not grow with it, and still happen to give
 * the right output. */
static bool has_fixed_local_memory(const struct tuner *tuner, const heddle_kernel_info *kernel) {
  bool fixed = kernel->local_memory_bytes >= SMALLEST_LOCAL_ARRAY;
  for (uint32_t i = 0; i < kernel->argument_count; i++)
    fixed |= kernel->arguments[i]->kind == HEDDLE_ARGUMENT_LOCAL && !tuner->options.fit;
  return fixed;
}

static heddle_status add_searched_sizes(struct tuner *tuner, const struct candidate *own) {
  const heddle_device_info *device = tuner->testbed.device;
  bool fixed = has_fixed_local_memory(tuner, own->build->kernel->info);
  uint64_t(*sizes)[3] = calloc(MAX_SEARCHED_SIZES, sizeof *sizes);
  if (!sizes)
    return fail_no_memory();
  size_t count = sizes_list(&tuner->launch, fixed ? own->trial.local : device->max_group_extent,
                            device->max_group_size, sizes);
  heddle_status status = HEDDLE_OK;
  for (size_t i = 0; i < count && !status; i++) {
    bool seed = count <= FEW_SIZES || size_is_seed(sizes[i]);
    status = add_size(tuner, own, seed ? SEED_SIZE : OTHER_SIZE, sizes[i]);
  }
  free(sizes);
  return status;
}

static heddle_status add_other_sizes(struct tuner *tuner, const struct candidate *own) {
  bool only_reference = own->build->macro_count < tuner->options.sweep_count;
  if (only_reference || own->build->kernel->info->required_group_size[0])
    return HEDDLE_OK;
  for (size_t i = 0; i < tuner->options.size_count; i++) {
    uint64_t size[3];
    heddle_group_size_to_array(tuner->options.sizes[i], size);
    TRY(add_size(tuner, own, LISTED_SIZE, size));
  }
  if (tuner->options.size_count || tuner->launch.local[0])
    return HEDDLE_OK;
  return add_searched_sizes(tuner, own);
}

heddle_status candidate_build(struct tuner *tuner, struct candidate *candidate) {
  struct trial_build *build = candidate->build;
  struct testbed *testbed = &tuner->testbed;
  const heddle_kernel *model = tuner->variants->kernels[build->variant];
  heddle_program *program;
  heddle_grid grid;
  if (program_rebuild(model->program, build->macros, build->macro_count, testbed->connection,
                      testbed->device->id, &program) ||
      heddle_kernel_create(program, model->info->name, &build->kernel))
    return trial_reject(tuner, candidate, HEDDLE_TRIAL_BUILD_FAILED);
  memcpy(candidate->trial.local, build->kernel->info->required_group_size, sizeof grid.local);
  if (testbed_bind(testbed, build->kernel, tuner->variants, build->variant) ||
      heddle_launch_grid(testbed->queue, build->kernel, &tuner->launch, &grid))
    return trial_reject(tuner, candidate, HEDDLE_TRIAL_REFUSED);
  memcpy(candidate->trial.local, grid.local, sizeof grid.local);
  return add_other_sizes(tuner, candidate);
}
