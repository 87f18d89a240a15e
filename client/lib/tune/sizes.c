#include "client/lib/tune/sizes.h"

#include "client/lib/launch/group_size.h"
#include "proto/messages/rules.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_AXIS_SIZES = 17, SEED_SPACING = 3, SMALLEST_SEED = 64, LARGEST_SEED = 512 };

static size_t list_axis(uint64_t extent, heddle_extent_unit unit, uint64_t largest,
                        uint64_t choices[MAX_AXIS_SIZES]) {
  size_t count = 0;
  choices[count++] = 1;
  for (uint64_t power = 2; extent && power <= largest && power < 1U << MAX_AXIS_SIZES; power *= 2) {
    if (unit != HEDDLE_EXTENT_GROUPS && power / 2 >= extent)
      break;
    uint64_t choice = power;
    while (unit == HEDDLE_EXTENT_EXACT && extent % choice)
      choice--;
    if (choice > power / 2)
      choices[count++] = choice;
  }
  return count;
}

size_t sizes_list(const heddle_launch_options *launch, const uint64_t largest[3],
                  uint64_t max_total, uint64_t sizes[MAX_SEARCHED_SIZES][3]) {
  uint64_t choices[3][MAX_AXIS_SIZES];
  size_t counts[3];
  for (int axis = 0; axis < 3; axis++)
    counts[axis] = list_axis(launch->extent[axis], launch->unit, largest[axis], choices[axis]);
  size_t count = 0;
  /* Wide groups come first: they are the likelier to be fast. */
  for (size_t z = 0; z < counts[2]; z++)
    for (size_t y = 0; y < counts[1]; y++)
      for (size_t x = counts[0]; x-- > 0;) {
        const uint64_t size[3] = {choices[0][x], choices[1][y], choices[2][z]};
        if (axes_volume(size) <= max_total && count < MAX_SEARCHED_SIZES)
          memcpy(sizes[count++], size, sizeof size);
      }
  return count;
}

static int doublings(uint64_t extent) {
  return (int)extent_class(extent) - 1;
}

bool size_is_seed(const uint64_t size[3]) {
  int total = 0;
  for (int axis = 0; axis < 3; axis++) {
    if (doublings(size[axis]) % SEED_SPACING)
      return false;
    total += doublings(size[axis]);
  }
  return total >= doublings(SMALLEST_SEED) && total <= doublings(LARGEST_SEED);
}

bool sizes_adjoin(const uint64_t a[3], const uint64_t b[3]) {
  for (int axis = 0; axis < 3; axis++)
    if (abs(doublings(a[axis]) - doublings(b[axis])) > 1)
      return false;
  return true;
}
