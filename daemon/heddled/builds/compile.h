/* One run of heddle-compiler. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/heddled/cache/cache.h"
#include "daemon/heddled/cache/source.h"
#include "daemon/heddled/loop/helper.h"

struct compilation {
  struct helper helper;
  struct cache *cache;
  char *scratch;
  struct arena *arena;
  size_t part_count;
  size_t parts_probed;       /* the last of them is the one that `probe` is for */
  char *probe;               /* a source that it waits to hear about, or NULL */
  Hd__CompileResult *result; /* in the arena */
  bool ended;
  struct problem problem; /* why it ended without a result */
};

/* NOT_YET while as many are running as there are cores. `resumable_kernel` may be NULL. */
enum readiness compilation_start(struct compilation *compilation, struct cache *cache,
                                 const struct source *source, char *resumable_kernel,
                                 uint32_t checks, const Hd__Device *device, struct arena *arena,
                                 struct problem *problem);

/* `output` is NULL if the probe failed. */
void compilation_answer(struct compilation *compilation, const ProtobufCBinaryData *output);
