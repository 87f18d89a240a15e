/* Where candidates run: a connection of their own, with a stand-in for each of the caller's
 * buffers. Its worker sees none of the caller's, so a candidate may scribble, crash or be killed.
 * These functions take the locks that they need. */
#pragma once

#include "client/lib/tune/compare.h"

/* All zeros is closed. */
struct stage {
  heddle_queue *caller;
  heddle_connection *connection;
  heddle_queue *queue;
  const heddle_device_info *device;
  struct stand_in *stand_ins;
  size_t count;
  bool loaded; /* what no kernel should write holds its first contents */
};

/* The caller's buffers stay mapped for reading until it is closed, even after a failure. */
heddle_status stage_open(struct stage *stage, heddle_queue *queue, const heddle_variants *variants);
void stage_close(struct stage *stage);

/* Gives a kernel of the stage's the arguments of the variant at `position`. */
heddle_status stage_bind(struct stage *stage, heddle_kernel *kernel,
                         const heddle_variants *variants, size_t position);

/* Puts back the first contents that a run of `kernel` depends on, and, if its output is to be
 * `checked`, all the others. */
heddle_status stage_restore(struct stage *stage, const heddle_kernel *kernel, bool checked);

/* After a run that went wrong, and so may have written anywhere. */
void stage_distrust(struct stage *stage);

/* Takes what the last run left as the reference's output. */
heddle_status stage_adopt(struct stage *stage);

/* HEDDLE_INVALID says where the last run's output differs from the reference's. */
heddle_status stage_compare(struct stage *stage, struct tolerance tolerance);
