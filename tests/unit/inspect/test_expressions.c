/* One thread's expressions: their values and types, and the complaints about bad ones. */
#include "asking.h"

#include "proto/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The default thread is 39: group (1, 1), local (3, 0). */
static int set_up(void **state) {
  (void)state;
  use_machine((struct grid){2, {8, 9, 1}, {4, 3, 1}, {100, 200, 0}}, (struct range){3, 5});
  default_thread = 39;
  machine->frames[3] = (struct frame){.n = 7,
                                      .i = -5,
                                      .v = {1, 2.5F, -3, 4},
                                      .s = {'x', {1.0F}, 0.1},
                                      .p = POINTER_TO(OUT_OBJECT) + 48,
                                      .j = 1L << 40,
                                      .sum = 0.1F,
                                      .helper_i = 1.5F,
                                      .helper_v = 9,
                                      .h = 0x3e00,
                                      .flag = 1,
                                      .byte = 200,
                                      .a = {-1, 2, 3}};
  machine->tiles[0][2] = 22;
  return 0;
}

struct example {
  char *expression;
  const char *type;
  const char *text;
};

static void check(const struct example *examples, size_t count) {
  size_t wrong = 0;
  for (const struct example *at = examples; at < examples + count; at++) {
    const Hd__Inspected *answer = ask_evaluate(at->expression, 0);
    const Hd__Value *value = answer->body_case ? answer->values->items[0] : NULL;
    if (value && equal(value->type, at->type) && equal(value->text, at->text))
      continue;
    print_error("%s gave (%s) %s\n", at->expression, value ? value->type : "", answer_text(answer));
    wrong++;
  }
  assert_int_equal(wrong, 0);
}

#define CHECK(...) check((struct example[]){__VA_ARGS__}, COUNT(((struct example[]){__VA_ARGS__})))

TEST(literals_have_the_types_of_c) {
  CHECK({"2147483647", "int", "2147483647"}, {"2147483648", "long", "2147483648"},
        {"0x80000000", "uint", "2147483648"}, {"010", "int", "8"}, {"1u", "uint", "1"},
        {"18446744073709551615", "ulong", "18446744073709551615"}, {"1L", "long", "1"},
        {"'a'", "int", "97"}, {"'\\n'", "int", "10"}, {"'\\xff'", "int", "-1"},
        {"'\\0'", "int", "0"}, {".5f", "float", "0.5"}, {"1e-3", "double", "0.001"},
        {"0x1p4f", "float", "16"}, {"true", "bool", "true"}, {"FLT_MAX", "float", "3.4028235e+38"},
        {"-INFINITY", "float", "-inf"}, {"NAN", "float", "nan"}, {"-0.0", "double", "-0.0"},
        {"as_float(1)", "float", "1e-45"});
}

TEST(arithmetic_promotes_and_wraps) {
  CHECK({"1 + 2 * 3 - 4 / 2 << 1", "int", "10"}, {"i / 2", "int", "-2"}, {"i % 3", "int", "-2"},
        {"i / 2u", "uint", "2147483645"}, {"i < 1u", "int", "0"}, {"i < 1L", "int", "1"},
        {"byte + byte", "int", "400"}, {"(uchar)(byte + byte)", "uchar", "144"},
        {"~byte", "int", "-201"}, {"INT_MAX + n", "int", "-2147483642"},
        {"INT_MIN / (i + 4)", "int", "-2147483648"}, {"LONG_MIN % -1", "long", "0"},
        {"1 << 33L", "int", "2"}, {"i >> 1", "int", "-3"}, {"sum * 3", "float", "0.3"},
        {"sum + 0.0", "double", "0.10000000149011612"}, {"sum == 0.1", "int", "1"},
        {"-sum == -0.1", "int", "1"}, {"(double)sum == 0.1", "int", "0"},
        {"0.0f < 1e-60", "int", "1"}, {"n == 7.0000001", "int", "0"}, {"(int)-2.9", "int", "-2"},
        {"(unsigned char)300.0f", "uchar", "255"}, {"(int)NAN", "int", "0"},
        {"(bool)sum", "bool", "true"}, {"flag ? j : 1.5f", "float", "1.0995116e+12"},
        {"h * 2", "float", "3"}, {"!flag", "int", "0"}, {"1.0 / 0", "double", "inf"},
        {"n / (n - 7)", "int", "division by zero"}, {"sizeof a", "ulong", "140"},
        {"sizeof(struct item)", "ulong", "16"}, {"sizeof(float3)", "ulong", "16"});
}

TEST(vectors_work_lane_by_lane) {
  CHECK({"v", "float4", "(1, 2.5, -3, 4)"}, {"v.wx", "float2", "(4, 1)"},
        {"v.s321.y", "float", "-3"}, {"v.hi", "float2", "(-3, 4)"}, {"v.odd", "float2", "(2.5, 4)"},
        {"(v * 2).even", "float2", "(2, -6)"}, {"v[n - 5]", "float", "-3"},
        {"v[n]", "float", "out of bounds"}, {"v[4]", "float", "out of bounds"},
        {"v > 2", "int4", "(0, -1, 0, -1)"}, {"!(v > 2) && v", "int4", "(-1, 0, -1, 0)"},
        {"v < 0 ? -v : v", "float4", "(1, 2.5, 3, 4)"}, {"any(v < 0) + 2 * all(v < 0)", "int", "1"},
        {"(int4)(v.xy, 7, n).zw", "int2", "(7, 7)"},
        {"(uchar2)(200) + (uchar2)(100, 1)", "uchar2", "(44, 201)"},
        {"dot(v, v)", "float", "32.25"}, {"length(v.zw)", "float", "5"},
        {"convert_int4(v)", "int4", "(1, 2, -3, 4)"},
        {"as_uchar4(0x04030201)", "uchar4", "(1, 2, 3, 4)"},
        {"as_int((short2)(-1, 1))", "int", "131071"});
}

TEST(memory_is_read_within_bounds) {
  CHECK({"s", "struct item", "{tag: 120, {weight: 1, bits: 1065353216}, wide: 0.1}"},
        {"s.bits", "uint", "1065353216"}, {"(&s)->wide", "double", "0.1"},
        {"a[n - 7]", "short", "-1"}, {"*(a + 2)", "short", "3"},
        {"a[70]", "short", "out of bounds"}, {"*(int *)(a + 1)", "int", "196610"},
        {"primes", "int[4]", "[2, 3, 5, 7]"}, {"tile[2]", "int", "22"},
        {"out[999]", "float", "499.5"}, {"out[1000]", "float", "out of bounds"},
        {"out[i]", "float", "out of bounds"}, {"out[1L << 62]", "float", "out of bounds"},
        {"(out + (1L << 60))[-(1L << 61)]", "float", "out of bounds"}, {"p[i]", "float", "3.5"},
        {"*(float *)0", "float", "null pointer"},
        {"*(global float4 *)p", "float4", "(6, 6.5, 7, 7.5)"}, {"i >= 0 && out[i]", "int", "0"},
        {"i < 0 || out[i]", "int", "1"}, {"i < 0 && out[i]", "int", "out of bounds"},
        {"i < 0 ? 1 : out[i]", "float", "1"}, {"out", "float *", "out"},
        {"p", "float *", "&out[12]"}, {"out - 1", "float *", "&out[-1]"}, {"&n", "int *", "&n"},
        {"&v.z", "float *", "(char *)&v + 8"}, {"(int *)0", "int *", "NULL"},
        {"p - out", "long", "12"}, {"p > out && p != NULL", "int", "1"},
        {"flag ? p : 0", "float *", "&out[12]"});
  const char *array = answer_text(ask_evaluate("a", 0));
  assert_true(starts_with(array, "a=[-1, 2, 3, 0, "));
  assert_string_equal(array + strlen("a=[-") + 64 * strlen("0, "), "...]");
}

TEST(functions_and_columns) {
  CHECK({"abs(i)", "uint", "5"}, {"fabs(v.z)", "float", "3"}, {"pow(v.w, 0.5)", "float", "2"},
        {"round(v.y)", "float", "3"}, {"clamp(i, -2, 2)", "int", "-2"},
        {"max(i, 1u)", "uint", "4294967291"}, {"fmin(NAN, 1)", "float", "1"},
        {"isnan(sqrt(v.z)) + isinf(v.x / 0) + isfinite(NAN)", "int", "2"},
        {"popcount(byte)", "uchar", "3"}, {"clz(n)", "int", "29"},
        {"as_uint(-v.x)", "uint", "3212836864"}, {"get_global_id(0)", "ulong", "107"},
        {"get_num_groups(1)", "ulong", "3"}, {"$thread", "long", "39"},
        {"gid", "long2", "(107, 203)"}, {"$lid", "long2", "(3, 0)"},
        {"group.y + gid.z", "long", "1"}, {"lane + 10 * device", "int", "23"},
        {"$state", "string", "active"}, {"state != 'blocked'", "int", "1"},
        {"$function == 'k'", "int", "1"}, {"\"k.cl\" == file", "int", "1"},
        {"file == \"c/k.cl\"", "int", "0"}, {"line", "int", "11"}, {"frozen", "bool", "false"},
        {"max(thread) - count()", "long", "-1"});
}

TEST(reals_read_back_from_their_text) {
  for (int round = 0; round < 3000; round++) {
    struct frame *frame = &machine->frames[3];
    uint64_t bits = random_below(UINT64_MAX);
    memcpy(&frame->s.wide, &bits, sizeof bits);
    frame->s.bits = (uint32_t)bits;
    Hd__Value **values = ask_evaluate("s.weight, s.wide", 0)->values->items;
    assert_true(isnan(frame->s.weight) || strtof(values[0]->text, NULL) == frame->s.weight);
    assert_true(isnan(frame->s.wide) || strtod(values[1]->text, NULL) == frame->s.wide);
  }
}

TEST(names_follow_the_thread_and_the_frame) {
  machine->words[3] = word_at(IN_HELPER, WORD_ACTIVE);
  assert_answer(ask_evaluate("i, v, n, sum, out[2]", 0), "i=1.5; v=9; n=42; sum=; out[2]=1");
  assert_answer(ask_evaluate("i, v.x, n, j > 0", 1), "i=-5; v.x=1; n=7; j > 0=1");
  assert_refusal(ask_evaluate("i", 2), "thread 39 has no frame 2");
  assert_string_equal(ask_evaluate("sum + 1", 0)->note, "'sum' is not in scope for thread 39");
  Hd__Focus focus = {.chosen = true, .thread = 39};
  Hd__Inspect locals = {.body_case = HD__INSPECT__BODY_LOCALS, .locals = &focus};
  assert_answer(ask(locals), "i=1.5; v=9");
  machine->words[3] = word_at(AT_START, WORD_ACTIVE);
  assert_answer(ask(locals), "out=out; tile=tile; n=7");
  focus.thread = default_thread = 0;
  assert_answer(ask(locals), "out=out; n=42; tile=tile");
  assert_answer(ask_evaluate("out[3], line, line < 99, line != 5, tile[0]", 0),
                "out[3]=1.5; line=; line < 99=0; line != 5=1; tile[0]=");
  focus.thread = 72;
  assert_refusal(ask(locals), "there is no thread 72; the job's threads are 0 to 71");
}

TEST(a_bad_expression_gets_a_caret_and_the_names) {
  assert_answer(ask_evaluate("1 +\tsmu * 2", 0),
                "unknown name 'smu'; did you mean 'sum'?\n  1 + smu * 2\n      ^~~\n"
                "names in scope: primes, out, tile, n, i, sum, v, s, a, p, h, flag, byte, j");
  static const struct {
    char *expression;
    const char *part;
  } cases[] = {
      {"", "expected a value"},
      {"(i + 1", "expected ')', but the expression ends\n  (i + 1\n        ^\n"},
      {"i = 1", "to compare, write =="},
      {"i and n", "write &&"},
      {"i++", "cannot change"},
      {"09", "not a number"},
      {"99999999999999999999", "64 bits"},
      {"\"open", "never closed"},
      {"'\\", "never closed"},
      {"state == \xe2\x80\x9c"
       "active",
       "plain ASCII"},
      {"$lien", "did you mean '$line'"},
      {"$what", "the columns are $thread"},
      {"state == 'done'", "the states are \"active\", \"divergent\""},
      {"state == active", "goes in quotes"},
      {"state > 1", "compared with a string"},
      {"i == \"a\"", "a string can only"},
      {"sum % 2", "use fmod()"},
      {"s.size", "it has tag, weight, bits, wide"},
      {"v.xq", "no lanes"},
      {"v.s4", "no lanes"},
      {"i.x", "no members"},
      {"i[0]", "needs a pointer"},
      {"out[sum]", "must be an integer"},
      {"s + 1", "needs a number"},
      {"v + v.xy", "4 and 2 lanes"},
      {"&1", "no address"},
      {"out * 2", "does not work on"},
      {"*(void *)p", "cast it"},
      {"isnna(sum)", "did you mean 'isnan'"},
      {"pow(1)", "takes 2 arguments"},
      {"sum(1, 2)", "one argument"},
      {"sum(sum(i))", "about many threads"},
      {"as_int(j)", "same size"},
      {"(float4)(1, 2)", "needs 4 values"},
      {"(float4)()", "needs 4 values"},
      {"(struct item)1", "cannot be converted"},
      {"get_local_id(n)", "0, 1 or 2"},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_refusal(ask_evaluate(cases[i].expression, 0), cases[i].part);
}

TEST(length_and_depth_are_limited) {
  static char text[5000];
  memset(text, '(', 4000);
  assert_refusal(ask_evaluate(text, 0), "nested too deeply");
  memset(text, '!', 4000);
  assert_refusal(ask_evaluate(text, 0), "nested too deeply");
  for (size_t i = 0; i < 4095; i++)
    text[i] = "n+"[i % 2];
  assert_string_equal(ask_evaluate(text, 0)->values->items[0]->text, "14336");
  for (size_t i = 0; i < 4095; i++)
    text[i] = "v+"[i % 2];
  assert_refusal(ask_evaluate(text, 0), "operations; make it shorter");
  memset(text + 4095, ' ', 2);
  assert_refusal(ask_evaluate(text, 0), "at most 4096 bytes");
}

TEST(any_string_of_tokens_is_answered_or_refused) {
  static const char *const tokens[] = {
      "i",        "v",         "s",    "a",    "p",    "h",     "j",        "out",    "flag",
      "gid",      "state",     "line", "1",    "0",    "2.5",   "'active'", "(",      ")",
      "[i]",      "[0]",       ".x",   ".hi",  ".tag", "(int)", "(half)",   "(bool)", "(char2)",
      "(void *)", "(short *)", "min(", "abs(", "any(", "sum(",  "as_int(",  "dot(",   "sizeof",
      "+",        "-",         "*",    "/",    "&",    "<<",    "==",       "<",      "&&",
      "!",        "?",         ":",    ","};
  size_t answered = 0;
  for (int round = 0; round < 30000; round++) {
    char text[128] = "";
    for (uint64_t left = 1 + random_below(6), at = 0; left--;)
      at += sprintf(text + at, "%s ", tokens[random_below(COUNT(tokens))]);
    const Hd__Inspected *answer = ask_evaluate(text, 0);
    answered += answer->body_case != 0;
    assert_true(answer->body_case || strstr(answer->note, "^"));
  }
  assert_in_range(answered, 1000, 29000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(literals_have_the_types_of_c, set_up),
      cmocka_unit_test_setup(arithmetic_promotes_and_wraps, set_up),
      cmocka_unit_test_setup(vectors_work_lane_by_lane, set_up),
      cmocka_unit_test_setup(memory_is_read_within_bounds, set_up),
      cmocka_unit_test_setup(functions_and_columns, set_up),
      cmocka_unit_test_setup(reals_read_back_from_their_text, set_up),
      cmocka_unit_test_setup(names_follow_the_thread_and_the_frame, set_up),
      cmocka_unit_test_setup(a_bad_expression_gets_a_caret_and_the_names, set_up),
      cmocka_unit_test_setup(length_and_depth_are_limited, set_up),
      cmocka_unit_test_setup(any_string_of_tokens_is_answered_or_refused, set_up),
  };
  return cmocka_run_group_tests(tests, NULL, drop_machine);
}
