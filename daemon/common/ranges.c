#include "daemon/common/ranges.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The index of the first item that ends after `position`. */
static size_t first_after(const struct ranges *set, uint64_t position) {
  size_t low = 0;
  size_t high = set->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (set->items[middle].end > position)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static void free_items(const struct ranges *set) {
  if (set->items)
    free(set->items - set->room_before);
}

/* Moves the items to the middle of a new block, with room for half as many again at each end. */
static void make_room(struct ranges *set) {
  size_t room = set->count / 2 + 1;
  struct range *block = xresize(NULL, set->count + 2 * room, sizeof *block);
  if (set->count)
    memcpy(block + room, set->items, set->count * sizeof *block);
  free_items(set);
  *set = (struct ranges){block + room, set->count, room, room};
}

/* Puts `added` items in place of those from `first` to before `last`, which adds at most one. It
 * moves the items on the shorter side, so that a change near either end is quick. */
static void splice(struct ranges *set, size_t first, size_t last, const struct range *items,
                   size_t added) {
  size_t later = set->count - last;
  size_t count = first + added + later;
  bool moves_front = first < later;
  if (count > set->count && !(moves_front ? set->room_before : set->room_after))
    make_room(set);
  if (count != set->count && moves_front) {
    set->items = memmove(set->items + set->count - count, set->items, first * sizeof *items);
    set->room_before = set->room_before + set->count - count;
  } else if (count != set->count) {
    memmove(set->items + first + added, set->items + last, later * sizeof *items);
    set->room_after = set->room_after + set->count - count;
  }
  memcpy(set->items + first, items, added * sizeof *items);
  set->count = count;
}

void ranges_add(struct ranges *set, struct range range) {
  if (range.start >= range.end)
    return;
  size_t first = range.start ? first_after(set, range.start - 1) : 0;
  size_t last = first;
  for (; last < set->count && set->items[last].start <= range.end; last++) {
    range.start = MIN(range.start, set->items[last].start);
    range.end = MAX(range.end, set->items[last].end);
  }
  splice(set, first, last, &range, 1);
}

void ranges_remove(struct ranges *set, struct range range) {
  size_t first = first_after(set, range.start);
  size_t last = first;
  while (last < set->count && set->items[last].start < range.end)
    last++;
  if (first == last || range.start >= range.end)
    return;
  struct range left[2];
  size_t count = 0;
  if (set->items[first].start < range.start)
    left[count++] = (struct range){set->items[first].start, range.start};
  if (set->items[last - 1].end > range.end)
    left[count++] = (struct range){range.end, set->items[last - 1].end};
  splice(set, first, last, left, count);
}

void ranges_add_all(struct ranges *set, const struct ranges *other) {
  for (size_t i = 0; i < other->count; i++)
    ranges_add(set, other->items[i]);
}

void ranges_remove_all(struct ranges *set, const struct ranges *other) {
  for (size_t i = 0; i < other->count; i++)
    ranges_remove(set, other->items[i]);
}

bool ranges_next_piece(const struct ranges *set, struct range *rest, struct range *piece) {
  size_t index = first_after(set, rest->start);
  if (rest->start >= rest->end || index == set->count || set->items[index].start >= rest->end)
    return false;
  *piece = (struct range){MAX(rest->start, set->items[index].start),
                          MIN(rest->end, set->items[index].end)};
  rest->start = piece->end;
  return true;
}

bool ranges_next_gap(const struct ranges *set, struct range *rest, struct range *gap) {
  size_t index = first_after(set, rest->start);
  if (index < set->count && set->items[index].start <= rest->start)
    rest->start = set->items[index++].end;
  if (rest->start >= rest->end)
    return false;
  *gap = (struct range){rest->start,
                        index < set->count ? MIN(rest->end, set->items[index].start) : rest->end};
  rest->start = gap->end;
  return true;
}

bool ranges_cover(const struct ranges *set, struct range range) {
  struct range gap;
  return !ranges_next_gap(set, &range, &gap);
}

uint64_t ranges_overlap(const struct ranges *set, struct range range) {
  uint64_t total = 0;
  for (struct range piece; ranges_next_piece(set, &range, &piece);)
    total += range_size(piece);
  return total;
}

uint64_t ranges_size(const struct ranges *set) {
  return ranges_overlap(set, (struct range){0, UINT64_MAX});
}

void ranges_clear(struct ranges *set) {
  free_items(set);
  *set = (struct ranges){0};
}
