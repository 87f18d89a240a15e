/* An ordinary OpenCL program that knows nothing of Heddle, for test_exec*.py.
 *
 *     opencl_program SCENARIO KERNELS.cl
 *
 * It takes the first GPU if HEDDLE_TEST_DEVICE is gpu, and otherwise the first CPU. */
#include <CL/cl.h>
#include <locale.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 256, GROUP = 16, MOST = 16 };

static cl_int status;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int result, int line) {
  if (result == CL_SUCCESS)
    return;
  fprintf(stderr, "line %d: OpenCL error %d\n", line, result);
  fflush(stdout);
  _exit(EXIT_FAILURE); /* what the scenario holds is no leak */
}

#define CHECK(call) check(call, __LINE__)
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static void set_memory(cl_kernel kernel, cl_uint index, cl_mem memory) {
  CHECK(clSetKernelArg(kernel, index, sizeof(cl_mem), &memory));
}

static void find_device(cl_device_type type) {
  cl_platform_id platforms[MOST];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(MOST, platforms, &count));
  for (cl_uint i = 0; i < count; i++)
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
      return;
  CHECK(CL_DEVICE_NOT_FOUND);
}

static void build(const char *path) {
  static char text[1 << 16];
  FILE *file = fopen(path, "re");
  if (!file)
    exit(EXIT_FAILURE);
  size_t length = fread(text, 1, sizeof text, file);
  fclose(file);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  CHECK(status);
  queue = clCreateCommandQueue(context, device, 0, &status);
  CHECK(status);
  program = clCreateProgramWithSource(context, 1, &(const char *){text}, &length, &status);
  CHECK(status);
  CHECK(clBuildProgram(program, 1, &device, "-D BIAS=(3+4) -I headers -cl-mad-enable", NULL, NULL));
}

static cl_kernel kernel_named(const char *name) {
  cl_kernel kernel = clCreateKernel(program, name, &status);
  CHECK(status);
  return kernel;
}

static cl_mem iota(void) {
  int values[COUNT];
  for (int i = 0; i < COUNT; i++)
    values[i] = i;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
  CHECK(status);
  return buffer;
}

static void print(cl_mem buffer) {
  int values[COUNT];
  CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  for (int i = 0; i < COUNT; i++)
    printf("%d%c", values[i], i + 1 < COUNT ? ' ' : '\n');
  fflush(stdout);
}

static cl_int launch(const char *name, cl_mem x, int amount, const cl_event *after) {
  cl_kernel kernel = kernel_named(name);
  set_memory(kernel, 0, x);
  SET(kernel, 1, amount);
  cl_int result = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, &(size_t){GROUP},
                                         after != NULL, after, NULL);
  clReleaseKernel(kernel);
  return result;
}

static void list(void) {
  cl_platform_id platforms[MOST];
  cl_uint count = 0;
  CHECK(clGetPlatformIDs(MOST, platforms, &count));
  for (cl_uint i = 0; i < count; i++) {
    char name[256];
    cl_uint devices = 0;
    CHECK(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 0, NULL, &devices));
    printf("%s: %u\n", name, devices);
  }
}

static void steps(void) {
  cl_mem x = iota();
  CHECK(launch("add", x, 1, NULL));
  CHECK(launch("scale", x, 2, NULL));
  CHECK(launch("add", x, 10, NULL));
  CHECK(launch("add", x, 100, NULL));
  print(x);
  clReleaseMemObject(x);
}

static void write_then_read(void) {
  cl_mem x = clCreateBuffer(context, 0, COUNT * sizeof(int), NULL, &status);
  CHECK(status);
  CHECK(launch("add", x, 1, NULL));
  CHECK(launch("scale", x, 2, NULL));
  print(x);
  clReleaseMemObject(x);
}

/* The input is written, and the launch enqueued, before either may run. */
static void gated(void) {
  cl_mem x = iota();
  cl_event gate = clCreateUserEvent(context, &status);
  CHECK(status);
  CHECK(clEnqueueFillBuffer(queue, x, &(int){5}, sizeof(int), 0, COUNT * sizeof(int), 1, &gate,
                            NULL));
  CHECK(launch("add", x, 1, &gate));
  CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
  print(x);
  clReleaseEvent(gate);
  clReleaseMemObject(x);
}

static void hasty(void) {
  cl_mem x = iota();
  CHECK(launch("scale", x, 2, NULL));
  CHECK(launch("add", x, 1, NULL));
  clReleaseMemObject(x);
}

static bool is_forked_child;

/* LeakSanitizer asks this at exit. Its check takes every lock of the allocator, and a forked child
 * would wait for ever for one that another thread of its parent held during the fork. */
int __lsan_is_turned_off(void) {
  return is_forked_child;
}

static void forked(void) {
  cl_mem x = iota();
  int value = 0;
  int ending = 0;
  if (fork() == 0) {
    is_forked_child = true;
    bool refused = !clCreateBuffer(context, 0, 64, NULL, &status) && status < 0 &&
                   clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 4, &value, 0, NULL, NULL) < 0 &&
                   clFinish(queue) < 0;
    clReleaseMemObject(x);
    exit(refused ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  wait(&ending);
  CHECK(ending);
  CHECK(launch("add", x, 1, NULL));
  print(x);
  clReleaseMemObject(x);
}

/* Prints what the calls return once the daemon has gone. */
static void endless(void) {
  cl_mem x = iota();
  int value = 0;
  CHECK(launch("spin", x, 0, NULL));
  printf("%d\n", clFinish(queue));
  printf("%d\n", clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
  clCreateBuffer(context, 0, 64, NULL, &status);
  printf("%d\n", status);
  clReleaseMemObject(x);
}

/* Waits for nothing but a read, as most programs do. */
static void crash(void) {
  cl_mem x = iota();
  CHECK(launch("shift", x, 1 << 22, NULL));
  print(x);
  clReleaseMemObject(x);
}

static void called_off(void) {
  cl_mem x = iota();
  cl_event gate = clCreateUserEvent(context, &status);
  CHECK(status);
  CHECK(launch("add", x, 1, &gate));
  CHECK(clSetUserEventStatus(gate, -1));
  print(x);
  clReleaseEvent(gate);
  clReleaseMemObject(x);
}

/* Leaves the group size to the driver. */
static void group_size(void) {
  cl_mem x = iota();
  cl_kernel kernel = kernel_named("size");
  set_memory(kernel, 0, x);
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL));
  print(x);
  clReleaseKernel(kernel);
  clReleaseMemObject(x);
}

/* The second `shift` and the third run 3 and 5 items past the end. */
static void overrun(void) {
  cl_mem x = iota();
  CHECK(launch("shift", x, 0, NULL));
  CHECK(launch("add", x, 1, NULL));
  CHECK(launch("shift", x, 3, NULL));
  CHECK(launch("shift", x, 5, NULL));
  print(x);
  clReleaseMemObject(x);
}

static void overrun_and_die(void) {
  overrun();
  raise(SIGKILL);
}

static void overrun_and_vanish(void) {
  cl_mem x = iota();
  CHECK(launch("shift", x, 3, NULL));
  CHECK(clFinish(queue));
  _exit(EXIT_SUCCESS);
}

static void launch_in_callback(cl_event event, cl_int outcome, void *memory_and_gate) {
  void **given = memory_and_gate;
  (void)event;
  CHECK(outcome);
  CHECK(launch("shift", given[0], 3, NULL));
  CHECK(clSetUserEventStatus(given[1], CL_COMPLETE));
}

static void overrun_from_callback(void) {
  cl_mem x = iota();
  cl_event start = clCreateUserEvent(context, &status);
  cl_event launched = clCreateUserEvent(context, &status);
  cl_event marker = NULL;
  void *given[] = {x, launched};
  CHECK(clEnqueueMarkerWithWaitList(queue, 1, &start, &marker));
  CHECK(clSetEventCallback(marker, CL_COMPLETE, launch_in_callback, given));
  CHECK(clSetUserEventStatus(start, CL_COMPLETE));
  CHECK(clWaitForEvents(1, &launched));
  print(x);
  clReleaseEvent(marker);
  clReleaseEvent(launched);
  clReleaseEvent(start);
  clReleaseMemObject(x);
}

/* More launches than the daemon keeps records of, each with the same finding. */
static void overrun_often(void) {
  cl_mem x = iota();
  for (int i = 0; i < 600; i++)
    CHECK(launch("shift", x, 1, NULL));
  CHECK(clFinish(queue));
  clReleaseMemObject(x);
}

static void never_started(void) {
  cl_event gate = clCreateUserEvent(context, &status);
  CHECK(launch("add", iota(), 1, &gate));
  _exit(EXIT_SUCCESS);
}

/* Launches 1 and 2 use their buffers rightly. Then come a write to a read-only buffer, and a read
 * of one that was never written. */
static void misuse(void) {
  int values[COUNT] = {0};
  cl_mem written = clCreateBuffer(context, 0, sizeof values, NULL, &status);
  cl_mem write_only = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof values, NULL, &status);
  cl_mem read_only = clCreateBuffer(context, CL_MEM_READ_ONLY, sizeof values, NULL, &status);
  cl_mem unwritten = clCreateBuffer(context, 0, sizeof values, NULL, &status);
  CHECK(clEnqueueWriteBuffer(queue, written, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  CHECK(launch("add", written, 1, NULL));
  CHECK(launch("shift", write_only, 0, NULL));
  CHECK(launch("shift", read_only, 0, NULL));
  CHECK(launch("scale", unwritten, 2, NULL));
  CHECK(clFinish(queue));
  cl_mem made[] = {written, write_only, read_only, unwritten};
  for (size_t i = 0; i < sizeof made / sizeof(cl_mem); i++)
    clReleaseMemObject(made[i]);
}

static void set_values(cl_kernel kernel) {
  struct {
    cl_char tag;
    cl_float gain;
    cl_short pair[2];
  } settings = {-3, 0.1F, {-300, 7}};
  cl_long big = -(1LL << 60) - 1;
  cl_float3 vector = {{1.5F, -0.0F, 1e-30F}};
  cl_uint either = 0x7fc01234;
  SET(kernel, 0, big);
  SET(kernel, 1, vector);
  SET(kernel, 2, settings);
  SET(kernel, 3, either);
}

static void every_argument(void) {
  cl_uchar pixels[2][4][4];
  for (size_t i = 0; i < sizeof pixels; i++)
    ((cl_uchar *)pixels)[i] = (cl_uchar)(7 * i);
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 2};
  cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                               &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, pixels, &status);
  CHECK(status);
  cl_sampler sampler =
      clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, &status);
  CHECK(status);
  cl_mem out = iota();
  cl_mem whole = iota();
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                  &(cl_buffer_region){512, 70}, &status);
  CHECK(status);

  cl_kernel kernel = kernel_named("mix_all");
  set_values(kernel);
  set_memory(kernel, 4, part);
  set_memory(kernel, 5, NULL);
  CHECK(clSetKernelArg(kernel, 6, 8 * sizeof(int), NULL));
  set_memory(kernel, 7, image);
  CHECK(clSetKernelArg(kernel, 8, sizeof(cl_sampler), &sampler));
  set_memory(kernel, 9, out);
  set_memory(kernel, 10, out);
  CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, (size_t[]){3, 1}, (size_t[]){8, 2},
                               (size_t[]){4, 2}, 0, NULL, NULL));
  print(out);
  clReleaseKernel(kernel);
  clReleaseSampler(sampler);
  cl_mem made[] = {image, out, part, whole};
  for (size_t i = 0; i < sizeof made / sizeof(cl_mem); i++)
    clReleaseMemObject(made[i]);
}

/* OpenCL has no call that ends the driver's connection, so its thread is never joined. */
const char *__tsan_default_suppressions(void) {
  return "thread:^find_devices$";
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"list", list},
                   {"steps", steps},
                   {"gated", gated},
                   {"write-then-read", write_then_read},
                   {"hasty", hasty},
                   {"forked", forked},
                   {"endless", endless},
                   {"crash", crash},
                   {"called-off", called_off},
                   {"group-size", group_size},
                   {"overrun", overrun},
                   {"overrun-and-die", overrun_and_die},
                   {"overrun-and-vanish", overrun_and_vanish},
                   {"overrun-from-callback", overrun_from_callback},
                   {"overrun-often", overrun_often},
                   {"never-started", never_started},
                   {"misuse", misuse},
                   {"every-argument", every_argument}};
  const char *kind = getenv("HEDDLE_TEST_DEVICE");
  setlocale(LC_ALL, "");
  for (size_t i = 0; argc == 3 && i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name) != 0)
      continue;
    find_device(kind && strcmp(kind, "gpu") == 0 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
    build(argv[2]);
    scenarios[i].run();
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
  }
  fputs("usage: opencl_program SCENARIO KERNELS.cl\n", stderr);
  return EXIT_FAILURE;
}
