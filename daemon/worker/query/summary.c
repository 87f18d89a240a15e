#include "daemon/worker/query/summary.h"

#include "proto/base/alloc.h"

#include <stdatomic.h>
#include <stdlib.h>

enum readiness summary_add_key(struct summary *summary, const struct node *root) {
  struct projection *projection = &summary->projections[summary->projection_count++];
  AWAIT(scan_project(summary->scan, root, AS_KEY, NEED_VALUES, projection));
  summary->fields[summary->key_count++] =
      field_append(&summary->records.width, root, projection->formula.type);
  summary->key_words = summary->records.width;
  return READY;
}

enum readiness summary_add_aggregates(struct summary *summary, const struct node *root) {
  if (root->kind != NODE_AGGREGATE) {
    for (size_t i = 0; i < root->count; i++)
      AWAIT(summary_add_aggregates(summary, root->children[i]));
    return READY;
  }
  for (size_t i = 0; i < summary->aggregate_count; i++)
    if (nodes_equal(summary->aggregates[i].field.node, root))
      return READY;
  if (summary->aggregate_count == MAX_EXPRESSIONS)
    return diagnose(&summary->scan->request->context, root->span,
                    "a query can have at most %d aggregates", MAX_EXPRESSIONS);
  struct aggregate *aggregate = &summary->aggregates[summary->aggregate_count];
  AWAIT(aggregate_prepare(summary->scan, root, &summary->records.width, aggregate,
                          &summary->projections[summary->projection_count]));
  summary->projection_count += aggregate->kind != COUNT_ALL;
  summary->fields[summary->key_count + summary->aggregate_count++] = aggregate->field;
  return READY;
}

/* Open addressing. A bucket has its record's index plus 1, or 0. */
struct bucket {
  uint32_t hash;
  uint32_t record;
};

struct index {
  struct records records;
  struct bucket *buckets;
  size_t mask;
} __attribute__((aligned(64))); /* each core writes to its own cache line */

struct grouping {
  const struct summary *summary;
  size_t most;
  atomic_size_t total;
  struct index parts[MAX_PARALLEL_PARTS];
};

/* A sum over the words, so that a column of zeros can be skipped. */
static inline uint64_t hash_term(datum value, size_t word) {
  return (value ^ value >> 32) * (0x9e3779b97f4a7c15 * (2 * word * word * word + 1) ^ word << 17);
}

static inline uint32_t hash_finish(uint64_t sum) {
  return (uint32_t)((sum ^ sum >> 29) * 0xbf58476d1ce4e5b9 >> 32);
}

static void make_room(struct index *index, size_t more) {
  size_t old_size = index->buckets ? index->mask + 1 : 0, size = 4UL * BATCH_THREADS;
  while (size < 2 * (index->records.count + more))
    size *= 4;
  if (size <= old_size)
    return;
  struct bucket *old = index->buckets;
  index->buckets = xalloc(size, sizeof *old);
  index->mask = size - 1;
  for (size_t i = 0; i < old_size; i++) {
    size_t at = old[i].hash & index->mask;
    while (old[i].record && index->buckets[at].record)
      at = (at + 1) & index->mask;
    if (old[i].record)
      index->buckets[at] = old[i];
  }
  free(old);
}

/* The record whose key is row `row` of the columns. It is added if there is none. */
static inline uint32_t find(struct index *index, uint32_t hash, const datum *const *columns,
                            size_t words, size_t row) {
  size_t at = hash & index->mask;
  for (; index->buckets[at].record; at = (at + 1) & index->mask) {
    if (index->buckets[at].hash != hash)
      continue;
    const datum *record = record_at(&index->records, index->buckets[at].record - 1);
    datum difference = 0;
    for (size_t word = 0; word < words; word++)
      difference |= record[word] ^ columns[word][row];
    if (!difference)
      return index->buckets[at].record - 1;
  }
  datum *record = records_add(&index->records, 1);
  for (size_t word = 0; word < words; word++)
    record[word] = columns[word][row];
  index->buckets[at] = (struct bucket){hash, (uint32_t)index->records.count};
  return (uint32_t)index->records.count - 1;
}

enum { MAX_KEY_WORDS = MAX_EXPRESSIONS * (MAX_LANES + 1) };

/* Neighbours often have one key, so only the first of each run is looked up. */
static void find_all(const struct summary *summary, struct index *index, size_t count,
                     const struct results *keys, datum **records) {
  const datum *columns[MAX_KEY_WORDS];
  datum changes[BATCH_THREADS] = {1};
  size_t words = 0;
  for (size_t key = 0; key < summary->key_count; key++)
    for (unsigned lane = 0; lane <= summary->fields[key].type->lanes; lane++) {
      const datum *column = columns[words++] =
          lane ? keys[key].outputs[lane - 1] : keys[key].status;
      for (size_t i = column == zero_column ? count : 1; i < count; i++)
        changes[i] |= column[i] ^ column[i - 1];
    }
  uint32_t firsts[BATCH_THREADS] = {0};
  size_t runs = 0;
  for (uint32_t i = 0; i < count; i++) {
    firsts[runs] = i;
    runs += changes[i] != 0;
  }

  uint64_t sums[BATCH_THREADS] = {0};
  for (size_t word = 0; word < words; word++)
    for (size_t run = 0; columns[word] != zero_column && run < runs; run++)
      sums[run] += hash_term(columns[word][firsts[run]], word);
  make_room(index, runs);
  for (size_t run = 0; run < runs; run++)
    __builtin_prefetch(&index->buckets[hash_finish(sums[run]) & index->mask]);
  uint32_t found[BATCH_THREADS] = {0};
  for (size_t run = 0; run < runs; run++)
    found[run] = find(index, hash_finish(sums[run]), columns, words, firsts[run]);
  for (size_t i = 0, begun = 0; i < count; i++) {
    begun += changes[i] != 0;
    records[i] = record_at(&index->records, found[begun - 1]);
  }
}

static bool add_batch(void *consumer, unsigned part, const struct batch *batch,
                      const struct results *results) {
  struct grouping *grouping = consumer;
  const struct summary *summary = grouping->summary;
  struct index *index = &grouping->parts[part];
  size_t before = index->records.count;
  datum *records[BATCH_THREADS];
  find_all(summary, index, batch->count, results, records);
  results += summary->key_count;
  for (size_t i = 0; i < summary->aggregate_count; i++) {
    aggregate_add(&summary->aggregates[i], batch, results, records);
    results += summary->aggregates[i].kind != COUNT_ALL;
  }
  if (index->records.count > before)
    grouping->total += index->records.count - before;
  return index->records.count <= grouping->most && grouping->total <= 2 * MAX_RECORDS;
}

static void merge(const struct summary *summary, struct index *into, const struct records *from) {
  enum { AHEAD = 16 };
  AUTO_FREE uint32_t *hashes = xalloc(from->count + AHEAD, sizeof *hashes);
  for (size_t i = 0; i < from->count; i++) {
    uint64_t sum = 0;
    for (size_t word = 0; word < summary->key_words; word++)
      sum += hash_term(record_at(from, i)[word], word);
    hashes[i] = hash_finish(sum);
  }
  const datum *columns[MAX_KEY_WORDS];
  for (size_t word = 0; from->count && word < summary->key_words; word++)
    columns[word] = from->words + word;
  make_room(into, from->count);
  for (size_t i = 0; i < from->count; i++) {
    __builtin_prefetch(&into->buckets[hashes[i + AHEAD] & into->mask]);
    uint32_t found = find(into, hashes[i], columns, summary->key_words, i * from->width);
    for (size_t a = 0; a < summary->aggregate_count; a++)
      aggregate_merge(&summary->aggregates[a], record_at(&into->records, found),
                      record_at(from, i));
  }
}

enum readiness summary_run(struct summary *summary, size_t most, bool *overflowed) {
  struct grouping grouping = {.summary = summary, .most = most};
  for (size_t i = 0; i < MAX_PARALLEL_PARTS; i++)
    grouping.parts[i].records.width = summary->records.width;
  struct scan *scan = summary->scan;
  scan->projections = summary->projections;
  scan->projection_count = summary->projection_count;
  scan->consume = add_batch;
  scan->consumer = &grouping;
  enum readiness result = scan_run(scan);
  scan->consumer = NULL;

  struct index *whole = grouping.parts;
  *overflowed = grouping.total > 2 * MAX_RECORDS;
  for (struct index *part = whole + 1; part < whole + MAX_PARALLEL_PARTS; part++) {
    free(part->buckets);
    if (!*overflowed && whole->records.count <= most)
      merge(summary, whole, &part->records);
    records_free(&part->records);
  }
  free(whole->buckets);
  *overflowed |= whole->records.count > most;
  summary->records = whole->records;
  if (!summary->key_count && !summary->records.count)
    records_add(&summary->records, 1);
  for (size_t i = 0; i < summary->records.count; i++)
    for (size_t a = 0; a < summary->aggregate_count; a++)
      aggregate_finish(&summary->aggregates[a], record_at(&summary->records, i));
  return result;
}
