/* The part of a command that only a kernel's launch has: the kernel, its grid and arguments, and
 * the plan for running it. server/submit.c fills in what the client sent, and run/plan.c the plan.
 *
 * Argument `i` has three `words`, from `3 * i`, and use `i` of the command, which is empty unless
 * the argument is a buffer. To the buffer directory, an image is a buffer like any other. */
#pragma once

#include "daemon/common/grid.h"
#include "daemon/heddled/builds/program.h"

struct command;

struct plan {
  uint32_t traits;         /* that the kernel has on any of its devices */
  uint64_t inputs;         /* a hash of the grid and values, by which its length is predicted */
  uint64_t vector_width;   /* on its first device */
  struct build *build;     /* for that device, without a prelude */
  struct build **variants; /* by kind of device; NULL unless it needs a prelude */

  bool decided;         /* the fields below are set */
  bool cut;             /* it runs in batches */
  bool spread;          /* those start on all of its queue's devices */
  uint64_t expected_ns; /* on one device, or 0 if unknown */
};

struct launch {
  struct program *program;
  const Hd__Kernel *kernel;
  struct job *job; /* NULL once the command has ended */
  struct grid grid;
  Hd__Launch__Grouping grouping; /* if it is set, the driver gets the grid in one launch */
  bool cut_sparingly;
  uint64_t *words; /* as in a Run; a buffer's memory is filled in for each worker */
  ProtobufCBinaryData values;
  Hd__ImageArgument **images;
  size_t image_count;
  uint64_t timeout_ns;
  char **labels; /* by argument, to keep its buffer under; NULL if there are none */
  struct plan plan;
};

/* Whether the partial groups at its grid's edges run as launches of their own. */
static inline bool launch_has_edge_pieces(const struct launch *launch) {
  return !launch->grouping && grid_has_partial_groups(&launch->grid);
}

/* Records an image argument whose use has been set. Returns false if its buffer is no image of the
 * type that the kernel takes. */
bool launch_bind_image(struct command *command, size_t index);

/* Keeps the buffers of a launch that has succeeded under their labels. That can fail it. */
void launch_keep_results(struct command *command);

/* Releases all that the launch holds, and zeroes it. */
void launch_release(struct launch *launch, size_t argument_count);
