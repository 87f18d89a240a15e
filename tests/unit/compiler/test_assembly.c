/* Lowers kernels with inline PTX, and reads the text. Only NVIDIA's driver can run it. */
#include "tests/unit/compiler/support.h"

#include "daemon/common/resumable.pb-c.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

static const Hd__CompileResult *try_to_lower(const char *body, uint32_t checks) {
  AUTO_FREE char *text =
      xformat("uint table(uint a, int lut) { asm(\"lop3.b32 %%0, %%0, 1, 2, %%1;\" : \"+r\"(a) : "
              "\"n\"(lut));"
              " return a; }\n"
              "kernel void k(global uint *out, local uint *tile, uint x) {\n%s\n}\n",
              body);
  struct program program = {.files = {{"k.cl", text}},
                            .resumable_kernel = "k",
                            .checks = checks,
                            .extensions = "cl_khr_fp64 cl_nv_pragma_unroll"};
  return run_compiler(&program).result;
}

static Hd__Resumable *lowered(const char *body, uint32_t checks) {
  const Hd__CompileResult *result = try_to_lower(body, checks);
  assert_string_equal(result->log, "");
  return must(hd__resumable__unpack(NULL, result->resumable.len, result->resumable.data));
}

/* `parts` must be in the text in that order, and end with NULL. */
static void assert_written(const char *body, const char *note, const char *const *parts) {
  Hd__Resumable *map = lowered(body, 0);
  for (const char *text = map->functions[0]->body; *parts; text = strstr(text, *parts++))
    assert_contains(text, *parts);
  assert_string_equal(*map->note ? strrchr(map->note, ' ') + 1 : "", note);
  hd__resumable__free_unpacked(map, NULL);
}

#define ASSERT_WRITTEN(body, note, ...)                                                            \
  assert_written(body, note, (const char *[]){__VA_ARGS__, NULL})

static void every_kind_of_operand_is_kept(void **state) {
  (void)state;
  ASSERT_WRITTEN(
      "ulong l = x; ushort h; float f; double d;\n"
      "asm volatile(\"$L%=: op %0, %1, %2, %3, %4, %5, %%laneid; // why; not\\n\"\n"
      "  : \"+l\"(l), \"=&h\"(h), \"=f\"(f), \"=d\"(d) : \"n\"(-7), \"r\"(x) : \"memory\");",
      "", "__asm__ volatile(\"{$L%=: op %0, %1, %2, %3, -7, %4, %%laneid; \\012}\"", ": \"+l\"(",
      "\"=&h\"(", "\"=f\"(", "\"=d\"(", ": \"r\"((uint)", ": \"memory\");");
  ASSERT_WRITTEN("*out = table(x, 0x96);", "", "__asm__(\"{lop3.b32 %0, %0, 1, 2, 150;}\"");
}

static void the_carry_is_saved_only_if_statements_share_it(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm(\"add.cc.u32 %0, %0, %0; addc.u32 %0, %0, 0;\" : \"+r\"(x));", "",
                 "\"{add.cc.u32 %0, %0, %0; addc.u32 %0, %0, 0;}\"");
  ASSERT_WRITTEN("asm(\"sub.cc.u32 %0, %0, 1;\" : \"+r\"(x));\n"
                 "asm(\"subc.u32 %0, 0, 0;\" : \"=r\"(*out));",
                 "", "{sub.cc.u32 %0, %0, 1;} addc.u32 %1, 0, 0; }", "point",
                 "add.cc.u32 heddle_t, %1, 0xffffffff; {subc.u32 %0, 0, 0;} }");
}

static void coordinates_are_the_kernels_own(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm(\"mov.u32 %0, %%tid.y; mov.u32 %0, %%nctaid.z;\" : \"=r\"(*out));", "",
                 "mov.u32 %0, %1; mov.u32 %0, %2;", "LOCAL_ID(1)", "GROUP_COUNT(2)");
}

static void a_shuffle_waits_only_for_lanes_that_run(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm(\"shfl.sync.down.b32 %0, %0, 1, 31, -1;\" : \"+r\"(x));", "", "RUNNING_LANES",
                 "and.b32 heddle_t, %1, -1; shfl.sync.down.b32 %0, %0, 1, 31, heddle_t;");
}

static void barriers_and_exits_are_the_runtimes(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm volatile(\"bar.sync 0;\"); asm volatile(\"exit;\");", "", "BARRIER(",
                 "LEAVE(0, WORD_COMPLETED)");
}

static void an_access_that_is_shown_is_checked(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm(\"ld.global.nc.v2.u32 {%0, %1}, [%2 + %3];\"\n"
                 "  : \"=r\"(x), \"=r\"(*out) : \"l\"(out), \"n\"(16));",
                 "", "16L", "FITS(", "8UL", "ld.global.nc.v2.u32 {%0, %1}, [%2];", "buffer1");
  ASSERT_WRITTEN("ulong at = (ulong)out + x; asm(\"red.global.add.u32 [%0], 1;\" :: \"l\"(at));",
                 "", "GLOBAL_BASE", "FITS(", "red.global.add.u32 [%0], 1;");
  ASSERT_WRITTEN(
      "uint at = (uint)tile + x; asm(\"st.shared.u8 [%0], %1;\" :: \"r\"(at), \"r\"(x));", "",
      "FITS(", "1UL", "st.u8 [%0], %1;", "GENERIC_ADDRESS(");
}

static void the_checker_sees_what_an_access_does(void **state) {
  (void)state;
  Hd__Resumable *map =
      lowered("asm(\"ld.u32 %0, [%1]; st.u32 [%1+4], %0; atom.inc.u32 %0, [%1], 9;\""
              "  : \"=r\"(x) : \"l\"(out));",
              KIND_BIT(RACE));
  assert_int_equal(map->n_race_sites, 3);
  for (unsigned i = 0; i < 3; i++)
    assert_int_equal(map->check_sites[map->race_sites[i]]->action, ((unsigned[]){1, 4, 2})[i]);
  hd__resumable__free_unpacked(map, NULL);
}

static void any_other_access_gets_real_addresses_and_a_note(void **state) {
  (void)state;
  ASSERT_WRITTEN("asm(\"{ .reg .pred p; @p st.global.u32 [%0], 1; }\" :: \"l\"(out));", "k.cl:3",
                 "@p st.global.u32 [%0], 1;", "REAL_GLOBAL_ADDRESS(");
  ASSERT_WRITTEN("ulong at; asm(\"cvta.shared.u64 %0, %1;\" : \"=l\"(at) : \"l\"(tile));\n"
                 "asm(\"st.u32 [%0], 1;\" :: \"l\"(at));",
                 "k.cl:4", "REAL_LOCAL_ADDRESS(", "st.u32 [%0], 1;");
  ASSERT_WRITTEN("asm(\"prefetch.global.L2 [%0];\" :: \"l\"(out));", "", "\"{}\"");
}

static void what_would_change_its_meaning_is_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"asm(\"bar.sync 1, 64;\");", "k.cl:3: error: its inline PTX has bar.sync for part"},
      {"asm(\"{ .reg .pred p; @p exit; }\");", "exit with a condition"},
      {"asm(\".reg .pred p;\");", "shares registers or braces"},
      {"asm(\"{ mov.u32 %0, 1;\" : \"=r\"(x));", "shares registers or braces"},
      {"asm(\"mov.u32 %0, %%envreg3;\" : \"=r\"(x));", "%envreg3"},
      {"asm(\"st.u32 %0, 1;\" : \"=m\"(*out));", "lies in memory"},
      {"asm(\"cvta.u64 %0, %1;\" : \"=l\"(out) : \"l\"(out));", "computes a pointer"},
      {"asm(\"st.shared.u32 [%0], 1;\" :: \"r\"(x));", "32-bit address"},
  };
  for (size_t i = 0; i < COUNT(cases); i++)
    assert_contains(try_to_lower(cases[i][0], 0)->log, cases[i][1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_kind_of_operand_is_kept),
      cmocka_unit_test(the_carry_is_saved_only_if_statements_share_it),
      cmocka_unit_test(coordinates_are_the_kernels_own),
      cmocka_unit_test(a_shuffle_waits_only_for_lanes_that_run),
      cmocka_unit_test(barriers_and_exits_are_the_runtimes),
      cmocka_unit_test(an_access_that_is_shown_is_checked),
      cmocka_unit_test(the_checker_sees_what_an_access_does),
      cmocka_unit_test(any_other_access_gets_real_addresses_and_a_note),
      cmocka_unit_test(what_would_change_its_meaning_is_refused),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
