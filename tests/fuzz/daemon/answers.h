/* What sound helpers would say, on a machine with a CPU and two GPUs. Every source has the kernels
 *
 *   0  plain(global float *out, global const float *in, float n)       with a loop
 *   1  grouped(global float *out, local float *tile)                   with a barrier and printf
 *   2  sample(global float *out, image2d_t in, sampler_t sampler)
 *   3  count(global float *out)                                        with atomics
 */
#pragma once

#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/worker.pb-c.h"
#include "proto/base/arena.h"

#include <stdbool.h>

/* All zeros at a worker's start. */
struct worker_memory {
  bool moved; /* a resumable job stops at once, and ends when it is moved on */
};

/* NULL for an order that has no answer. */
Hd__FromWorker *answer_order(const Hd__Order *order, struct worker_memory *memory,
                             struct arena *arena);
Hd__FromCompiler *answer_compile_request(const Hd__CompileRequest *request, struct arena *arena);
