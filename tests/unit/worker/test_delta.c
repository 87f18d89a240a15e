/* Merging, against a model that compares and copies one unit at a time. */
#include "daemon/worker/device/delta.h"
#include "tests/unit/support.h"

#include <string.h>
#include <sys/param.h>

static uint8_t *copy_of(const uint8_t *bytes, size_t size) {
  return memcpy(test_malloc(size), bytes, size);
}

static bool model_fold(uint8_t *merged, const uint8_t *before, const uint8_t *after, size_t bytes,
                       unsigned unit) {
  for (size_t at = 0; at < bytes; at += unit) {
    size_t size = MIN(unit, bytes - at);
    if (memcmp(after + at, before + at, size) == 0)
      continue;
    if (memcmp(merged + at, before + at, size) != 0 && memcmp(merged + at, after + at, size) != 0)
      return false;
    memcpy(merged + at, after + at, size);
  }
  return true;
}

/* The changes are few in kind and lie near the ends of the buffer and of its pages, so that devices
 * often meet, agreeing or not. */
static void scribble(uint8_t *bytes, size_t size) {
  for (uint64_t left = random_below(5); left && size; left--) {
    size_t edge = random_below(2) ? size : 4096 * random_below(3);
    bytes[(edge + 16 * size - 16 + random_below(32)) % size] ^= random_below(2) ? 0x01 : 0x80;
  }
}

/* Gives false if the devices were in conflict. */
static bool merge_random_devices(size_t bytes, unsigned unit) {
  uint8_t *before = test_malloc(bytes);
  for (size_t i = 0; i < bytes; i++)
    before[i] = (uint8_t)random_below(256);
  uint8_t *merged = copy_of(before, bytes);
  uint8_t *delta = test_calloc(bytes, 1);
  bool agreed = true;
  for (int device = 0; device < 4 && agreed; device++) {
    uint8_t *after = copy_of(before, bytes);
    scribble(after, bytes);
    agreed = model_fold(merged, before, after, bytes, unit);
    assert_int_equal(delta_fold(delta, before, after, bytes, unit), agreed);
    if (agreed && random_below(2))
      assert_true(delta_fold(delta, before, after, bytes, unit));
    test_free(after);
  }
  if (agreed) {
    delta_apply(before, delta, bytes);
    assert_memory_equal(before, merged, bytes);
  }
  test_free(delta);
  test_free(merged);
  test_free(before);
  return agreed;
}

TEST(merges_and_conflicts_match_the_model) {
  enum { ROUNDS = 2000 };
  for (unsigned unit = 1; unit <= 8; unit *= 2) {
    int agreed = 0;
    for (int round = 0; round < ROUNDS; round++)
      agreed += merge_random_devices(1 + random_below(round % 4 ? 100 : 9000), unit);
    assert_in_range(agreed, ROUNDS / 10, ROUNDS * 9 / 10);
  }
}

TEST(different_bytes_of_one_unit_are_a_conflict) {
  const uint8_t before[8] = {0};
  const uint8_t first[8] = {[4] = 1};
  const uint8_t second[8] = {[7] = 1};
  for (unsigned unit = 1; unit <= 8; unit *= 2) {
    uint8_t delta[8] = {0};
    assert_true(delta_fold(delta, before, first, sizeof delta, unit));
    assert_int_equal(delta_fold(delta, before, second, sizeof delta, unit), unit < 4);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(merges_and_conflicts_match_the_model),
      cmocka_unit_test(different_bytes_of_one_unit_are_a_conflict),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
