/* Combines what several devices wrote to their private copies of a buffer.
 *
 * Each shard gets a copy of every allocation that the launch writes, while the host's copy keeps
 * the original bytes. At the end each shard *folds* its changes into a shared *delta*, which finds
 * any bytes that two of them changed differently. One shard then *applies* the delta to the host's
 * copy. The workers do the comparing (see Merge in worker.proto), and this module sends the
 * orders. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* An allocation that the launch writes, through any number of arguments. */
struct target {
  struct allocation *allocation;
  struct range used;    /* from the first byte of any argument to the last */
  struct range written; /* likewise, of those that write */
  uint32_t unit;        /* the smallest store through any of those */
  int delta;            /* a memfd */
};

struct merge {
  struct target *targets;
  size_t count;
};

/* A worker's names for one target's private copy and delta. */
struct private_copy {
  uint64_t memory;
  uint64_t delta;
};

enum readiness merge_create(struct merge *merge, const struct uses *uses, struct problem *problem);
void merge_free(struct merge *merge);

/* Attaches and fills a copy of each target. Free the result with merge_detach(). */
struct private_copy *merge_attach(const struct merge *merge, struct worker *worker,
                                  struct trace_tag tag);

/* `worker` is NULL if it has died. */
void merge_detach(const struct merge *merge, struct private_copy *copies, struct worker *worker);

/* The private memory for a use, or 0 if its allocation is only read. */
uint64_t merge_memory(const struct merge *merge, const struct private_copy *copies,
                      const struct use *use);

/* Sends one operation for each target: a fold, or with `apply` the final write to the host's copy.
 */
void merge_send(const struct merge *merge, const struct private_copy *copies,
                struct command *command, struct worker *worker, bool apply,
                operation_callback *done, void *context);
