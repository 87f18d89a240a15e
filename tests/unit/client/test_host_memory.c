/* Merging the program's memory with a buffer's pages, against one memory that both sides write. */
#include "client/icd/host_memory.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

enum {
  ROW = 1500,
  ROWS = 2,
  SLICES = 2,
  BYTES = ROW * ROWS * SLICES,
  ROW_PITCH = ROW + 7,
  SLICE_PITCH = ROWS * ROW_PITCH + 11,
  GAP = 0xee,
};

static uint8_t program[SLICES * SLICE_PITCH];
static uint8_t model[sizeof program];
static uint8_t pages[BYTES];

static size_t place_of(size_t offset) {
  return offset / ROW / ROWS * SLICE_PITCH + offset / ROW % ROWS * ROW_PITCH + offset % ROW;
}

static void merge_some(const struct host_memory *host, enum merge merge) {
  size_t offset = random_below(BYTES);
  host_memory_merge(host, merge, pages + offset, offset, 1 + random_below(BYTES - offset));
}

/* In each round, every byte belongs to one side, and neighbours belong to different ones. */
TEST(neither_side_loses_what_it_wrote) {
  struct host_memory host = {.start = program,
                             .bytes = BYTES,
                             .row_bytes = ROW,
                             .rows = ROWS,
                             .row_pitch = ROW_PITCH,
                             .slice_pitch = SLICE_PITCH};
  memset(program, GAP, sizeof program);
  memset(model, GAP, sizeof model);
  assert_true(host_memory_reserve_twin(&host));
  host_memory_fill_twin(&host, pages);
  for (size_t round = 0; round < 100; round++) {
    for (int step = 0; step < 40; step++) {
      size_t offset = random_below(BYTES);
      uint8_t *written = (offset + round) % 2 ? &pages[offset] : &program[place_of(offset)];
      *written = model[place_of(offset)] = (uint8_t)random_below(4);
      if (!random_below(5))
        merge_some(&host, random_below(2) ? MERGE_PUSH : MERGE_PULL);
    }
    host_memory_merge(&host, MERGE_PULL, pages, 0, BYTES);
    assert_memory_equal(program, model, sizeof model);
    host_memory_merge(&host, MERGE_PUSH, pages, 0, BYTES);
    for (size_t offset = 0; offset < BYTES; offset++)
      assert_int_equal(pages[offset], model[place_of(offset)]);
  }
  free(host.twin);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(neither_side_loses_what_it_wrote)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
