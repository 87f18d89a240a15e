#include <math.h>

#include "data/scalar.h"
#include "fixtures.h"
#include "proto/base/alloc.h"

static void text_comes_back_in_its_shortest_form(void **state) {
  (void)state;
  static const struct {
    heddle_scalar scalar;
    const char *typed, *shown;
  } cases[] = {
      {HEDDLE_CHAR, "-128", "-128"},
      {HEDDLE_INT, "010", "10"},
      {HEDDLE_INT, "1e3", "1000"},
      {HEDDLE_INT, "12.0", "12"},
      {HEDDLE_UINT, "0xFFFFFFFF", "4294967295"},
      {HEDDLE_LONG, "-9223372036854775808", "-9223372036854775808"},
      {HEDDLE_ULONG, "18446744073709551615", "18446744073709551615"},
      {HEDDLE_BOOL, "TRUE", "1"},
      {HEDDLE_HALF, "0.1", "0.1"},
      {HEDDLE_HALF, "65504", "65504"},
      {HEDDLE_FLOAT, "0.10000000149", "0.1"},
      {HEDDLE_FLOAT, "16777217", "16777216"},
      {HEDDLE_FLOAT, "3.4028235e38", "3.4028235e+38"},
      {HEDDLE_FLOAT, "1.4e-45", "1e-45"},
      {HEDDLE_FLOAT, "0x1p-2", "0.25"},
      {HEDDLE_FLOAT, "-0", "-0.0"},
      {HEDDLE_FLOAT, "-NaN", "nan"},
      {HEDDLE_DOUBLE, "-Infinity", "-inf"},
      {HEDDLE_DOUBLE, "0.30000000000000004", "0.30000000000000004"},
      {HEDDLE_DOUBLE, "4.9e-324", "5e-324"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    char value[LARGEST_SCALAR_BYTES];
    char text[SCALAR_TEXT_BYTES];
    assert_true(scalar_parse(cases[i].scalar, cases[i].typed, value));
    scalar_format(cases[i].scalar, value, text);
    assert_string_equal(text, cases[i].shown);
  }
}

static void values_that_would_change_are_refused(void **state) {
  (void)state;
  char value[LARGEST_SCALAR_BYTES];
  assert_refused(scalar_parse(HEDDLE_CHAR, "128", value), "-128 to 127");
  assert_refused(scalar_parse(HEDDLE_UINT, "-1", value), "0 to 4294967295");
  assert_refused(scalar_parse(HEDDLE_ULONG, "18446744073709551616", value), "outside");
  assert_refused(scalar_parse(HEDDLE_LONG, "9223372036854775808", value), "outside");
  assert_refused(scalar_parse(HEDDLE_INT, "1.5", value), "whole number");
  assert_refused(scalar_parse(HEDDLE_INT, "nan", value), "outside");
  assert_refused(scalar_parse(HEDDLE_FLOAT, "1e39", value), "too large");
  assert_refused(scalar_parse(HEDDLE_HALF, "65520", value), "too large");
  assert_refused(scalar_parse(HEDDLE_FLOAT, "1x", value), "not a number");
  assert_refused(scalar_parse(HEDDLE_FLOAT, "", value), "not a number");
}

static void every_half_survives_text(void **state) {
  (void)state;
  for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
    uint16_t half = (uint16_t)bits;
    uint16_t back = 0;
    char text[SCALAR_TEXT_BYTES];
    scalar_format(HEDDLE_HALF, &half, text);
    assert_true(scalar_parse(HEDDLE_HALF, text, &back));
    if (!isnan(scalar_load(HEDDLE_HALF, &half)))
      assert_int_equal(back, half);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(text_comes_back_in_its_shortest_form),
      cmocka_unit_test(values_that_would_change_are_refused),
      cmocka_unit_test(every_half_survives_text),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
