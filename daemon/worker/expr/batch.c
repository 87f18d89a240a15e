#include "daemon/worker/expr/batch.h"

#include "proto/base/alloc.h"

#include <sys/param.h>

struct batch *batch_create(struct debuggee *debuggee, const struct symbols *symbols) {
  struct batch *batch = xalloc(1, sizeof *batch);
  batch->debuggee = debuggee;
  batch->symbols = symbols;
  return batch;
}

void batch_fill(struct batch *batch, uint32_t stride, struct range *positions) {
  uint64_t group = positions->start / stride;
  uint32_t local = (uint32_t)(positions->start % stride);
  for (; range_size(*positions) && batch->count < BATCH_THREADS; group++, local = 0) {
    const size_t at = batch->count;
    const size_t count = MIN(MIN(range_size(*positions), stride - local), BATCH_THREADS - at);
    uint32_t slot = NO_SLOT;
    enum group_phase phase = batch->debuggee->group_phase(batch->debuggee, group, &slot);
    slot = phase == GROUP_ACTIVE ? slot : NO_SLOT;
    const uint32_t *words =
        phase == GROUP_ACTIVE ? batch->debuggee->words(batch->debuggee, slot) : NULL;
    const uint32_t live = words ? threads_in_group(batch->symbols, group) : 0;
    const uint32_t idle = phase == GROUP_COMPLETED ? WORD_COMPLETED : 0;
    for (size_t i = at; i < at + count; i++, local++) {
      batch->group[i] = group;
      batch->local[i] = local;
      batch->slot[i] = local < live ? slot : NO_SLOT;
      batch->word[i] = local < live ? words[local] : idle;
    }
    batch->count += count;
    positions->start += count;
  }
}

void batch_gather(struct batch *to, const struct batch *from, const uint32_t *indices,
                  size_t count) {
  for (size_t i = 0; i < count; i++) {
    to->group[i] = from->group[indices[i]];
    to->local[i] = from->local[indices[i]];
    to->slot[i] = from->slot[indices[i]];
    to->word[i] = from->word[indices[i]];
  }
  to->count = count;
}

uint64_t group_coordinate(const struct symbols *symbols, uint64_t group, unsigned axis) {
  for (unsigned below = 0; below < axis; below++)
    group /= symbols->groups[below];
  return group < symbols->groups[axis] ? group : group % symbols->groups[axis];
}

static void group_coordinates(const struct batch *batch, unsigned axis, datum *restrict out) {
  uint64_t group = UINT64_MAX, coordinate = 0;
  for (size_t i = 0; i < batch->count; i++) {
    if (batch->group[i] != group)
      coordinate = group_coordinate(batch->symbols, group = batch->group[i], axis);
    out[i] = coordinate;
  }
}

static inline uint64_t local_id(const struct batch *batch, size_t i, unsigned axis) {
  const struct symbols *symbols = batch->symbols;
  uint64_t local = batch->local[i], shape[3];
  if (!symbols->has_partial_groups)
    return symbols->local_ids[axis][local];
  grid_group_shape(&symbols->facts->grid, batch->group[i], shape);
  for (unsigned below = 0; below < axis; below++)
    local /= shape[below];
  return local % shape[axis];
}

/* The point of the first lane that can go on, in the vector that was last asked about. */
struct leader {
  uint32_t slot;
  uint32_t first;
  uint32_t point;
  const uint32_t *words; /* of the slot; NULL until one has been asked about */
};

static inline bool can_go_on(uint32_t word) {
  return (word & WORD_STATE) == WORD_ACTIVE && WORD_POINT(word);
}

static inline Hd__ThreadFacts__State state_of(const struct batch *batch, size_t i,
                                              struct leader *leader) {
  static const Hd__ThreadFacts__State plain[] = {
      [WORD_ACTIVE] = HD__THREAD_FACTS__STATE__NOT_STARTED,
      [WORD_BLOCKED] = HD__THREAD_FACTS__STATE__BLOCKED,
      [WORD_FAULTED] = HD__THREAD_FACTS__STATE__FAULTED,
      [WORD_COMPLETED] = HD__THREAD_FACTS__STATE__COMPLETED};
  const uint32_t word = batch->word[i], local = batch->local[i],
                 width = batch->symbols->vector_width;
  if (local >= threads_in_group(batch->symbols, batch->group[i]))
    return HD__THREAD_FACTS__STATE__UNUSED;
  if (!can_go_on(word))
    return plain[word & WORD_STATE];
  bool same_group = leader->words && leader->slot == batch->slot[i];
  if (!same_group || local - leader->first >= width) {
    if (!same_group)
      leader->words = batch->debuggee->words(batch->debuggee, batch->slot[i]);
    leader->slot = batch->slot[i];
    leader->first = local - local % width;
    const uint32_t *lane = leader->words + leader->first;
    while (!can_go_on(*lane))
      lane++;
    leader->point = WORD_POINT(*lane);
  }
  return WORD_POINT(word) == leader->point ? HD__THREAD_FACTS__STATE__ACTIVE
                                           : HD__THREAD_FACTS__STATE__DIVERGENT;
}

Hd__ThreadFacts__State batch_state(const struct batch *batch, size_t i) {
  return state_of(batch, i, &(struct leader){0});
}

#define EACH(result)                                                                               \
  for (size_t i = 0; i < count; i++)                                                               \
    out[i] = (result);                                                                             \
  break

void batch_column(const struct batch *batch, enum column_name column, unsigned axis,
                  datum *restrict out) {
  const struct symbols *symbols = batch->symbols;
  const struct grid *grid = &symbols->facts->grid;
  const size_t count = batch->count;
  struct leader leader = {0};
  switch (column) {
  case COLUMN_THREAD:
    EACH(batch_thread(batch, i));
  case COLUMN_GID:
    group_coordinates(batch, axis, out);
    EACH(grid->offset[axis] + out[i] * grid->local[axis] + local_id(batch, i, axis));
  case COLUMN_LID:
    EACH(local_id(batch, i, axis));
  case COLUMN_GROUP:
    group_coordinates(batch, axis, out);
    break;
  case COLUMN_FLAT_LID:
    EACH(batch->local[i]);
  case COLUMN_POINT:
    EACH(point_of_word(batch->word[i]));
  case COLUMN_FILE:
    EACH(symbols->locations[point_of_word(batch->word[i])].file);
  case COLUMN_LINE:
    EACH(symbols->locations[point_of_word(batch->word[i])].line);
  case COLUMN_FUNCTION:
    EACH(symbols->locations[point_of_word(batch->word[i])].function);
  case COLUMN_STOPPED:
    EACH((batch->word[i] & WORD_STOPPED) != 0);
  case COLUMN_STATE:
    EACH(symbols->state_texts[state_of(batch, i, &leader)]);
  default: {
    const uint8_t *marks = batch->debuggee->marks(batch->debuggee);
    const uint8_t mark = column == COLUMN_FLAGGED ? MARK_FLAGGED : MARK_FROZEN;
    EACH(batch->local[i] < symbols->facts->group_size && (marks[batch_thread(batch, i)] & mark));
  }
  }
}
