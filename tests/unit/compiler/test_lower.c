/* Lowers small kernels and reads their maps. These are the things that a new version of LLVM is
 * most likely to hide. What lowered kernels compute is left to tests/system/test_differential.py.
 */
#include "tests/unit/compiler/support.h"

#include "daemon/common/resumable.pb-c.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

#include <llvm/Config/llvm-config.h>

static const Hd__CompileResult *try_to_lower(const char *text, uint32_t checks) {
  struct program program = {.files = {{"k.cl", text}}, .resumable_kernel = "k", .checks = checks};
  return run_compiler(&program).result;
}

static Hd__Resumable *lowered(const char *text, uint32_t checks) {
  const Hd__CompileResult *result = try_to_lower(text, checks);
  assert_string_equal(result->log, "");
  return must(hd__resumable__unpack(NULL, result->resumable.len, result->resumable.data));
}

static const char *function_of(const Hd__Resumable *map, uint32_t scope) {
  while (scope && !*map->scopes[scope]->function)
    scope = map->scopes[scope]->parent;
  return map->scopes[scope]->function;
}

static void every_variable_has_its_type_and_its_function(void **state) {
  (void)state;
  Hd__Resumable *map = lowered("typedef struct { int a; float b; } pair;\n"
                               "constant short table[2] = {1, 2};\n"
                               "int twice(int x) { int sum = x + x; return sum; }\n"
                               "kernel void k(global int *out, int n) {\n"
                               "  local float tile[4];\n"
                               "  pair p = {n, tile[0]};\n"
                               "  for (uint i = 0; i < 2; i++)\n"
                               "    out[i] = twice(p.a) + table[i];\n"
                               "}\n",
                               0);
  struct bytes text = {0};
  for (size_t i = 0; i < map->n_variables; i++) {
    const Hd__Variable *variable = map->variables[i];
    text_format(&text, "%s: %s %s%s\n", function_of(map, variable->scope),
                map->types[variable->type]->name, variable->name,
                variable->is_parameter ? " (parameter)" : "");
  }
  struct arena arena = {0};
  assert_string_equal(text_finish(&text, &arena), ": int * out (parameter)\n"
                                                  ": int n (parameter)\n"
                                                  "k: int n (parameter)\n"
                                                  "k: pair p\n"
                                                  "k: uint i\n"
                                                  "twice: int x (parameter)\n"
                                                  "twice: int sum\n"
                                                  ": short[2] table\n"
                                                  "k: float[4] tile\n");
  arena_free(&arena);
  hd__resumable__free_unpacked(map, NULL);
}

/* Only its declaration says that `last` is unset again in each round. */
static void a_variable_is_unset_from_its_declaration(void **state) {
  (void)state;
  Hd__Resumable *map = lowered("kernel void k(global int *out) {\n"
                               "  for (int i = 0; i < 2; i++) {\n"
                               "    int last;\n"
                               "    if (i == 0) last = 1;\n"
                               "    out[i] = last;\n"
                               "  }\n"
                               "}\n",
                               KIND_BIT(UNINITIALIZED));
  size_t found = 0;
  for (size_t i = 0; i < map->n_check_sites; i++) {
    const Hd__CheckSite *site = map->check_sites[i];
    if (site->cause != HD__CHECK_SITE__CAUSE__UNSET_READ)
      continue;
    assert_string_equal(map->objects[site->object]->name, "last");
    assert_int_equal(map->points[site->point]->line, 5);
    found++;
  }
  assert_int_equal(found, 1);
  hd__resumable__free_unpacked(map, NULL);
}

static void images_and_samplers_are_followed_through_calls(void **state) {
  (void)state;
  Hd__Resumable *map =
      lowered("float4 at(read_only image2d_t image, sampler_t how) {\n"
              "  return read_imagef(image, how, (int2)0);\n"
              "}\n"
              "kernel void k(global float4 *out, read_only image2d_t in, sampler_t given) {\n"
              "  const sampler_t own = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
              "  *out = at(in, given) + at(in, own);\n"
              "}\n",
              0);
  assert_string_equal(map->parameters[1]->declaration, "read_only image2d_t handle2");
  assert_contains(map->functions[0]->body, "read_imagef(handle2, handle3,");
  assert_contains(map->functions[0]->body, "read_imagef(handle2, handle4,");
  hd__resumable__free_unpacked(map, NULL);
}

/* Earlier versions of clang reject the choice. */
#if LLVM_VERSION_MAJOR >= 19
static void a_chosen_image_is_read_as_each_that_it_may_be(void **state) {
  (void)state;
  Hd__Resumable *map =
      lowered("kernel void k(global float4 *out, image2d_t a, image3d_t other, image2d_t b,\n"
              "              sampler_t given, int c) {\n"
              "  const sampler_t own = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;\n"
              "  *out = read_imagef(c & 1 ? a : b, c & 2 ? given : own, (int2)0);\n"
              "}\n",
              0);
  assert_contains(map->functions[0]->body, "read_imagef(handle2, ");
  assert_contains(map->functions[0]->body, "read_imagef(handle4, ");
  assert_contains(map->functions[0]->body, ", handle5, ");
  assert_contains(map->functions[0]->body, " = SAMPLER_7;");
  assert_null(strstr(map->functions[0]->body, "handle3"));
  hd__resumable__free_unpacked(map, NULL);
}
#endif

static void a_switch_keeps_its_cases(void **state) {
  (void)state;
  Hd__Resumable *map = lowered("kernel void k(global int *out) {\n"
                               "  switch (*out) { case 17: *out = 1; case 40: *out = 2; }\n"
                               "}\n",
                               0);
  assert_contains(map->functions[0]->body, "case 17UL:");
  assert_contains(map->functions[0]->body, "case 40UL:");
  hd__resumable__free_unpacked(map, NULL);
}

static void a_kernel_is_one_level_deep_unless_another_calls_it(void **state) {
  (void)state;
  Hd__Resumable *map = lowered("kernel void inner(global int *out) { *out = 1; }\n"
                               "kernel void k(global int *out) { inner(out); }\n",
                               0);
  for (size_t i = 0; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    assert_string_equal(function_of(map, point->scope), point->line == 1 ? "inner" : "k");
    assert_int_equal(point->depth, point->line == 1 ? 2 : 1);
  }
  hd__resumable__free_unpacked(map, NULL);
}

/* Some versions of clang make comparisons of these, and others calls to intrinsics. */
static void clangs_own_tests_of_numbers_are_lowered(void **state) {
  (void)state;
  hd__resumable__free_unpacked(
      lowered("kernel void k(global int *out, float x) {\n"
              "  *out = __builtin_isnan(x) + __builtin_isinf(x) + __builtin_isfinite(x) +\n"
              "         __builtin_isnormal(x) + __builtin_abs(*out);\n"
              "}\n",
              0),
      NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
    cmocka_unit_test(every_variable_has_its_type_and_its_function),
    cmocka_unit_test(a_variable_is_unset_from_its_declaration),
    cmocka_unit_test(images_and_samplers_are_followed_through_calls),
#if LLVM_VERSION_MAJOR >= 19
    cmocka_unit_test(a_chosen_image_is_read_as_each_that_it_may_be),
#endif
    cmocka_unit_test(a_switch_keeps_its_cases),
    cmocka_unit_test(a_kernel_is_one_level_deep_unless_another_calls_it),
    cmocka_unit_test(clangs_own_tests_of_numbers_are_lowered),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
