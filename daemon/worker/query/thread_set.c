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

struct chooser {
  const struct scan *scan;
  struct bytes parts[MAX_PARALLEL_PARTS];
};

static bool add_batch(void *consumer, unsigned part, const struct batch *batch,
                      const struct results *results) {
  (void)results;
  struct chooser *chooser = consumer;
  struct cluster clusters[BATCH_THREADS], *last = clusters;
  *last = (struct cluster){scan_position(chooser->scan, batch, 0), batch_weight(batch, 0), 0};
  for (size_t i = 1; i < batch->count; i++) {
    uint64_t position = scan_position(chooser->scan, batch, i), distance = position - last->first;
    if (last->mask || distance != last->count) {
      if (distance < MASK_BITS)
        last->mask = (last->mask ? last->mask : (1UL << last->count) - 1) | 1UL << distance;
      else
        *++last = (struct cluster){.first = position};
    }
    last->count++;
  }
  must_succeed(
      bytes_append(&chooser->parts[part], clusters, (size_t)(last + 1 - clusters) * sizeof *last));
  return true;
}

enum readiness choose(struct scan *scan, struct chosen *set) {
  struct chooser chooser = {.scan = scan};
  scan->consume = add_batch;
  scan->consumer = &chooser;
  enum readiness result = scan_run(scan);
  scan->consumer = NULL;
  for (struct bytes *part = chooser.parts; part < chooser.parts + MAX_PARALLEL_PARTS; part++) {
    if (bytes_length(part))
      must_succeed(bytes_append(&set->clusters, bytes_front(part), bytes_length(part)));
    bytes_free(part);
  }
  return result;
}

enum readiness choose_real_threads(struct scan *scan, const Hd__Selection *selection,
                                   struct chosen *set) {
  AWAIT(scan_select(scan, selection, false));
  return choose(scan, set);
}

void chosen_free(struct chosen *set) {
  bytes_free(&set->clusters);
}

bool chosen_next(struct chosen_cursor *cursor, struct range *run) {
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

void chosen_by_group(const struct chosen *set, uint32_t group_size, group_chosen *report,
                     void *context) {
  AUTO_FREE bool *flags = xalloc(group_size, sizeof *flags);
  struct range group = {0, 0}, run;
  for (struct chosen_cursor cursor = {.set = set}; chosen_next(&cursor, &run);)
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
