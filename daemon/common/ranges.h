/* Sets of integers, such as the bytes of a buffer or the groups of a job.
 *
 * A set is an array of half-open ranges in rising order, of which none is empty and no two touch.
 * Finding a number takes a binary search. The array has room at both ends, so a change near either
 * end is quick however many ranges there are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct range {
  uint64_t start;
  uint64_t end;
};

/* All zeros is empty. */
struct ranges {
  struct range *items;
  size_t count;
  size_t room_before, room_after; /* unused places around the items, in the same block */
};

static inline uint64_t range_size(struct range range) {
  return range.end - range.start;
}

void ranges_add(struct ranges *set, struct range range);
void ranges_remove(struct ranges *set, struct range range);
void ranges_add_all(struct ranges *set, const struct ranges *other);
void ranges_remove_all(struct ranges *set, const struct ranges *other);

bool ranges_cover(const struct ranges *set, struct range range);

/* Take the next piece that is in the set, or that is not, off the front of `rest`. False when there
 * is none. The set may change between calls. */
bool ranges_next_piece(const struct ranges *set, struct range *rest, struct range *piece);
bool ranges_next_gap(const struct ranges *set, struct range *rest, struct range *gap);

/* How much of `range` is in the set. */
uint64_t ranges_overlap(const struct ranges *set, struct range range);
uint64_t ranges_size(const struct ranges *set);

void ranges_clear(struct ranges *set);
