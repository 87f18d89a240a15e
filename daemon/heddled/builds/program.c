#include "daemon/heddled/builds/program.h"

#include "proto/base/alloc.h"

struct program *program_create(const struct owner *requester, struct source *source,
                               struct device *device) {
  struct program *program = xalloc(1, sizeof *program + device_count * sizeof(struct build *));
  program->references = 1;
  program->source = source;
  program->is_instrumented = source->message->instrumented;
  program->first = program->builds[device->kind] =
      build_start(requester->user, requester->serial, source, device);
  return program;
}

struct program *program_retain(struct program *program) {
  program->references++;
  return program;
}

void program_drop(struct program *program) {
  if (!program || --program->references)
    return;
  for (uint32_t id = 0; id < device_count; id++) {
    instance_destroy(program->instances ? program->instances[id] : NULL);
    build_drop(program->builds[id]);
  }
  build_drop(program->trial);
  free(program->instances);
  source_drop(program->source);
  free(program);
}

static bool same_signature(const Hd__Reflection *a, const Hd__Kernel *ours, const Hd__Reflection *b,
                           const Hd__Kernel *theirs) {
  if (strcmp(ours->name, theirs->name) != 0 || ours->n_arguments != theirs->n_arguments)
    return false;
  for (size_t i = 0; i < ours->n_arguments; i++) {
    const Hd__Type *x = a->types[ours->arguments[i]->type];
    const Hd__Type *y = b->types[theirs->arguments[i]->type];
    if (ours->arguments[i]->kind != theirs->arguments[i]->kind ||
        (x->size && y->size && (x->size != y->size || x->scalar != y->scalar)))
      return false;
  }
  return true;
}

enum readiness program_describe_kernel(struct program *program, const Hd__Kernel *kernel,
                                       struct device *device, struct build **build,
                                       const Hd__Kernel **twin, struct problem *problem) {
  if (!program->builds[device->kind])
    program->builds[device->kind] =
        build_start(program->first->user, program->first->requester, program->source, device);
  *build = program->builds[device->kind];
  *twin = kernel;
  enum readiness readiness = build_status(*build, problem);
  /* A build that failed for a passing reason, such as a lost worker, is made again next time. */
  if (readiness == FAILED && !(*build)->rejected && *build != program->first) {
    build_drop(*build);
    *build = program->builds[device->kind] = NULL;
  }
  AWAIT(readiness);
  if (*build == program->first)
    return READY;

  const Hd__CacheEntry *entry = (*build)->entry;
  if (entry->missing)
    return problem_set(problem, HD__STATUS__BUILD_FAILED, "%s", entry->log);
  for (size_t i = 0; i < entry->reflection->n_kernels; i++) {
    *twin = entry->reflection->kernels[i];
    if (same_signature(program->first->entry->reflection, kernel, entry->reflection, *twin))
      return READY;
  }
  return problem_set(problem, HD__STATUS__INVALID,
                     "on device %u, %s has no kernel %s with the same arguments as on device %u\n"
                     "build it for that device",
                     device->id, entry->path, kernel->name, program->first->device->id);
}

enum readiness program_kernel(struct program *program, const Hd__Kernel *kernel,
                              struct device *device, struct build **build, const Hd__Kernel **twin,
                              struct problem *problem) {
  AWAIT(program_describe_kernel(program, kernel, device, build, twin, problem));
  if (!(*build)->entry->reflection->has_variables)
    return READY;
  if (!program->instances) {
    program->instances = xalloc(device_count, sizeof(struct build *));
    program->home = device;
  }
  if (!program->instances[device->id])
    program->instances[device->id] = instance_create(*build);
  *build = program->instances[device->id];
  return READY;
}

enum readiness program_claim_variables(struct program *program, const Hd__Kernel *kernel,
                                       enum variables_keeper keeper, struct problem *problem) {
  if (!program_kernel_uses_variables(program, kernel))
    return READY;
  if (!program->keeper)
    program->keeper = keeper;
  if (program->keeper == keeper)
    return READY;
  bool native = keeper == KEPT_BY_DRIVER;
  return problem_set(problem, HD__STATUS__BUILD_FAILED,
                     "kernel %s cannot %s:\nerror: it shares program-scope variables with launches "
                     "that %s",
                     kernel->name, native ? "run natively" : "be instrumented",
                     native ? "were instrumented" : "ran natively");
}

enum readiness program_can_lower_variables(struct program *program, const struct build *build,
                                           struct form form, struct problem *problem) {
  const Hd__Reflection *reflection = build->entry->reflection;
  const char *launched = form.kernel;
  for (; program->lowered < reflection->n_kernels; program->lowered++) {
    const Hd__Kernel *kernel = reflection->kernels[program->lowered];
    if (kernel->avoids_variables)
      continue;
    form.kernel = kernel->name;
    if (!program->trial)
      program->trial = build_start_resumable(build, program->source, form);
    struct problem refusal = {0};
    enum readiness readiness = build_status(program->trial, &refusal);
    if (readiness == FAILED && strcmp(kernel->name, launched) == 0)
      problem_copy(problem, &refusal);
    else if (readiness == FAILED)
      problem_set(problem, refusal.status,
                  "kernel %s cannot be instrumented:\nerror: it shares program-scope variables "
                  "with %s, and %s",
                  launched, kernel->name, refusal.message);
    problem_clear(&refusal);
    AWAIT(readiness);
    build_drop(program->trial);
    program->trial = NULL;
  }
  return READY;
}
