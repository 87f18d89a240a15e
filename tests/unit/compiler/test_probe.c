#include "tests/unit/compiler/support.h"

#include "proto/base/alloc.h"

/* Each condition sizes one array, so clang's verdict shows in the reflection and the driver's in
 * what the kernel writes. */
static void clang_takes_the_branches_that_pocl_takes(void **state) {
  (void)state;
  static const char *const conditions[] = {
      "defined __SPIR__",
      "defined(__x86_64__) || defined(__aarch64__)",
      "defined cl_khr_fp16",
      "defined cl_khr_fp64",
      "defined cl_khr_spir",
      "defined sin",
      "defined as_float",
      "defined M_PI && defined NULL && defined INFINITY",
      "__OPENCL_VERSION__ >= 120",
      "__OPENCL_C_VERSION__ >= CL_VERSION_2_0",
      "INDIRECT(15)",
      "CHAR_BIT == 8 && INT_MAX > 9",
  };
  struct bytes text = {0};
  text_add(&text, "#define INDIRECT(n) (MAJOR == n)\nstruct verdicts {\n");
  for (size_t i = 0; i < COUNT(conditions); i++)
    text_format(&text, "#if %s\nchar v%zu[2];\n#else\nchar v%zu[1];\n#endif\n", conditions[i], i,
                i);
  text_add(
      &text,
      "};\nkernel void k(global struct verdicts *v) {\n  global float *o = (global void *)v;\n");
  for (size_t i = 0; i < COUNT(conditions); i++)
    text_format(&text, "  *o++ = sizeof v->v%zu;\n", i);
  text_add(&text, "  *o = sin((float)M_PI) + as_float(0);\n}\n");

  struct arena arena = {0};
  struct outcome outcome = run_compiler(&(struct program){
      .files = {{"k.cl", text_finish(&text, &arena)}}, .options = {"-DMAJOR=__clang_major__"}});
  arena_free(&arena);
  const Hd__Reflection *reflection = reflection_of(outcome);
  const Hd__Kernel *kernel = kernel_named(reflection, "k");
  assert_int_equal(kernel->traits, HD__TRAIT__PLAIN);
  const Hd__Type *verdicts = reflection->types[kernel->arguments[0]->type];
  const float *sizes = must(run_on_pocl(outcome.result->driver_source, "k"));
  for (size_t i = 0; i < COUNT(conditions); i++)
    if (reflection->types[verdicts->members[i]->type]->size != (uint64_t)sizes[i])
      fail_msg("clang and PoCL disagree on %s", conditions[i]);
}

static void nothing_tested_means_no_probe(void **state) {
  (void)state;
  struct outcome outcome = run_compiler(&(struct program){
      .files = {{"k.cl", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define TWICE(x) 2 * x\n"
                         "// #ifdef __OPENCL_VERSION__\n#if N > 0x1F\nkernel void k() {}\n#endif"}},
      .options = {"-DN=32"}});
  assert_null(outcome.probe);
  assert_int_equal(reflection_of(outcome)->n_kernels, 1);
}

static void a_device_macro_in_plain_code_is_probed(void **state) {
  (void)state;
  const Hd__Reflection *reflection = reflection_of(run_compiler(&(struct program){
      .files = {{"k.cl", "kernel __attribute__((reqd_work_group_size(__OPENCL_VERSION__, 1, 1)))"
                         "void k() {}"}},
      .probe_output = "__OPENCL_VERSION__(110)\n.\n"}));
  assert_int_equal(reflection->kernels[0]->required_group_size[0], 110);
}

static const struct program by_vendor = {
    .files = {{"k.cl", "#ifdef VENDOR\n#include \"vendor.h\"\n#else\n"
                       "kernel void k(global int *a) { *a = 1; }\n#endif\n"},
              {"vendor.h", "kernel void k(global int *a) { atomic_inc(a); }"}}};

static void the_answer_chooses_the_includes(void **state) {
  (void)state;
  struct program program = by_vendor;
  program.probe_output = "VENDOR(_vendor_thing(1, 2))\n.\n";
  struct outcome outcome = run_compiler(&program);
  assert_int_equal(reflection_of(outcome)->kernels[0]->traits, HD__TRAIT__GLOBAL_ATOMICS);
  assert_contains(outcome.result->driver_source, "#ifdef VENDOR\n");
  assert_contains(outcome.result->driver_source, "atomic_inc");
}

static void without_a_whole_answer_nothing_is_trusted(void **state) {
  (void)state;
  struct program program = by_vendor;
  program.probe_output = "VENDOR(cut sho";
  assert_int_equal(reflection_of(run_compiler(&program))->kernels[0]->traits, HD__TRAIT__UNTRACED);

  program.probe_fails = true;
  struct outcome outcome = run_compiler(&program);
  assert_int_equal(reflection_of(outcome)->kernels[0]->traits, HD__TRAIT__UNTRACED);
  AUTO_FREE char *other_branch = xformat("#define VENDOR\n%s", outcome.result->driver_source);
  assert_null(run_on_pocl(other_branch, "k"));
}

static void questions_that_no_probe_answers_are_untraced(void **state) {
  (void)state;
  static const char *const texts[] = {
      "#if __has_builtin(__builtin_nondeterministic_value)\n#endif\nkernel void k() {}",
      "#define JOIN(a, b) a##b\n#if JOIN(__x86, _64__)\n#endif\nkernel void k() {}",
  };
  for (size_t i = 0; i < COUNT(texts); i++) {
    struct program program = {.files = {{"k.cl", texts[i]}}, .probe_output = ".\n"};
    assert_int_equal(reflection_of(run_compiler(&program))->kernels[0]->traits,
                     HD__TRAIT__UNTRACED);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(clang_takes_the_branches_that_pocl_takes),
      cmocka_unit_test(nothing_tested_means_no_probe),
      cmocka_unit_test(a_device_macro_in_plain_code_is_probed),
      cmocka_unit_test(the_answer_chooses_the_includes),
      cmocka_unit_test(without_a_whole_answer_nothing_is_trusted),
      cmocka_unit_test(questions_that_no_probe_answers_are_untraced),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
