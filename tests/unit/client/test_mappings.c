/* The interval tree of outstanding maps, against a search of an array. */
#include "client/lib/memory/mappings.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SLOTS = 60, SPACE = 200 };

/* A slot with id 0 is free. */
static struct mapping slots[SLOTS];

static bool comes_before(const struct mapping *mapping, const struct mapping *best) {
  return !best || mapping->offset < best->offset ||
         (mapping->offset == best->offset && mapping->id < best->id);
}

static void assert_searches_match(struct mapping *set) {
  uint64_t start = random_below(SPACE);
  uint64_t end = start + 1 + random_below(10);
  enum mapping_kind kind = (enum mapping_kind)random_below(MAPPING_KINDS);
  const struct mapping *overlapping = NULL;
  const struct mapping *starting = NULL;
  for (const struct mapping *at = slots; at < slots + SLOTS; at++) {
    if (at->id && at->kind >= kind && at->offset < end && start < at->offset + at->bytes &&
        comes_before(at, overlapping))
      overlapping = at;
    if (at->id && at->offset == start && comes_before(at, starting))
      starting = at;
  }
  assert_ptr_equal(mappings_overlap(set, kind, start, end), overlapping);
  assert_ptr_equal(mappings_find(set, start, 0), starting);
}

TEST(random_changes_match_an_array) {
  struct mapping *set = NULL;
  for (uint64_t id = 1; id < 20000; id++) {
    struct mapping *slot = &slots[random_below(SLOTS)];
    if (slot->id) {
      assert_ptr_equal(mappings_find(set, slot->offset, slot->id), slot);
      mappings_remove(&set, slot);
      slot->id = 0;
    } else {
      *slot = (struct mapping){.id = id,
                               .offset = random_below(SPACE),
                               .bytes = 1 + random_below(random_below(10) ? 6 : SPACE),
                               .kind = (enum mapping_kind)random_below(MAPPING_KINDS)};
      mappings_insert(&set, slot);
    }
    assert_searches_match(set);
  }
}

static unsigned depth_of(const struct mapping *set) {
  if (!set)
    return 0;
  unsigned left = depth_of(set->children[0]);
  unsigned right = depth_of(set->children[1]);
  return 1 + MAX(left, right);
}

/* A random tree of 2^16 nodes is about 40 deep. */
TEST(maps_in_rising_order_leave_it_shallow) {
  enum { MANY = 1 << 16 };
  struct mapping *many = calloc(MANY, sizeof *many);
  struct mapping *set = NULL;
  for (uint64_t i = 0; i < MANY; i++) {
    many[i] = (struct mapping){.id = 5 + 2 * i, .offset = 64 * i, .bytes = 64};
    mappings_insert(&set, &many[i]);
  }
  assert_in_range(depth_of(set), 17, 60);
  free(many);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_changes_match_an_array),
                                     cmocka_unit_test(maps_in_rising_order_leave_it_shallow)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
