/* Tables of threads: filters, groups, order and pages, by example and against plain loops. */
#include "asking.h"

#include "proto/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Four groups of ten, of which threads 10 to 29 are active. */
static int set_up(void **state) {
  (void)state;
  use_machine(line_grid(40, 10), (struct range){1, 3});
  uint32_t *words = machine->words;
  words[0] = word_at(AT_BARRIER, WORD_BLOCKED);
  words[2] = words[8] = words[9] = word_at(IN_HELPER, WORD_STOPPED);
  words[3] = word_at(AT_ACCESS, WORD_FAULTED);
  words[4] = word_at(AT_BARRIER, WORD_COMPLETED);
  words[19] = word_at(AT_ENTRY, WORD_ACTIVE);
  machine->frames[2].helper_i = 0.5F;
  machine->frames[8].helper_i = 11;
  machine->frames[9].helper_i = NAN;
  return 0;
}

TEST(equal_threads_merge_by_default) {
  const Hd__Inspected *answer = THREADS(.where = NULL);
  assert_answer(answer, "active|lib/help.h|3|helper|true|false|false|2|18; "
                        "active|src/k.cl|11|k|false|false|false|13|11; "
                        "blocked|src/k.cl|13|k|false|false|false|1|10; "
                        "completed||||false|false|false|11|0; "
                        "divergent|lib/help.h|3|helper|true|false|false|1|12; "
                        "faulted|src/k.cl|14|k|false|false|false|1|13; "
                        "not-started||||false|false|false|11|29");
  assert_string_equal(answer->table->columns[8], "min($thread)");
  assert_int_equal(answer->table->out_of_scope, 0);
}

TEST(unused_lanes_appear_only_when_asked_for) {
  assert_answer(THREADS("state != 'active'", "count()"), "25");
  assert_answer(THREADS("state == 'unused'", "count(), min(lane), max(vector), min(thread)"),
                "24|2|1|");
  assert_answer(
      THREADS("state == 'unused' && lane == 7 || thread == 11", "thread, group, n, tile[0]"),
      "|0|42|; 11|1|42|0; |1|42|; |2|42|; |3|42|");
}

TEST(variables_out_of_scope_are_empty_and_counted) {
  const Hd__Inspected *answer = THREADS("j == 0", "count()");
  assert_answer(answer, "13");
  assert_int_equal(answer->table->out_of_scope, 27);
  answer = THREADS("line == 11 && j == 0 || line == 3", "thread, j", .count = 2);
  assert_answer(answer, "11|0; 12|");
  assert_int_equal(answer->table->threads, 16);
  assert_int_equal(answer->table->out_of_scope, 3);
  answer = THREADS("thread < 2", "1 / thread, stopped, 0.5, sum, file, primes", .count = 1);
  static const char cells[] = "\7division by zero\0\2false\0\4"
                              "0.5\0\1\0\1\0\6[2, 3, 5, 7]";
  assert_memory_equal(answer->table->cells.data, cells, sizeof cells);
}

TEST(a_name_may_have_several_types) {
  assert_answer(THREADS(NULL, "i, v", .ids = {11, 2}), "11|(0, 0, 0, 0); 0.5|0");
  assert_answer(THREADS("thread < 20 && (i < 12 || stopped)", .group_by = "i"),
                "0.5|1; 10|1; 11|2; nan|1");
  assert_answer(THREADS(NULL, "v.x", .ids = {11, 2}), "0; has another type here");
  assert_refusal(THREADS("v.q"), "has no");
  for (size_t t = 0; t < 20; t++)
    machine->words[t] = word_at(IN_HELPER, WORD_ACTIVE);
  queries_forget(machine->queries);
  assert_answer(THREADS(.group_by = "v"), "0|20; |20");
  assert_refusal(THREADS("v.x > 0"), "int has no members");
}

TEST(aggregates_combine_in_expressions) {
  assert_answer(THREADS("line == 11",
                        "max(i) - min(i), sum(i) / count(), avg(i), count(i % 2), group * 2",
                        "group"),
                "1|6|14|14.75|3|2; 2|8|24|24|4|4");
  assert_answer(THREADS("stopped", "min(i), max(i), sum(i), max(function)"), "0.5|11|nan|helper");
  assert_answer(THREADS("false", "count(), count(true), sum(i)"), "0|0|");
  assert_answer(THREADS("false", .group_by = "line"), "");
  assert_answer(
      THREADS(NULL, "$line == 11, state != 'active'", "line, state", "count() desc", .count = 1),
      "11|active|1|0");
  assert_answer(THREADS(NULL, "sum(INT_MAX), sum((int2)(1, lid.x))"), "85899345880|(40, 180)");
  assert_refusal(THREADS(NULL, "i", "line"), "'i' may differ between the threads of a row");
  assert_refusal(THREADS(NULL, "thread, count()"), "'$thread' may differ");
  assert_refusal(THREADS("count() > 1"), "about many threads");
  assert_refusal(THREADS(.group_by = "s"), "cannot be grouped");
  assert_refusal(THREADS(NULL, "sum(state)"), "needs numbers");
}

TEST(nans_and_empty_cells_sort_last) {
  assert_answer(THREADS(NULL, "thread", .order_by = "i desc", .ids = {18, 3, 11, 4}),
                "20; 13; 11; 18; 12; 19; 14");
  assert_answer(THREADS(NULL, "thread", .order_by = "stopped desc, -thread", .count = 4),
                "19; 18; 12; 39");
  machine->frames[1].sum = -0.0F;
  machine->frames[5].sum = NAN;
  machine->frames[6].sum = -NAN;
  assert_answer(THREADS(.group_by = "sum"), "0|13; nan|2; |25");
}

struct thread {
  int64_t id, gid[3], lid[3], group[3];
  const struct frame *frame; /* NULL unless it is at AT_MIDDLE */
};

static struct thread model_thread(uint64_t id) {
  const struct grid *grid = &machine->facts.grid;
  uint64_t size = machine->facts.group_size, group = id / size, local = id % size;
  struct thread thread = {.id = (int64_t)id};
  uint64_t index = id - machine->active.start * size;
  if (index < range_size(machine->active) * size && WORD_POINT(machine->words[index]) == AT_MIDDLE)
    thread.frame = &machine->frames[index];
  for (int axis = 0; axis < 3; axis++) {
    thread.group[axis] = (int64_t)(group % (grid->global[axis] / grid->local[axis]));
    thread.lid[axis] = (int64_t)(local % grid->local[axis]);
    thread.gid[axis] =
        (int64_t)(grid->offset[axis] + thread.group[axis] * grid->local[axis] + thread.lid[axis]);
    group /= grid->global[axis] / grid->local[axis];
    local /= grid->local[axis];
  }
  return thread;
}

static const char *const filters[] = {"sum > 0.5f && gid.x %% 3 == %d",
                                      "group.x == %d",
                                      "gid.y - 3 <= %d || thread / 100 == 7",
                                      "group.z * 2 + lid.x != %d",
                                      "group.y > %d && sum < 0.25",
                                      "(uchar)gid.x < %d",
                                      "%d < 9"};

/* 1 if it passes, 0 if not, and -1 if it is out of scope. */
static int model_filter(size_t filter, int k, struct thread t) {
  switch (filter) {
  case 0:
    return t.frame ? t.frame->sum > 0.5F && t.gid[0] % 3 == k : -1;
  case 1:
    return t.group[0] == k;
  case 2:
    return t.gid[1] - 3 <= k || t.id / 100 == 7;
  case 3:
    return t.group[2] * 2 + t.lid[0] != k;
  case 4:
    if (t.group[1] <= k)
      return 0;
    return t.frame ? t.frame->sum < 0.25F : -1;
  case 5:
    return (uint8_t)t.gid[0] < k;
  default:
    return 1;
  }
}

static void use_random_machine(uint64_t most_groups) {
  struct grid grid = {1 + random_below(3), {1, 1, 1}, {1, 1, 1}, {0}};
  for (uint32_t axis = 0; axis < grid.dimensions; axis++) {
    grid.local[axis] = 1 + random_below(axis ? 3 : 40);
    grid.global[axis] = grid.local[axis] * (1 + random_below(axis ? 6 : most_groups));
    grid.offset[axis] = random_below(2) * random_below(300);
  }
  uint64_t groups = grid_groups(&grid), first = random_below(groups / 2 + 1);
  use_machine(grid, (struct range){first, first + 1 + random_below(groups - first)});
  for (size_t t = 0; t < range_size(machine->active) * machine->facts.group_size; t++) {
    machine->frames[t].sum = (float)random_below(64) / 64;
    if (!random_below(8))
      machine->words[t] = word_at(AT_START, WORD_ACTIVE);
  }
}

static void note_group(void *context, uint64_t group, const bool *threads) {
  memcpy((bool *)context + group * machine->facts.group_size, threads, machine->facts.group_size);
}

static void compare_with_model(size_t filter, int k) {
  char where[80];
  snprintf(where, sizeof where, filters[filter], k);
  uint64_t total = machine->facts.groups * machine->facts.group_size,
           first = random_below(total / 4 + 1);
  bool *selected = calloc(total, sizeof *selected);
  assert_int_equal(queries_select(machine->queries, selection_of(where), note_group, selected,
                                  &(struct problem){0}),
                   READY);

  uint64_t passed = 0, out_of_scope = 0, counts[5] = {0}, last[5] = {0};
  double sums[5] = {0};
  struct bytes page = {0}, summary = {0};
  for (uint64_t id = 0; id < total; id++) {
    struct thread t = model_thread(id);
    int verdict = model_filter(filter, k, t);
    assert_int_equal(selected[id], verdict > 0);
    out_of_scope += verdict < 0;
    if (verdict <= 0)
      continue;
    if (passed >= first && passed < first + 700)
      text_format(&page, "%s%ld|%ld|%ld", passed > first ? "; " : "", t.id, t.gid[1], t.lid[0]);
    passed++;
    counts[t.gid[0] % 5]++;
    last[t.gid[0] % 5] = id;
    sums[t.gid[0] % 5] += t.frame ? t.frame->sum : 1;
  }
  for (int key = 0; key < 5; key++)
    if (counts[key])
      text_format(&summary, "%s%d|%lu|%lu|%.0f", bytes_length(&summary) ? "; " : "", key,
                  counts[key], last[key], 64 * sums[key]);

  struct arena arena = {0};
  const Hd__Inspected *answer =
      THREADS(where, "thread, gid.y, lid.x", .first = first, .count = 700);
  assert_answer(answer, text_finish(&page, &arena));
  assert_int_equal(answer->table->total_rows, passed);
  assert_int_equal(answer->table->out_of_scope, out_of_scope);
  assert_answer(THREADS(where, "count(), max(thread), 64 * sum(line == 11 ? sum : 1)", "gid.x % 5"),
                text_finish(&summary, &arena));
  arena_free(&arena);
  free(selected);
}

TEST(random_grids_match_plain_loops) {
  for (int round = 0; round < 60; round++) {
    use_random_machine(round % 20 ? 30 : 2000);
    for (size_t filter = 0; filter < COUNT(filters); filter++)
      compare_with_model(filter, (int)random_below(3));
  }
}

TEST(many_keys_come_sorted_in_pages_of_bounded_size) {
  enum { KEYS = 1 << 18 };
  use_machine(line_grid(2 * KEYS, 64), (struct range){0, 2 * KEYS / 64});
  struct query query = {NULL, "count(), min(thread), 1e300 / 3", "(i * 7919u) % 262144",
                        .first = 0};
  size_t pages = 0;
  for (; query.first < KEYS; pages++) {
    const Hd__Table *table = ask_threads(query)->table;
    assert_in_range(table->cells.len, 1, (8 << 20) + 100);
    const char *cell = (const char *)table->cells.data;
    for (size_t row = 0; row < table->rows; row++, query.first++)
      for (int column = 0; column < 4; column++, cell += strlen(cell) + 1) {
        uint64_t value = strtoul(cell + 1, NULL, 10);
        uint64_t expected[] = {value == query.first, value == 2, value * 7919 % KEYS == query.first,
                               1};
        assert_true(expected[column]);
      }
    machine->frames[0].i++; /* a page that was worked out anew would show this */
  }
  assert_int_equal(pages, 2);
}

TEST(a_huge_grid_costs_only_its_active_groups) {
  use_machine(line_grid(1UL << 40, 256), (struct range){1000, 1002});
  assert_answer(ask_mark(HD__MARK__ACTION__FLAG, "gid.x == 1L << 39"), "1");
  assert_answer(THREADS(NULL, "count(), max(thread)", "state, flagged"),
                "active|false|512|256511; completed|false|256000|255999; "
                "not-started|false|1099511371263|1099511627775; not-started|true|1|549755813888");
  assert_answer(THREADS(NULL, "thread, i", .first = (1UL << 40) - 1), "1099511627775|");
  assert_int_equal(THREADS("i % 2")->table->out_of_scope, (1UL << 40) - 512);
  assert_answer(THREADS("flagged", "thread"), "549755813888");
  assert_answer(ask_mark(HD__MARK__ACTION__UNFLAG, NULL), "1099511627776");
  assert_answer(THREADS("flagged", "count()"), "0");
  assert_refusal(THREADS("gid.x % 3 == 0"), "whose groups are not active");
  assert_refusal(THREADS(NULL, "thread", .order_by = "line"), "cannot be grouped or sorted");
  assert_refusal(ask_mark(HD__MARK__ACTION__FREEZE, NULL), "can be marked at once");
  assert_answer(
      THREADS("thread < 1000 || line", "thread", .order_by = "line", .first = 511, .count = 3),
      "256511; 0; 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(equal_threads_merge_by_default, set_up),
      cmocka_unit_test_setup(unused_lanes_appear_only_when_asked_for, set_up),
      cmocka_unit_test_setup(variables_out_of_scope_are_empty_and_counted, set_up),
      cmocka_unit_test_setup(a_name_may_have_several_types, set_up),
      cmocka_unit_test_setup(aggregates_combine_in_expressions, set_up),
      cmocka_unit_test_setup(nans_and_empty_cells_sort_last, set_up),
      cmocka_unit_test(random_grids_match_plain_loops),
      cmocka_unit_test(many_keys_come_sorted_in_pages_of_bounded_size),
      cmocka_unit_test(a_huge_grid_costs_only_its_active_groups),
  };
  return cmocka_run_group_tests(tests, NULL, drop_machine);
}
