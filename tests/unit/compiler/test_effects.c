#include "tests/unit/compiler/support.h"

#include "effects.cl.h"
#include "proto/base/alloc.h"

/* In the notation of effects.cl. */
static char *summarise(const Hd__Kernel *kernel) {
  struct bytes text = {0};
  text_format(&text, "%s:", kernel->name);
  for (size_t i = 0; i < kernel->n_arguments; i++) {
    const Hd__Argument *argument = kernel->arguments[i];
    text_add(&text, argument->may_read ? " r" : argument->may_write ? " " : " -");
    if (argument->may_write)
      text_format(&text, "w%u", argument->write_unit);
  }
  text_add(&text, " |");
  for (unsigned i = 0; i < hd__trait__descriptor.n_values; i++)
    if (kernel->traits & (uint32_t)hd__trait__descriptor.values[i].value)
      text_format(&text, " %s", hd__trait__descriptor.values[i].name);
  text_append(&text, "", 1);
  return (char *)text.data;
}

static void assert_effects(const Hd__Reflection *reflection, const char *expected) {
  AUTO_FREE char *found = summarise(kernel_named(reflection, "k"));
  assert_string_equal(found + strlen("k: "), expected);
}

static void kernels_do_what_their_comments_expect(void **state) {
  (void)state;
  const Hd__Reflection *reflection = reflect_text(effects_cl);
  size_t count = 0, wrong = 0;
  for (const char *line = effects_cl; (line = strstr(line, "// expect ")); count++) {
    line += strlen("// expect ");
    AUTO_FREE char *expected = xformat("%.*s", (int)strcspn(line, "\n"), line);
    assert_true(count < reflection->n_kernels);
    AUTO_FREE char *found = summarise(reflection->kernels[count]);
    if (!equal(found, expected)) {
      print_error("expected %s\n   found %s\n", expected, found);
      wrong++;
    }
  }
  assert_int_equal(count, reflection->n_kernels);
  assert_int_equal(wrong, 0);
}

static void recursion_is_traced(void **state) {
  (void)state;
  assert_effects(
      reflect_text("typedef global int *ints;\n"
                   "ints odd(ints a, ints b, int n);\n"
                   "ints even(ints a, ints b, int n) { return n ? odd(b, a, n - 1) : a; }\n"
                   "ints odd(ints a, ints b, int n) { return even(a, b, n); }\n"
                   "kernel void k(ints a, ints b, ints c) { *even(a, b, *c) = 1; }"),
      "w4 w4 r | LOOPS");
}

static void calls_too_many_to_inline_are_traced(void **state) {
  (void)state;
  struct bytes text = {0};
  text_add(&text, "int f0(global int *p) { return atomic_inc(p); }\n");
  for (int i = 1; i <= 60; i++)
    text_format(&text, "int f%d(global int *p) { return f%d(p) + f%d(p + 1); }\n", i, i - 1, i - 1);
  text_add(&text, "kernel void k(global int *a, global int *b) { while (f60(a)); }");
  struct arena arena = {0};
  assert_effects(reflect_text(text_finish(&text, &arena)), "rw4 - | GLOBAL_ATOMICS MAY_WAIT LOOPS");
  arena_free(&arena);
}

static void a_write_through_the_hundredth_argument_is_found(void **state) {
  (void)state;
  struct bytes text = {0};
  text_add(&text, "kernel void k(global int *p0");
  for (int i = 1; i < 100; i++)
    text_format(&text, ", global int *p%d", i);
  text_add(&text, ") { *p99 = 1; }");
  struct arena arena = {0};
  const Hd__Kernel *kernel = kernel_named(reflect_text(text_finish(&text, &arena)), "k");
  assert_true(kernel->arguments[99]->may_write);
  assert_false(kernel->arguments[98]->may_write);
  arena_free(&arena);
}

static void what_a_split_would_break_is_untraced(void **state) {
  (void)state;
  static const struct {
    const char *language, *text, *expected;
  } cases[] = {
      {"-cl-std=CL2.0", "kernel void k(global int *a) { *a = get_global_linear_id(); }",
       "rw1 | UNTRACED"},
      {"-cl-std=CL3.0", "kernel void k(global int *a) { *a = get_enqueued_local_size(0); }",
       "rw1 | UNTRACED"},
      {"-cl-std=CL3.0", "kernel void k(global int *a) { *a = get_sub_group_id(); }",
       "rw1 | UNTRACED"},
      {"-cl-std=CL2.0", "global int total; kernel void k(global int *a) { *a = total++; }",
       "rw1 | UNTRACED"},
      {"-cl-std=CL1.2", "#undef get_group_id\nkernel void k(global int *a) { *a = 1; }",
       "rw1 | UNTRACED"},
      {"-cl-std=CL2.0",
       "void wait(atomic_int *p) { int old = 0; while (!atomic_compare_exchange_weak(p, &old, 1)); "
       "}"
       "kernel void k(global atomic_int *a, global int *b) { wait(a); }",
       "rw4 - | GLOBAL_ATOMICS MAY_WAIT LOOPS"},
      {"-cl-std=CL2.0",
       "void set(short *p) { *p = 1; } kernel void k(global short *a, global int *b) { set(a); }",
       "w2 - |"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    struct program program = {.files = {{"k.cl", cases[i].text}}, .options = {cases[i].language}};
    assert_effects(reflection_of(run_compiler(&program)), cases[i].expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(kernels_do_what_their_comments_expect),
      cmocka_unit_test(recursion_is_traced),
      cmocka_unit_test(calls_too_many_to_inline_are_traced),
      cmocka_unit_test(a_write_through_the_hundredth_argument_is_found),
      cmocka_unit_test(what_a_split_would_break_is_untraced),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
