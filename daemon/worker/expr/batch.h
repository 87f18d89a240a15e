/* A batch is up to BATCH_THREADS threads, of any groups, for which an expression is evaluated
 * together.
 *
 * It is a structure of arrays, with each thread's group, local number, slot and word. That is
 * enough to compute the `$` columns, which this module does, and to find the thread's memory
 * (memory.h). The threads of groups that are not active can be in a batch too: they have NO_SLOT,
 * and a word that says whether they have completed.
 *
 * Two special kinds of batch serve queries. One holds only the first and the last of a long run of
 * threads that are known to give the same results, and counts the others in `extra`. The other
 * holds the rows of a summary in place of threads. */
#pragma once

#include "daemon/worker/expr/bytecode.h"

/* Few enough that a bytecode's registers stay in a core's cache. */
enum { BATCH_THREADS = 512 };

#define NO_SLOT UINT32_MAX

struct batch {
  struct debuggee *debuggee;
  const struct symbols *symbols;
  size_t count;
  uint64_t group[BATCH_THREADS];
  uint32_t local[BATCH_THREADS]; /* from the group's size on, an unused lane */
  uint32_t slot[BATCH_THREADS];  /* an unused lane has none */
  uint32_t word[BATCH_THREADS];

  /* How many more threads the first one stands for: those that follow it, and were left out. */
  uint64_t extra;

  /* If set, the batch is of a summary's rows instead, and `group` has their indices. */
  const datum *records;
  size_t record_words;
};

struct batch *batch_create(struct debuggee *debuggee, const struct symbols *symbols);

/* Takes threads off the front of `positions` until the batch is full. A position is a group's
 * number times `stride` plus a local number: an id, unless the stride covers unused lanes. */
void batch_fill(struct batch *batch, uint32_t stride, struct range *positions);

/* Makes `to` the threads of `from` at rising indices. They may be the same batch. */
void batch_gather(struct batch *to, const struct batch *from, const uint32_t *indices,
                  size_t count);

/* Where a thread is: 0 for one that has not started or has completed. */
static inline uint32_t point_of_word(uint32_t word) {
  return (word & WORD_STATE) == WORD_COMPLETED ? 0 : WORD_POINT(word);
}

static inline uint64_t batch_thread(const struct batch *batch, size_t i) {
  return batch->group[i] * batch->symbols->facts->group_size + batch->local[i];
}

/* How many threads the one at an index stands for. */
static inline uint64_t batch_weight(const struct batch *batch, size_t i) {
  return i ? 1 : 1 + batch->extra;
}

uint64_t group_coordinate(const struct symbols *symbols, uint64_t group, unsigned axis);

/* Writes a column's value for each thread. `axis` matters for coordinates. */
void batch_column(const struct batch *batch, enum column_name column, unsigned axis,
                  datum *restrict out);
Hd__ThreadFacts__State batch_state(const struct batch *batch, size_t i);
