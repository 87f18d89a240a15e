/* The table of scalar types, and numbers as a device stores them. */
#include "proto/base/scalar.h"
#include "proto/program.pb-c.h"
#include "tests/unit/support.h"

#include <float.h>
#include <heddle.h>
#include <math.h>
#include <string.h>

enum { HALF_INFINITY = 0x7c00, HALF_SIGN = 0x8000 };

static void assert_encodes(heddle_scalar scalar, long double number, int bits, uint64_t expected) {
  uint64_t value = 0;
  assert_true(scalar_store(scalar, number, &value));
  assert_int_equal(value & UINT64_MAX >> (64 - bits), expected);
}

static void assert_refused(heddle_scalar scalar, long double number) {
  uint64_t value;
  assert_false(scalar_store(scalar, number, &value));
}

#define TYPE(NAME, name, host_type)                                                                \
  { HEDDLE_##NAME, HD__SCALAR__##NAME, name, sizeof(host_type) }

TEST(the_table_agrees_with_the_protocol_and_the_public_header) {
  static const struct {
    unsigned public, wire;
    const char *name;
    size_t bytes;
  } types[] = {
      TYPE(CHAR, "char", int8_t),     TYPE(UCHAR, "uchar", uint8_t),
      TYPE(SHORT, "short", int16_t),  TYPE(USHORT, "ushort", uint16_t),
      TYPE(INT, "int", int32_t),      TYPE(UINT, "uint", uint32_t),
      TYPE(LONG, "long", int64_t),    TYPE(ULONG, "ulong", uint64_t),
      TYPE(HALF, "half", _Float16),   TYPE(FLOAT, "float", float),
      TYPE(DOUBLE, "double", double), TYPE(BOOL, "bool", bool),
  };
  assert_int_equal(hd__scalar__descriptor.n_values, 1 + COUNT(types));
  for (size_t i = 0; i < COUNT(types); i++) {
    const struct scalar_traits *traits = scalar_traits(types[i].wire);
    assert_string_equal(traits->name, types[i].name);
    assert_int_equal(traits->bytes, types[i].bytes);
    assert_int_equal(scalar_named(types[i].name, strlen(types[i].name)), types[i].public);
    assert_int_equal(scalar_find(traits->kind, traits->bytes), types[i].public);
  }
  assert_null(scalar_traits(HEDDLE_SCALAR_NONE));
  assert_null(scalar_traits(1 + COUNT(types)));
  assert_int_equal(scalar_named("float4", 5), HEDDLE_FLOAT);
  assert_int_equal(scalar_named("float4", 4), HEDDLE_SCALAR_NONE);
  assert_int_equal(scalar_find(SCALAR_REAL, 1), HEDDLE_SCALAR_NONE);
}

TEST(integers_must_be_whole_and_in_range) {
  static const struct {
    heddle_scalar scalar;
    int bits;
    long double least, most;
  } types[] = {
      {HEDDLE_CHAR, 8, INT8_MIN, INT8_MAX},     {HEDDLE_UCHAR, 8, 0, UINT8_MAX},
      {HEDDLE_SHORT, 16, INT16_MIN, INT16_MAX}, {HEDDLE_USHORT, 16, 0, UINT16_MAX},
      {HEDDLE_INT, 32, INT32_MIN, INT32_MAX},   {HEDDLE_UINT, 32, 0, UINT32_MAX},
      {HEDDLE_LONG, 64, INT64_MIN, INT64_MAX},  {HEDDLE_ULONG, 64, 0, UINT64_MAX},
  };
  for (size_t i = 0; i < COUNT(types); i++) {
    assert_encodes(types[i].scalar, types[i].most, types[i].bits, (uint64_t)types[i].most);
    assert_encodes(types[i].scalar, types[i].least, types[i].bits, (uint64_t)-types[i].least);
    assert_true(scalar_load(types[i].scalar, &(int64_t){(int64_t)types[i].least}) ==
                types[i].least);
    assert_true(scalar_load(types[i].scalar, &(uint64_t){(uint64_t)types[i].most}) ==
                types[i].most);
    const long double wrong[] = {types[i].most + 1, types[i].least - 1, 0.5, NAN, INFINITY};
    for (size_t j = 0; j < COUNT(wrong); j++)
      assert_refused(types[i].scalar, wrong[j]);
  }
  assert_encodes(HEDDLE_SHORT, -2, 16, 0xfffe);
  assert_refused(HEDDLE_BOOL, 2);
}

TEST(floats_round_but_do_not_overflow) {
  assert_encodes(HEDDLE_FLOAT, 0.1, 32, 0x3dcccccd);
  assert_encodes(HEDDLE_FLOAT, FLT_MAX, 32, 0x7f7fffff);
  assert_encodes(HEDDLE_FLOAT, -INFINITY, 32, 0xff800000);
  assert_refused(HEDDLE_FLOAT, 1e39);
  assert_encodes(HEDDLE_DOUBLE, 0.1, 64, UINT64_C(0x3fb999999999999a));
}

/* IEEE 754's definition of a binary16's value. */
static double half_value(unsigned bits) {
  unsigned exponent = bits >> 10;
  unsigned fraction = bits & 0x3ff;
  return exponent ? ldexp(1 + fraction / 1024.0, (int)exponent - 15) : ldexp(fraction, -24);
}

static void assert_rounds_to(double number, unsigned bits) {
  if (bits == HALF_INFINITY) {
    assert_refused(HEDDLE_HALF, number);
    return;
  }
  assert_encodes(HEDDLE_HALF, number, 16, bits);
  assert_encodes(HEDDLE_HALF, -number, 16, bits | HALF_SIGN);
}

TEST(every_half_rounds_to_nearest_with_ties_to_even) {
  for (unsigned bits = 0; bits < HALF_INFINITY; bits++) {
    double tie = (half_value(bits) + half_value(bits + 1)) / 2;
    assert_rounds_to(half_value(bits), bits);
    assert_rounds_to(nextafter(tie, 0), bits);
    assert_rounds_to(tie, bits + bits % 2);
    assert_rounds_to(nextafter(tie, INFINITY), bits + 1);
  }
  assert_refused(HEDDLE_HALF, DBL_MAX);
  assert_encodes(HEDDLE_HALF, INFINITY, 16, HALF_INFINITY);
  assert_encodes(HEDDLE_HALF, NAN, 16, 0x7e00);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_table_agrees_with_the_protocol_and_the_public_header),
      cmocka_unit_test(integers_must_be_whole_and_in_range),
      cmocka_unit_test(floats_round_but_do_not_overflow),
      cmocka_unit_test(every_half_rounds_to_nearest_with_ties_to_even),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
