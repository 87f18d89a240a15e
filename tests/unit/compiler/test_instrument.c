/* Calls the lowering in this process, with an instrument and a module of the test's own. Nothing
 * here may use PoCL, which would load a second LLVM. */
#include "tests/unit/compiler/support.h"

#include "daemon/compiler/frontend/frontend.h"
#include "daemon/compiler/lower/instrument.h"
#include "daemon/compiler/lower/lower.h"
#include "daemon/compiler/reflect/reflect.h"

#include <llvm-c/IRReader.h>

static const struct instrument logger;
static struct bytes seen;

static void *open_logger(struct lowering *lowering) {
  (void)lowering;
  return &seen;
}

static void log_access(struct lowering *lowering, const struct access *access) {
  static const char *const kinds[] = {[ACCESS_LOAD] = "load",
                                      [ACCESS_STORE] = "store",
                                      [ACCESS_ATOMIC] = "atomic",
                                      [ACCESS_COPY] = "copy",
                                      [ACCESS_FILL] = "fill"};
  if (access->kind == ACCESS_LOAD && !access->lanes)
    return;
  text_format(instrument_state(lowering, &logger), "%u: %s %s, lanes %x\n",
              LLVMGetDebugLocLine(lowering->at), kinds[access->kind],
              object_at(lowering, access->place.target)->name, access->lanes);
  emit(lowering, "LOG(%s);", access->place.object);
}

static const struct instrument logger = {.open = open_logger, .at_access = log_access};

static void *decline(struct lowering *lowering) {
  (void)lowering;
  return NULL;
}

static const struct instrument unwanted = {.open = decline, .at_access = log_access};

static void an_instrument_sees_each_access_that_the_source_makes(void **state) {
  (void)state;
  const char *text = "typedef struct { int a, b; } pair;\n"
                     "kernel void k(global int *n, global float4 *v, global pair *p) {\n"
                     "  int x = *n;\n"
                     "  v->y = x;\n"
                     "  atomic_inc(n);\n"
                     "  p[0] = p[1];\n"
                     "  vstore2((int2)x, 0, n);\n"
                     "}\n";
  struct arena arena = {0};
  Hd__Source source = HD__SOURCE__INIT;
  Hd__CompileRequest request = HD__COMPILE_REQUEST__INIT;
  request.source = &source;
  struct clang clang = {&arena, test_directory(), &request, .agreement.directives = ""};
  LLVMContextRef context = LLVMContextCreate();
  char *log;
  bool too_large;
  LLVMModuleRef module = frontend_compile(&clang, context, text, &log, &too_large);
  assert_non_null(module);

  const struct instrument *const instruments[] = {&unwanted, &logger, NULL};
  struct lower_job job = {&module, text, reflect(&arena, module, false)->kernels[0], &request,
                          instruments};
  const Hd__Resumable *map = lower(&arena, &job, &log);
  assert_non_null(map);
  assert_string_equal(text_finish(&seen, &arena), "3: load n, lanes 1\n"
                                                  "4: store v, lanes 2\n"
                                                  "5: atomic n, lanes 1\n"
                                                  "6: copy p, lanes 0\n"
                                                  "7: store n, lanes 3\n");
  assert_contains(map->functions[0]->body, "LOG(3);");
  LLVMContextDispose(context);
  arena_free(&arena);
}

/* This is how a kernel would look if a new LLVM kept its declarations somewhere else. */
static void a_kernel_whose_variables_are_out_of_sight_is_refused(void **state) {
  (void)state;
  const char *text = "define spir_kernel void @k(i32 %n) !dbg !3 { ret void }\n"
                     "!llvm.module.flags = !{!0}\n"
                     "!llvm.dbg.cu = !{!2}\n"
                     "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
                     "!1 = !DIFile(filename: \"k.cl\", directory: \"\")\n"
                     "!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1)\n"
                     "!3 = distinct !DISubprogram(name: \"k\", file: !1, line: 1, unit: !2,\n"
                     "                            type: !DISubroutineType(types: !{}))\n";
  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module;
  assert_false(LLVMParseIRInContext(
      context, LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "k"), &module, NULL));

  struct arena arena = {0};
  Hd__Kernel kernel = {.name = "k"};
  const struct instrument *const none[] = {NULL};
  const Hd__CompileRequest request = HD__COMPILE_REQUEST__INIT;
  char *refusal;
  assert_null(lower(&arena, &(struct lower_job){&module, "", &kernel, &request, none}, &refusal));
  assert_contains(refusal, "k.cl:1: error: its variables cannot be found");
  LLVMContextDispose(context);
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_instrument_sees_each_access_that_the_source_makes),
      cmocka_unit_test(a_kernel_whose_variables_are_out_of_sight_is_refused),
  };
  return cmocka_run_group_tests(tests, support_setup, support_teardown);
}
