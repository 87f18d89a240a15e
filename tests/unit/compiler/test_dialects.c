/* What the compiler makes of OpenCL C 2.0 and 3.0, and of the options and macros that choose among
 * them. */
#include "tests/unit/compiler/support.h"

#include "daemon/common/resumable.pb-c.h"
#include "proto/base/alloc.h"

static const Hd__Reflection *reflect_with(const char *option, const char *text) {
  return reflection_of(
      run_compiler(&(struct program){.files = {{"k.cl", text}}, .options = {option}}));
}

static void attributes_are_spelt_as_opencl_spells_them(void **state) {
  (void)state;
  const Hd__Reflection *reflection = reflect_text(
      "kernel __attribute__((vec_type_hint(uchar4), reqd_work_group_size(2 * 4, 2, 1))) void a() {}"
      "kernel __attribute__((work_group_size_hint(32, 1, 1), vec_type_hint(float))) void b() {}"
      "kernel __attribute__((vec_type_hint(long3))) void c() {}"
      "kernel void d() {}");
  static const char *const expected[] = {"reqd_work_group_size(8,2,1) vec_type_hint(uchar4)",
                                         "work_group_size_hint(32,1,1) vec_type_hint(float)",
                                         "vec_type_hint(long3)", ""};
  for (size_t i = 0; i < COUNT(expected); i++)
    assert_string_equal(reflection->kernels[i]->attributes, expected[i]);
}

static void the_newer_language_needs_no_option(void **state) {
  (void)state;
  const Hd__Kernel *kernel =
      reflect_text("void add(atomic_int *to, const int *from) { atomic_fetch_add(to, *from); }"
                   "kernel void k(global atomic_int *a, global int *b, read_write image2d_t c) {"
                   "  add(a, b); write_imagei(c, (int2)0, work_group_reduce_add(1)); }")
          ->kernels[0];
  assert_int_equal(kernel->traits,
                   HD__TRAIT__GLOBAL_ATOMICS | HD__TRAIT__BARRIER | HD__TRAIT__WRITES_IMAGE);
  assert_true(kernel->arguments[0]->may_write);
  assert_true(kernel->arguments[1]->may_read && !kernel->arguments[1]->may_write);
  assert_true(kernel->arguments[2]->is_read_write && kernel->arguments[2]->may_write);
}

static void an_unqualified_pointer_may_be_private_in_version_3(void **state) {
  (void)state;
  assert_int_equal(
      reflect_with("-cl-std=CL3.0", "void f(int *p) { private int *q = p; } kernel void k() {}")
          ->n_kernels,
      1);
}

static void a_version_that_is_asked_for_is_kept_to(void **state) {
  (void)state;
  struct program program = {.files = {{"k.cl", "global int total;"}}, .options = {"-cl-std=CL1.2"}};
  assert_null(run_compiler(&program).result->reflection);
}

static void only_variables_that_outlast_a_launch_are_reported(void **state) {
  (void)state;
  assert_true(reflect_text("kernel void k() { static global int calls; calls++; }")->has_variables);
  assert_false(reflect_with("-cl-std=CL2.0", "global const int table[] = {1, 2};"
                                             "kernel void k(global int *a) { *a = table[*a]; }")
                   ->has_variables);
}

static void inline_assembly_is_described_but_not_traced(void **state) {
  (void)state;
  const Hd__Kernel *kernel =
      reflect_text(
          "kernel void k(global const int *a) {"
          "  asm volatile(\"st.global.u32 [%0], %1;\" :: \"l\"(a), \"r\"(1) : \"memory\"); }")
          ->kernels[0];
  assert_int_equal(kernel->traits, HD__TRAIT__UNTRACED);
  assert_true(kernel->arguments[0]->may_write);
}

static void a_generic_pointer_can_be_asked_for_its_space(void **state) {
  (void)state;
  const Hd__CompileResult *result =
      run_compiler(&(struct program){.files = {{"k.cl", "kernel void k(global int *a) {"
                                                        "  int *p = a; *a = !to_local(p); }"}},
                                     .resumable_kernel = "k"})
          .result;
  assert_string_equal(result->log, "");
  Hd__Resumable *map =
      must(hd__resumable__unpack(NULL, result->resumable.len, result->resumable.data));
  assert_contains(map->functions[0]->body, "FIRST_LOCAL, FIRST_PRIVATE) ? ");
  hd__resumable__free_unpacked(map, NULL);
}

static void a_vendors_macro_has_its_value_in_plain_code(void **state) {
  (void)state;
  const Hd__Reflection *reflection = reflection_of(run_compiler(&(struct program){
      .files = {{"k.cl",
                 "#define SIZE (__CUDA_ARCH__ / 100)\n"
                 "__kernel __attribute__((reqd_work_group_size(SIZE, cl_nv_pragma_unroll, 1)))"
                 "void k(__global int *__restrict a) {}"}},
      .probe_output = "__CUDA_ARCH__(900)\ncl_nv_pragma_unroll(1)\n.\n"}));
  assert_string_equal(reflection->kernels[0]->attributes, "reqd_work_group_size(9,1,1)");
}

static void a_header_can_be_included_by_an_option(void **state) {
  (void)state;
  struct outcome outcome = run_compiler(
      &(struct program){.files = {{"dir/k.cl", "#include \"../a.h\"\n"
                                               "kernel void k(global int *o) { *o = first; }"},
                                  {"a.h", "#pragma once\nenum { first = LATER };"}},
                        .options = {"-include a.h", "-DLATER=5"}});
  reflection_of(outcome);
  assert_int_equal(*(int *)must(run_on_pocl(outcome.result->driver_source, "k")), 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(attributes_are_spelt_as_opencl_spells_them),
      cmocka_unit_test(the_newer_language_needs_no_option),
      cmocka_unit_test(an_unqualified_pointer_may_be_private_in_version_3),
      cmocka_unit_test(a_version_that_is_asked_for_is_kept_to),
      cmocka_unit_test(only_variables_that_outlast_a_launch_are_reported),
      cmocka_unit_test(inline_assembly_is_described_but_not_traced),
      cmocka_unit_test(a_generic_pointer_can_be_asked_for_its_space),
      cmocka_unit_test(a_vendors_macro_has_its_value_in_plain_code),
      cmocka_unit_test(a_header_can_be_included_by_an_option),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
