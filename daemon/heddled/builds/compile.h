/* Runs heddle-compiler once, for one build, in a scratch directory that is removed afterwards.
 *
 * The compiler may need to know how the device's own preprocessor treats the source. It then sends
 * a *probe*, a small kernel that the build has a worker run, and waits for its output. Next it
 * sends the flat texts, which the driver can start on. In the end it sends one result and exits.
 * The build polls the fields of `struct compilation` for each of these. */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/heddled/cache/cache.h"
#include "daemon/heddled/cache/source.h"
#include "daemon/heddled/loop/helper.h"

/* Which resumable form of a program to make. */
struct form {
  char *kernel; /* NULL for an ordinary build */
  uint32_t checks;
  Hd__Warps warps;
};

struct compilation {
  struct helper helper;
  struct cache *cache;
  char *scratch;
  struct arena *arena;
  size_t part_count;
  size_t parts_probed;          /* the last of them is the one that `probe` is for */
  char *probe;                  /* a source that it waits to hear about, or NULL */
  Hd__CompileResult *flattened; /* in the arena, like the next; it has only the texts */
  Hd__CompileResult *result;
  bool running;
  struct problem problem; /* why it ended without a result */
};

/* Starts the compiler. Returns NOT_YET while as many are running as there are cores. */
enum readiness compilation_start(struct compilation *compilation, struct cache *cache,
                                 const struct source *source, const struct form *form,
                                 const Hd__Device *device, struct arena *arena,
                                 struct problem *problem);

/* Answers the probe. `output` is NULL if the driver could not build it. */
void compilation_answer(struct compilation *compilation, const ProtobufCBinaryData *output);
