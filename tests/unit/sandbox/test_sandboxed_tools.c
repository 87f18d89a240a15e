/* The programs that the sandbox exists for must still work inside it. */
#include "confined.h"

#include <CL/cl.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ITEMS = 64, FAILED = 1 };

static const char *source = "kernel void square(global int *x) {\n"
                            "  int i = get_global_id(0);\n"
                            "  x[i] = i * i;\n"
                            "}\n";

/* A failure at any step leaves the results wrong, so only they are checked. */
static int run_a_kernel(void) {
  setenv("POCL_CACHE_DIR", test_path("scratch"), 1);
  setenv("TMPDIR", test_path("scratch"), 1);
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "square", NULL);
  int squares[ITEMS] = {0};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof squares, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){ITEMS}, NULL, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL);
  for (int i = 0; i < ITEMS; i++)
    if (squares[i] != i * i)
      return FAILED;
  return 0;
}

static void a_driver_builds_and_runs_a_kernel(void **state) {
  (void)state;
  assert_int_equal(run_as_worker(run_a_kernel), 0);
}

static void a_driver_does_so_on_an_old_kernel(void **state) {
  (void)state;
  assert_int_equal(run_as_worker_on_old_kernel(run_a_kernel), 0);
}

static int run_clang(void) {
  char *arguments[] = {CLANG_PROGRAM, "-target",      "spir64", "-cl-std=CL1.2", "-emit-llvm",
                       "-c",          "scratch/k.cl", "-o",     "scratch/k.bc",  NULL};
  pid_t clang;
  int status;
  if (dup2(open("/dev/null", O_WRONLY), STDERR_FILENO) < 0 ||
      posix_spawn(&clang, arguments[0], NULL, NULL, arguments, environ) ||
      waitpid(clang, &status, 0) < 0)
    return FAILED;
  return status == 0 ? 0 : FAILED;
}

static void write_source(const char *text) {
  FILE *file = fopen("scratch/k.cl", "w");
  assert_non_null(file);
  assert_true(fputs(text, file) >= 0);
  assert_int_equal(fclose(file), 0);
}

static void clang_compiles_a_kernel(void **state) {
  (void)state;
  write_source(source);
  assert_int_equal(run_as_compiler(run_clang), 0);
  assert_int_equal(access("scratch/k.bc", R_OK), 0);
}

static void clang_cannot_include_a_file_outside(void **state) {
  (void)state;
  write_source("constant int\n#include \"../outside/file\"\n= 1;\n");
  assert_int_equal(run_as_compiler(run_clang), FAILED);
  assert_int_equal(run_unconfined(run_clang), 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_test_directory, leave_test_directory)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_driver_builds_and_runs_a_kernel),
      TEST(a_driver_does_so_on_an_old_kernel),
      TEST(clang_compiles_a_kernel),
      TEST(clang_cannot_include_a_file_outside),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
