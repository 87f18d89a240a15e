#include "tests/unit/compiler/support.h"

#include "proto/base/alloc.h"

#include <stdio.h>

#define COPY_TEXT                                                                                  \
  "void copy(global char *to, constant char *from) { while (*from) *to++ = *from++; }\n"

/* What kernel `k` writes when PoCL builds the driver's text. */
static void *run_flat(const struct program *program) {
  struct outcome outcome = run_compiler(program);
  reflection_of(outcome);
  assert_string_equal(outcome.result->log, "");
  void *output = run_on_pocl(outcome.result->driver_source, "k");
  if (!output)
    fail_msg("PoCL rejects:\n%s", outcome.result->driver_source);
  return output;
}

static void headers_are_found_as_the_client_would_find_them(void **state) {
  (void)state;
  const int *out = run_flat(&(struct program){
      .files = {{"../src/k.cl", "#include \"near.h\"\n"
                                "#define NAME(x) <x.h>\n"
                                "#include NAME(near)\n"
                                "/* a\n comment */ %: inc\\\nlude \"./x/../../../up.h\" // more\n"
                                "?\?=include \"/abs/far.h\"\n"
                                "#include \"held.h\"\n"
                                "/*\n#include \"commented.h\"\n*/\n"
                                "#if 0\n#include \"skipped.h\"\n#endif\n"
                                "kernel void k(global int *o) {\n"
                                "  o[0] = A; o[1] = B; o[2] = C; o[3] = D; o[4] = E; o[5] = F;\n"
                                "  o[6] = __LINE__;\n}"},
                {"../src/near.h", "#define A 1"},
                {"inc/near.h", "#define B 2\n#include_next <near.h>\n"},
                {"near.h", "#define F 6 \\\n"},
                {"../../up.h", "\xef\xbb\xbf#define C \\\r\n 3\r\n"},
                {"/abs/far.h", "#define D 4 // no newline"},
                {"<memory>/held.h", "#define E 5\r"}},
      .options = {"-I<memory>", "-Iinc", "-I."}});
  const int expected[] = {1, 2, 3, 4, 5, 6, 17};
  assert_memory_equal(out, expected, sizeof expected);
}

static void guards_and_repeats_work(void **state) {
  (void)state;
  const int *out = run_flat(&(struct program){
      .files = {{"k.cl", "#include \"a.h\"\n#include \"b.h\"\n#include \"a.h\"\n"
                         "#include \"once.h\"\n#include \"sub/../once.h\"\n"
                         "#if __has_include(\"a.h\") && !__has_include(<sys/none.h>)\n"
                         "kernel void k(global int *o) {\n  *o = a() + b() + once()\n"
                         "#include \"again.h\"\n#include \"again.h\"\n; }\n#endif\n"},
                {"a.h", "#ifndef A\n#define A\n#include \"b.h\"\nint a() { return 1; }\n#endif\n"},
                {"b.h", "#ifndef B\n#define B\n#include \"a.h\"\nint b() { return 10; }\n#endif\n"},
                {"once.h", "#pragma once\n#include \"once.h\"\nint once() { return 100; }\n"},
                {"again.h", "+ 1000"}}});
  assert_int_equal(*out, 2111);
}

static void macro_options_become_directives(void **state) {
  (void)state;
  const char *out = run_flat(&(struct program){
      .files = {{"k.cl", COPY_TEXT "kernel void k(global char *o) {\n  copy(o, TEXT);\n"
                                   "  TYPE GONE = ALONE EMPTY + SUM(2, 3);\n"
                                   "  o[0] = '0' + GONE;\n}"}},
      .options = {"-DTEXT=\"? a=\\\"b\\\"\"", "-DTYPE=unsigned int", "-DALONE",
                  "-DEMPTY=", "-DSUM(a,b)=(a + b)\nignored", "-DSLASH=\\", "-DGONE=1", "-UGONE"}});
  assert_string_equal(out, "6 a=\"b\"");
}

static void odd_file_names_survive(void **state) {
  (void)state;
#define ODD "a \"b\" \\c?\?/ \xc3\xa9\xff\t'#/"
  const char *out = run_flat(&(struct program){
      .files = {{ODD "k.cl", COPY_TEXT "kernel void k(global char *o) {\n#include \"h i.h\"\n"
                                       "  copy(o + 100, __FILE__);\n}"},
                {ODD "h i.h", "copy(o, __FILE__);"}},
      .options = {"-w"}});
  assert_string_equal(out, ODD "h i.h");
  assert_string_equal(out + 100, ODD "k.cl");
}

static void errors_show_the_users_file_line_and_caret(void **state) {
  (void)state;
  const Hd__CompileResult *result =
      run_compiler(&(struct program){
                       .files = {{"dir/k.cl", "#include <h.h>\nkernel void k() {\r\n  two;\r\n}"},
                                 {"<memory>/h.h", "\nint f() { return one; }"}},
                       .options = {"-I<memory>", "-DX"}})
          .result;
  assert_null(result->reflection);
  assert_true(starts_with(result->log, "h.h:2:18: error: use of undeclared identifier 'one'"));
  assert_contains(result->log,
                  "\ndir/k.cl:3:3: error: use of undeclared identifier 'two'\n  two;\n  ^");
  assert_contains(result->driver_source, "int f() { return one; }");
}

static void a_missing_header_is_asked_for(void **state) {
  (void)state;
  const Hd__CompileResult *result =
      run_compiler(&(struct program){.files = {{"k.cl", "#include <h.h>\n#include \"other.h\"\n"},
                                               {"<memory>/h.h", "\n#include WHICH\n"}},
                                     .options = {"-I<memory>", "-DWHICH=<sub/gone.h>"}})
          .result;
  assert_non_null(result->missing);
  assert_string_equal(result->missing->includer, "<memory>/h.h");
  assert_string_equal(result->missing->name, "sub/gone.h");
  assert_true(result->missing->angled);
  assert_string_equal(result->log, "h.h:2:10: error: 'sub/gone.h' file not found\n"
                                   "#include WHICH\n         ^\n");
  assert_string_equal(result->driver_source, "");
}

static void files_on_disk_are_not_seen(void **state) {
  (void)state;
  AUTO_FREE char *path = xformat("%s/on-disk.h", test_directory());
  FILE *file = must(fopen(path, "w"));
  fputs("kernel void k() {}\n", file);
  assert_int_equal(fclose(file), 0);

  AUTO_FREE char *text = xformat("#include \"%s\"\n", path);
  const Hd__CompileResult *result =
      run_compiler(&(struct program){.files = {{"k.cl", text}}}).result;
  assert_non_null(result->missing);
  assert_string_equal(result->missing->name, path);
  assert_false(result->missing->angled);

  /* This reaches clang's own look-up, and would find a file that the sandbox lets it read. */
  result =
      run_compiler(&(struct program){.files = {{"k.cl", "#pragma GCC dependency \"/bin/sh\"\n"}}})
          .result;
  assert_contains(result->log, "'/bin/sh' file not found");
}

static void unusable_text_never_reaches_the_driver(void **state) {
  (void)state;
  static const struct {
    struct test_file header;
    const char *message;
  } cases[] = {
      {{"h.h", "int a;\nint\0b;", 13}, "h.h:2:4: error: the file holds a NUL byte"},
      {{"h.h", "\xff\xfei\0n\0t\0", 8}, "h.h: error: the file is encoded as UTF-16"},
      {{"h.h", "\n /* open"}, "h.h:2:2: error: unterminated /* comment"},
      {{"h.h", "#include \"h.h\"\n#include \"h.h\"\n"}, "h.h:1:10: error: #include nested too"},
      {{"h.h", "#include 7\n"}, "h.h:1:10: error: expected \"FILENAME\" or <FILENAME>"},
  };
  for (size_t i = 0; i < COUNT(cases); i++) {
    struct program program = {.files = {{"k.cl", "#include \"h.h\"\n"}, cases[i].header}};
    const Hd__CompileResult *result = run_compiler(&program).result;
    assert_contains(result->log, cases[i].message);
    assert_string_equal(result->driver_source, "");
    assert_null(result->reflection);
    assert_null(result->missing);
  }
}

static void a_crash_of_clang_leaves_the_driver_its_turn(void **state) {
  (void)state;
  const Hd__CompileResult *result =
      run_compiler(&(struct program){.files = {{"k.cl", "#pragma clang __debug crash\n"}}}).result;
  assert_contains(result->log, "error: clang crashed");
  assert_null(result->reflection);
  assert_contains(result->driver_source, "__debug");
}

static void empty_requests_are_answered(void **state) {
  (void)state;
  assert_int_equal(reflect_text("")->n_kernels, 0);
  assert_contains(run_compiler(&(struct program){0}).result->log, "no source file");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(headers_are_found_as_the_client_would_find_them),
      cmocka_unit_test(guards_and_repeats_work),
      cmocka_unit_test(macro_options_become_directives),
      cmocka_unit_test(odd_file_names_survive),
      cmocka_unit_test(errors_show_the_users_file_line_and_caret),
      cmocka_unit_test(a_missing_header_is_asked_for),
      cmocka_unit_test(files_on_disk_are_not_seen),
      cmocka_unit_test(unusable_text_never_reaches_the_driver),
      cmocka_unit_test(a_crash_of_clang_leaves_the_driver_its_turn),
      cmocka_unit_test(empty_requests_are_answered),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
