#include "arguments/local_size.h"
#include "arguments/value.h"
#include "fixtures.h"
#include "support/quantity.h"

#define INNER "inner: {id: 4, at: [5, 6], mass: 7}"

struct nested {
  int32_t taps[2];
  float real;
  uint32_t gap;
  uint8_t id;
  uint8_t after_id[7];
  float at[2];
  float mass;
  uint32_t tail;
};

static void refuses(const heddle_type *type, const char *text, const char *words) {
  struct nested value;
  assert_refused(value_parse(type, text, &value), words);
}

static void vectors_take_any_brackets(void **state) {
  (void)state;
  const float expected[4] = {1, 2.5F, -3, 0};
  static const char *const texts[] = {"1,2.5,-3", " [1, 2.5, -3] ", "(1,2.5,-3,)", "{1,2.5,-3}",
                                      NULL};
  for (const char *const *text = texts; *text; text++) {
    float value[4] = {9, 9, 9, 9};
    assert_true(value_parse(&float3_type, *text, value));
    assert_memory_equal(value, expected, sizeof value);
  }
  refuses(&float3_type, "1,2", "takes 3 values, not 2");
  refuses(&float3_type, "1,2,3,4", "more are given");
  refuses(&float3_type, "[1,2,3", "closing bracket");
  refuses(&float3_type, "1,,3", "value 2: expected a number");
  refuses(&float_type, "1,5", "more than one float");
  refuses(&float_type, "1e-60", "too small");
  refuses(&float_type, "", "expected a number");
}

static void structs_are_laid_out_as_on_the_device(void **state) {
  (void)state;
  const struct nested expected = {.taps = {1, 2}, .real = 3, .id = 4, .at = {5, 6}, .mass = 7};
  struct nested value = {.gap = 9, .tail = 9};
  assert_true(value_parse(&nested_type, "{" INNER ", \"real\": 3, taps=[1,2]}", &value));
  assert_memory_equal(&value, &expected, sizeof value);
}

static void wrong_members_are_named(void **state) {
  (void)state;
  refuses(&nested_type, "{real: 3, " INNER "}", "member 'taps' is missing");
  refuses(&nested_type, "{taps: [1,2], " INNER "}", "exactly one member, not 0");
  refuses(&nested_type, "{taps: [1,2], real: 1, whole: 1, " INNER "}", "exactly one member, not 2");
  refuses(&nested_type, "{tpas: [1,2]}", "did you mean 'taps'?");
  refuses(&nested_type, "{real: 1, real: 2}", "'real' is given twice");
  refuses(&nested_type, "{inner: {id: 256}}", "member 'inner': member 'id': 256 is outside");
  refuses(&nested_type, "{real: 1", "expected ',' or '}'");
  refuses(&particle_type, "5", "particle is {id: uchar, at: float2, mass: float}");
}

static uint64_t local_size(const char *text) {
  uint64_t elements = 0;
  assert_true(local_size_evaluate(text, (const uint64_t[]){16, 4, 1}, &elements));
  return elements;
}

static void local_sizes_are_expressions(void **state) {
  (void)state;
  assert_int_equal(local_size("256"), 256);
  assert_int_equal(local_size("1 + 2*$local"), 129);
  assert_int_equal(local_size("($local.x+2)*($local.y-1)/2"), 27);
  assert_int_equal(local_size("16x17"), 272);
  const uint64_t local[] = {16, 1, 1};
  uint64_t elements = 0;
  assert_refused(local_size_evaluate("2*", local, &elements), "single quotes");
  assert_refused(local_size_evaluate("$local-16", local, &elements), "0 elements");
  assert_refused(local_size_evaluate("1/0", local, &elements), "divides by 0");
  assert_refused(local_size_evaluate("$locals", local, &elements), "operator");
  assert_refused(local_size_evaluate("4294967296*4294967296", local, &elements), "too large");
}

static void durations_have_units(void **state) {
  (void)state;
  uint64_t nanoseconds = 0;
  assert_true(time_limit_parse("250ms", &nanoseconds));
  assert_int_equal(nanoseconds, 250000000);
  assert_true(time_limit_parse("1.5m", &nanoseconds));
  assert_int_equal(nanoseconds, 90000000000);
  assert_true(time_limit_parse("2", &nanoseconds));
  assert_int_equal(nanoseconds, 2000000000);
  static const char *const wrong[] = {"", "s", "0s", "-1s", "5x", "nan", "inf", "1e30h", NULL};
  for (const char *const *text = wrong; *text; text++)
    assert_refused(time_limit_parse(*text, &nanoseconds), "not a duration");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(vectors_take_any_brackets),
      cmocka_unit_test(structs_are_laid_out_as_on_the_device),
      cmocka_unit_test(wrong_members_are_named),
      cmocka_unit_test(local_sizes_are_expressions),
      cmocka_unit_test(durations_have_units),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
