#include "daemon/heddled/builds/compile.h"

#include "daemon/heddled/config/config.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"
#include "proto/messages/source.h"

#include <stdlib.h>
#include <sys/sysinfo.h>

static int running;

/* Keeps the message in `place`, unless it is malformed or the second of its kind. */
static bool take(struct compilation *compilation, const Hd__CompileResult *message,
                 Hd__CompileResult **place) {
  if (*place || compilation->probe ||
      (*message->driver_source && message->n_linked_sources + 1 != compilation->part_count) ||
      (message->reflection && !reflection_valid(message->reflection)))
    return false;
  *place = must(arena_clone(compilation->arena, &message->base));
  return true;
}

static bool received(struct helper *helper, void *any) {
  struct compilation *compilation = CONTAINER_OF(helper, struct compilation, helper);
  const Hd__FromCompiler *message = any;
  switch (message->body_case) {
  case HD__FROM_COMPILER__BODY_PROBE:
    if (compilation->probe || compilation->flattened || compilation->result ||
        message->part < compilation->parts_probed || message->part >= compilation->part_count)
      return false;
    compilation->parts_probed = message->part + 1;
    compilation->probe = xstrdup(message->probe);
    return true;
  case HD__FROM_COMPILER__BODY_FLATTENED:
    return *message->flattened->driver_source &&
           take(compilation, message->flattened, &compilation->flattened);
  case HD__FROM_COMPILER__BODY_RESULT:
    return !(message->result->missing &&
             (compilation->flattened || *message->result->driver_source)) &&
           take(compilation, message->result, &compilation->result);
  default:
    return false;
  }
}

static void exited(struct helper *helper, int wait_status) {
  struct compilation *compilation = CONTAINER_OF(helper, struct compilation, helper);
  running--;
  compilation->running = false;
  free(compilation->probe);
  compilation->probe = NULL;
  cache_discard_scratch(compilation->cache, compilation->scratch);
  if (compilation->result)
    return;
  AUTO_FREE char *how = helper_describe_exit(helper, wait_status);
  problem_set(&compilation->problem, HD__STATUS__BUILD_FAILED, "the compiler %s", how);
}

enum readiness compilation_start(struct compilation *compilation, struct cache *cache,
                                 const struct source *source, const struct form *form,
                                 const Hd__Device *device, struct arena *arena,
                                 struct problem *problem) {
  static const struct helper_class class = {"heddle-compiler", &hd__from_compiler__descriptor,
                                            received, NULL, exited};
  static int cores;
  if (!cores)
    cores = get_nprocs();
  if (running >= cores)
    return NOT_YET;

  *compilation = (struct compilation){.arena = arena,
                                      .cache = cache,
                                      .part_count = source_part_count(source->message),
                                      .scratch = cache_make_scratch(cache)};
  if (!compilation->scratch)
    return problem_set(problem, HD__STATUS__SYSTEM, "cannot write to the cache in %s: %m",
                       cache->directory);
  const char *arguments[] = {NULL, compilation->scratch,
                             config_shared() ? "--require-sandbox" : NULL, NULL};
  if (!helper_start(&compilation->helper, &class, arguments)) {
    problem_set(problem, HD__STATUS__SYSTEM, "cannot start heddle-compiler: %m");
    cache_discard_scratch(cache, compilation->scratch);
    return FAILED;
  }
  running++;
  compilation->running = true;

  Hd__CompileRequest request = HD__COMPILE_REQUEST__INIT;
  request.source = source->message;
  request.extensions = device->extensions;
  request.address_bits = device->address_bits;
  request.checks = form->checks;
  request.warps = form->warps;
  if (form->kernel)
    request.resumable_kernel = form->kernel;
  helper_send(&compilation->helper, &request.base, -1);
  return READY;
}

void compilation_answer(struct compilation *compilation, const ProtobufCBinaryData *output) {
  Hd__ProbeAnswer answer = HD__PROBE_ANSWER__INIT;
  answer.ok = output != NULL;
  if (output)
    answer.output = *output;
  helper_send(&compilation->helper, &answer.base, -1);
  free(compilation->probe);
  compilation->probe = NULL;
}
