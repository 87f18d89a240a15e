#include "daemon/worker/query/thread_set.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MASK_BITS = 64 };

/* `count` positions from `first` on: consecutive ones, or if there is a mask, those of its bits. */
struct cluster {
  uint64_t first;
  uint64_t count;
  uint64_t mask;
};

struct collector {
  const struct scan *scan;
  struct bytes parts[MAX_PARALLEL_PARTS];
};

static bool add_batch(void *consumer, unsigned part, const struct batch *batch,
                      const struct results *results) {
  (void)results;
  struct collector *collector = consumer;
  struct cluster clusters[BATCH_THREADS], *last = clusters;
  *last = (struct cluster){scan_position(collector->scan, batch, 0), batch_weight(batch, 0), 0};
  for (size_t i = 1; i < batch->count; i++) {
    uint64_t position = scan_position(collector->scan, batch, i), distance = position - last->first;
    if (last->mask || distance != last->count) {
      if (distance < MASK_BITS)
        last->mask = (last->mask ? last->mask : (1UL << last->count) - 1) | 1UL << distance;
      else
        *++last = (struct cluster){.first = position};
    }
    last->count++;
  }
  must_succeed(bytes_append(&collector->parts[part], clusters,
                            (size_t)(last + 1 - clusters) * sizeof *last));
  return true;
}

enum readiness thread_set_collect(struct scan *scan, struct thread_set *set) {
  struct collector collector = {.scan = scan};
  scan->consume = add_batch;
  scan->consumer = &collector;
  enum readiness result = scan_run(scan);
  scan->consumer = NULL;
  for (struct bytes *part = collector.parts; part < collector.parts + MAX_PARALLEL_PARTS; part++) {
    if (bytes_length(part))
      must_succeed(bytes_append(&set->clusters, bytes_front(part), bytes_length(part)));
    bytes_free(part);
  }
  return result;
}

enum readiness thread_set_select(struct scan *scan, const Hd__Selection *selection,
                                 struct thread_set *set) {
  AWAIT(scan_select(scan, selection, false));
  return thread_set_collect(scan, set);
}

void thread_set_free(struct thread_set *set) {
  bytes_free(&set->clusters);
}

bool thread_set_next(struct thread_set_cursor *cursor, struct range *run) {
  const struct cluster *clusters = (const struct cluster *)bytes_front(&cursor->set->clusters);
  size_t count = bytes_length(&cursor->set->clusters) / sizeof *clusters;
  while (cursor->cluster < count && cursor->skip >= clusters[cursor->cluster].count)
    cursor->skip -= clusters[cursor->cluster++].count;
  if (cursor->cluster == count)
    return false;
  const struct cluster *cluster = &clusters[cursor->cluster];
  *run = (struct range){cluster->first + cursor->skip, cluster->first + cluster->count};
  if (cluster->mask) {
    uint64_t mask = cluster->mask;
    for (uint64_t i = 0; i < cursor->skip; i++)
      mask &= mask - 1;
    /* A mask has a gap, so this finds a 0. */
    int start = __builtin_ctzl(mask), length = __builtin_ctzl(~(mask >> start));
    *run = (struct range){cluster->first + (unsigned)start,
                          cluster->first + (unsigned)(start + length)};
  }
  cursor->skip += range_size(*run);
  return true;
}

void thread_set_by_group(const struct thread_set *set, uint32_t group_size, group_visitor *report,
                         void *context) {
  AUTO_FREE bool *flags = xalloc(group_size, sizeof *flags);
  struct range group = {0, 0}, run;
  for (struct thread_set_cursor cursor = {.set = set}; thread_set_next(&cursor, &run);)
    while (range_size(run)) {
      if (run.start >= group.end) {
        if (group.end)
          report(context, group.start / group_size, flags);
        memset(flags, 0, group_size);
        group.start = run.start - run.start % group_size;
        group.end = group.start + group_size;
      }
      uint64_t count = MIN(run.end, group.end) - run.start;
      memset(flags + (run.start - group.start), true, count);
      run.start += count;
    }
  if (group.end)
    report(context, group.start / group_size, flags);
}
