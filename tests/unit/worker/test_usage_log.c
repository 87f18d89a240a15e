/* The logs are those of driver 580 for compute capability 9.0, unless a test says otherwise. */
#include "daemon/worker/device/usage_log.h"
#include "tests/unit/support.h"

#include <string.h>

#define WARNING "<kernel>:2:69: warning: equality comparison result unused\n"

static const char products[] =
    "ptxas info    : Compiling entry function 'matmul_vector' for 'sm_90a'\n"
    "ptxas info    : Function properties for matmul_vector\n"
    "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
    "ptxas info    : Used 95 registers, used 0 barriers\n"
    "ptxas info    : Compile time = 35.407 ms\n"
    "ptxas info    : Compiling entry function 'matmul_tiled' for 'sm_90a'\n"
    "ptxas info    : Function properties for matmul_tiled\n"
    "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
    "ptxas info    : Used 30 registers, used 1 barriers, 2052 bytes smem\n"
    "ptxas info    : Compile time = 8.084 ms\n"
    "ptxas info    : Compiling entry function 'matmul' for 'sm_90a'\n"
    "ptxas info    : Function properties for matmul\n"
    "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
    "ptxas info    : Used 32 registers, used 0 barriers\n"
    "ptxas info    : Compile time = 6.676 ms\n";

static const char spilling[] = WARNING
    "(): Warning: Function spills is a kernel, so overriding noinline attribute. The function may "
    "be inlined when called.\n"
    "\n"
    "ptxas info    : 24 bytes gmem\n"
    "ptxas info    : Compiling entry function 'spills' for 'sm_90a'\n"
    "ptxas info    : Function properties for spills\n"
    "ptxas         .     136 bytes stack frame, 196 bytes spill stores, 204 bytes spill loads\n"
    "ptxas info    : Used 64 registers, used 0 barriers\n"
    "ptxas info    : Compile time = 34.849 ms\n"
    "ptxas info    : Compiling entry function 'stacky' for 'sm_90a'\n"
    "ptxas info    : Function properties for stacky\n"
    "ptxas         .     232 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
    "ptxas info    : Used 32 registers, used 1 barriers\n"
    "ptxas info    : Compile time = 13.746 ms\n"
    "ptxas info    : Function properties for helper\n"
    "ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n";

static struct arena arena;
static Hd__Kernel first, second;

static bool read_log(const char *log, const char *first_name, const char *second_name) {
  first = (Hd__Kernel){.name = (char *)first_name};
  second = (Hd__Kernel){.name = (char *)second_name};
  Hd__Reflection reflection = {.n_kernels = 2, .kernels = (Hd__Kernel *[]){&first, &second}};
  return usage_log_read(log, &reflection, &arena);
}

static void assert_usage(const Hd__Kernel *kernel, uint64_t registers, uint64_t stack,
                         uint64_t stores, uint64_t loads, uint64_t local) {
  assert_non_null(kernel->usage);
  assert_int_equal(kernel->usage->registers, registers);
  assert_int_equal(kernel->usage->stack_bytes, stack);
  assert_int_equal(kernel->usage->spill_store_bytes, stores);
  assert_int_equal(kernel->usage->spill_load_bytes, loads);
  assert_int_equal(kernel->usage->local_memory_bytes, local);
}

static void kernels_with_similar_names_get_their_own_figures(void **state) {
  (void)state;
  assert_true(read_log(products, "matmul", "matmul_tiled"));
  assert_usage(&first, 32, 0, 0, 0, 0);
  assert_usage(&second, 30, 0, 0, 0, 2052);
}

static void spills_are_read_and_helpers_passed_over(void **state) {
  (void)state;
  assert_true(read_log(spilling, "spills", "stacky"));
  assert_usage(&first, 64, 136, 196, 204, 0);
  assert_usage(&second, 32, 232, 0, 0, 0);
}

/* Written by hand, in the form of other versions of the assembler. */
static void the_stack_includes_that_of_callees(void **state) {
  (void)state;
  read_log("ptxas info    : Compiling entry function 'k' for 'sm_61'\n"
           "ptxas info    : Function properties for k\n"
           "    8 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads\n"
           "ptxas info    : Used 9 registers, 40 bytes cumulative stack size, 328 bytes cmem[0]\n",
           "k", "other");
  assert_usage(&first, 9, 40, 4, 4, 0);
}

static void what_the_log_lacks_stays_unknown(void **state) {
  (void)state;
  assert_false(read_log("\n\n", "matmul", "matmul_tiled"));
  assert_null(first.usage);
  char cut[sizeof products];
  memcpy(cut, products, sizeof cut);
  *strstr(cut, "2 registers") = '\0';
  assert_false(read_log(cut, "matmul", "matmul_tiled"));
  assert_null(first.usage);
  assert_non_null(second.usage);
}

static void users_see_only_warnings(void **state) {
  (void)state;
  char log[sizeof products + sizeof spilling];
  usage_log_strip(memcpy(log, products, sizeof products));
  assert_string_equal(log, "");
  usage_log_strip(memcpy(log, spilling, sizeof spilling));
  assert_string_equal(log, WARNING "\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(kernels_with_similar_names_get_their_own_figures),
      cmocka_unit_test(spills_are_read_and_helpers_passed_over),
      cmocka_unit_test(the_stack_includes_that_of_callees),
      cmocka_unit_test(what_the_log_lacks_stays_unknown),
      cmocka_unit_test(users_see_only_warnings),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  arena_free(&arena);
  return failed;
}
