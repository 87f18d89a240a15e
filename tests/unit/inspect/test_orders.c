/* Marks, assignments, a thread's facts, the groups, pictures, and which conditions are accepted. */
#include "asking.h"

#include "daemon/worker/expr/condition.h"
#include "proto/base/text.h"

/* Threads 8 to 23 of 32 are active. */
static int set_up(void **state) {
  (void)state;
  use_machine(line_grid(32, 8), (struct range){1, 3});
  return 0;
}

TEST(marks_reach_threads_of_any_phase) {
  assert_answer(ask_mark(HD__MARK__ACTION__FREEZE, "lid.x == 1"), "4");
  assert_answer(THREADS("frozen", "thread"), "1; 9; 17; 25");
  assert_answer(ask_mark(HD__MARK__ACTION__FLAG, "thread < 2"), "2");
  const Hd__Inspected *thawed = ask_mark(HD__MARK__ACTION__THAW, "i > 16");
  assert_answer(thawed, "7");
  assert_string_equal(thawed->note, "a variable is out of scope in 16 threads");
  assert_answer(THREADS("frozen", "thread"), "1; 9; 25");
  assert_int_equal(machine->marks[1], MARK_FLAGGED | MARK_FROZEN);

  machine->words[2] = word_at(AT_MIDDLE, WORD_STOPPED);
  machine->words[8] = word_at(AT_BARRIER, WORD_BLOCKED);
  Hd__Inspect groups = {.body_case = HD__INSPECT__BODY_GROUPS, .groups = &(Hd__Page){.first = 0}};
  assert_answer(ask(groups), "1|1|0|0|8|1|0|0|1|0; 2|2|0|0|7|0|1|0|0|0");
  groups.groups->first = 1;
  assert_answer(ask(groups), "2|2|0|0|7|0|1|0|0|0");
}

TEST(an_assignment_converts_and_reads_before_it_writes) {
  assert_answer(ask_assign("out[i] = out[i - 1]", NULL), "16");
  for (int k = 0; k < 32; k++)
    assert_true(machine->out[k] == (float)(k - (k >= 8 && k < 24)) / 2);
  char *const assignments[] = {"n = -2.9f",        "v = 1",        "v.wx = (float2)(i, 3)",
                               "s.wide = 1 / 2.0", "a[i] = 65537", "h = 1.5",
                               "flag = 256",       "byte -= 1",    "tile[1] = i"};
  for (size_t k = 0; k < COUNT(assignments); k++)
    assert_answer(ask_assign(assignments[k], "thread == 9"), "1");
  struct frame expected = {.n = -2,
                           .i = 9,
                           .v = {3, 1, 1, 9},
                           .s.wide = 0.5,
                           .a[9] = 1,
                           .h = 0x3e00,
                           .flag = 1,
                           .byte = 255};
  assert_memory_equal(&machine->frames[1], &expected, offsetof(struct frame, a[69]));
  assert_int_equal(machine->tiles[0][1], 9);
  assert_answer(ask_assign("n = 5", NULL), "16");
  assert_answer(THREADS(.group_by = "n"), "5|16; 42|16");
  assert_answer(ask_assign("out[3] = thread", NULL), "32");
  assert_true(machine->out[3] == 31);
}

TEST(a_refused_assignment_changes_nothing) {
  assert_refusal(ask_assign("a[3 * i + 1] = 1", NULL), "thread 23: out of bounds");
  machine->out_is_busy = true;
  assert_refusal(ask_assign("*(i < 20 ? &sum : out) = 1", NULL), "read-only");
  assert_answer(THREADS("a[25] || sum", "count()"), "0");
  assert_refusal(ask_assign("p = out", NULL), "a pointer cannot be set");
  assert_refusal(ask_assign("s = s", NULL), "a whole struct item");
  assert_refusal(ask_assign("$line = 1", NULL), "only a variable");
  assert_refusal(ask_assign("i == 1", NULL), "expected '='");
  assert_refusal(ask_assign("i = v", NULL), "float4 cannot be converted to int");
  assert_refusal(ask_assign("primes[0] = 1", NULL), "it is a constant");
  assert_refusal(ask_assign("j = 1", "group == 0"),
                 "'j' is out of scope for every selected thread");
  assert_refusal(ask_assign("j = 1", "false"), "no thread is selected");
}

static const Hd__ThreadFacts *facts_of(uint64_t thread) {
  Hd__Focus focus = {.chosen = true, .thread = thread};
  return ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_THREAD, .thread = &focus})->thread;
}

TEST(a_thread_has_a_stack_and_tells_its_fault) {
  machine->words[9] = word_at(IN_HELPER, WORD_STOPPED);
  const Hd__ThreadFacts *facts = facts_of(17);
  assert_true(facts->state == HD__THREAD_FACTS__STATE__DIVERGENT && facts->stopped &&
              facts->lane == 1);
  assert_true(facts->global_id[0] == 17 && facts->group_id[0] == 2 && facts->group_size[0] == 8);
  assert_int_equal(facts->n_stack, 2);
  assert_true(equal(facts->stack[0]->function, "helper") &&
              equal(facts->stack[0]->file, "lib/help.h"));
  assert_true(equal(facts->stack[1]->function, "k") && facts->stack[1]->line == 12);
  assert_int_equal(facts_of(31)->n_stack, 0);

  static const struct {
    uint64_t pointer;
    const char *text;
  } faults[] = {{POINTER_TO(OUT_OBJECT) + 4000, "wrote out[1000], but out has 1000 floats"},
                {POINTER_TO(2) - 4, "wrote tile[-1], but tile has 8 ints"},
                {POINTER_TO(10) + 138, "wrote 4 bytes at a[69], but a has 70 shorts"},
                {POINTER_TO(9) + 20, "wrote s[1], but s has 1 element of type struct item"},
                {8, "wrote through a null pointer"}};
  machine->words[0] = word_at(AT_ACCESS, WORD_FAULTED);
  for (size_t i = 0; i < COUNT(faults); i++) {
    machine->frames[0].fault = faults[i].pointer;
    assert_string_equal(facts_of(8)->fault, faults[i].text);
  }
}

/* Rows of digits, and then the legend. */
static void assert_picture(const char *expression, uint32_t width, uint32_t height,
                           const char *expected) {
  Hd__Paint paint = {.expression = (char *)expression, .max_width = width, .max_height = height};
  const Hd__Picture *picture =
      ask((Hd__Inspect){.body_case = HD__INSPECT__BODY_PAINT, .paint = &paint})->picture;
  struct bytes text = {0};
  for (size_t i = 0; i < picture->cells.len; i++)
    text_format(&text, "%c%s", picture->cells.data[i] == 255 ? '.' : '0' + picture->cells.data[i],
                (i + 1) % picture->width ? "" : " ");
  for (size_t i = 0; i < picture->n_legend; i++)
    text_format(&text, "[%s: %lu]", picture->legend[i]->label, picture->legend[i]->threads);
  struct arena arena = {0};
  assert_string_equal(text_finish(&text, &arena), expected);
  arena_free(&arena);
}

TEST(a_picture_keeps_what_is_rare) {
  machine->words[5] = word_at(AT_ACCESS, WORD_FAULTED);
  assert_picture("", 8, 2,
                 "11110020 00003333 [active: 15][completed: 8][faulted: 1][not-started: 8]");
  assert_picture(
      "i", 16, 2,
      "8888888800112233 4455667788888888 [8 to 9: 2][10 to 11: 2][12 to 13: 2][14 to 15: 2]"
      "[16 to 17: 2][18 to 19: 2][20 to 21: 2][22 to 23: 2][no value: 16]");
  assert_picture("thread == 3 ? NAN : thread / 31.0f * 8", 4, 1,
                 "8257 [0 to 1: 3][1 to 2: 4][2 to 3: 4][3 to 4: 4][4 to 5: 4][5 to 6: 4][6 to 7: "
                 "4][7 to 8: 4][nan or inf: 1]");
  use_machine(line_grid(6, 2), (struct range){0, 3});
  assert_picture("i > 1", 4, 4, "0011 11.. [0: 2][1: 4]");
  use_machine((struct grid){3, {4, 2, 2}, {2, 2, 1}, {5, 6, 7}}, (struct range){0, 4});
  assert_picture("group.x + 2 * group.z", 4, 4, "0011 0011 2233 2233 [0: 4][1: 4][2: 4][3: 4]");
  use_machine((struct grid){2, {1 << 20, 1 << 20, 1}, {16, 16, 1}, {0}},
              (struct range){(1UL << 31) + 40000, (1UL << 31) + 40001});
  assert_picture(
      "", 4, 4,
      "1111 1111 2202 2222 [active: 256][completed: 549766053888][not-started: 549745573632]");
}

/* Which of AT_START and AT_MIDDLE get a text, or the refusal. */
static void assert_condition(const char *condition, const char *part) {
  struct arena arena = {0};
  struct problem problem = {0};
  char *texts[2], *outcome;
  if (condition_texts(&machine->facts, condition, (uint32_t[]){AT_START, AT_MIDDLE}, 2, &arena,
                      texts, &problem) == READY)
    outcome = arena_format(&arena, "%s%s%s", texts[0] ? "start " : "", texts[1] ? "middle" : "",
                           texts[1] && strstr(texts[1], "double") ? " with doubles" : ".");
  else
    outcome = problem.message;
  if (!starts_with(outcome, part))
    fail_msg("%s gave: %s", condition, outcome);
  problem_clear(&problem);
  arena_free(&arena);
}

TEST(a_condition_is_written_where_its_names_are_in_scope) {
  assert_condition("n > gid.x && line == 9", "start middle.");
  assert_condition("sum > 0.1", "middle.");
  assert_condition("sum * 0.1 > 1", "middle with doubles");
  assert_condition("frozen", "a breakpoint's condition cannot use $frozen");
  assert_condition("$state == 'active'", "a breakpoint's condition cannot use $state");
  assert_condition("count() > 1", "count() is about many threads");
  assert_condition("v > 0", "a vector is neither true nor false");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(marks_reach_threads_of_any_phase, set_up),
      cmocka_unit_test_setup(an_assignment_converts_and_reads_before_it_writes, set_up),
      cmocka_unit_test_setup(a_refused_assignment_changes_nothing, set_up),
      cmocka_unit_test_setup(a_thread_has_a_stack_and_tells_its_fault, set_up),
      cmocka_unit_test_setup(a_picture_keeps_what_is_rare, set_up),
      cmocka_unit_test_setup(a_condition_is_written_where_its_names_are_in_scope, set_up),
  };
  return cmocka_run_group_tests(tests, NULL, drop_machine);
}
