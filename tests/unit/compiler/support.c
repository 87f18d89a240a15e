#include "tests/unit/compiler/support.h"

#include "daemon/common/uplink.h"
#include "proto/base/alloc.h"

#include <CL/cl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { OUTPUT_BYTES = 64 * 1024, MAX_PLATFORMS = 16 };

static struct arena arena;
static char *directory;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

/* PoCL leaks, in this process. The compiler's process keeps its own leak check. */
const char *__asan_default_options(void);
const char *__asan_default_options(void) {
  return "detect_leaks=0";
}

int support_setup(void **state) {
  (void)state;
  const char *parent = getenv("TMPDIR");
  directory = must(arena_format(&arena, "%s/heddle-compiler-XXXXXX", parent ? parent : "/tmp"));
  return mkdtemp(directory) ? setenv("POCL_CACHE_DIR", directory, true) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

int support_teardown(void **state) {
  (void)state;
  if (context) {
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }
  int status = nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  arena_free(&arena);
  return status;
}

const char *test_directory(void) {
  return directory;
}

static void open_pocl(void) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  assert_int_equal(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), CL_SUCCESS);
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++) {
    char name[256] = "";
    clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (equal(name, "Portable Computing Language"))
      clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
  }
  assert_non_null(device);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  assert_non_null(queue);
}

void *run_on_pocl(const char *source, const char *kernel_name) {
  if (!context)
    open_pocl();
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  void *output = NULL;
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS) {
    output = must(arena_alloc(&arena, OUTPUT_BYTES));
    cl_kernel kernel = clCreateKernel(program, kernel_name, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, OUTPUT_BYTES, output, NULL);
    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), CL_SUCCESS);
    assert_int_equal(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_SUCCESS);
    assert_int_equal(
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, OUTPUT_BYTES, output, 0, NULL, NULL),
        CL_SUCCESS);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
  }
  clReleaseProgram(program);
  return output;
}

static pid_t start_compiler(struct uplink *link) {
  char *scratch = must(arena_format(&arena, "%s/scratch-XXXXXX", directory));
  assert_non_null(mkdtemp(scratch));
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], UPLINK_DESCRIPTOR);
  char *command[] = {must(getenv("HEDDLE_COMPILER")), scratch, NULL};
  pid_t child;
  assert_int_equal(posix_spawn(&child, command[0], &actions, NULL, command, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  *link = (struct uplink){.socket = ends[0]};
  return child;
}

static void send_request(struct uplink *link, const struct program *program) {
  Hd__File files[MAX_TEST_FILES];
  Hd__File *file_list[MAX_TEST_FILES];
  Hd__Source source = HD__SOURCE__INIT;
  source.files = file_list;
  source.options = (char **)program->options;
  for (size_t i = 0; i < MAX_TEST_FILES && program->files[i].path; i++) {
    const struct test_file *file = &program->files[i];
    hd__file__init(&files[i]);
    files[i].path = (char *)file->path;
    files[i].text.data = (uint8_t *)file->text;
    files[i].text.len = file->size ? file->size : strlen(file->text);
    file_list[source.n_files++] = &files[i];
  }
  while (source.n_options < MAX_TEST_OPTIONS && program->options[source.n_options])
    source.n_options++;

  Hd__CompileRequest request = HD__COMPILE_REQUEST__INIT;
  request.source = &source;
  request.address_bits = program->address_bits ? program->address_bits : 64;
  if (program->resumable_kernel)
    request.resumable_kernel = (char *)program->resumable_kernel;
  request.checks = program->checks;
  request.extensions = "cl_khr_fp64  cl_khr_global_int32_base_atomics cl_khr_int64_base_atomics "
                       "cl_khr_3d_image_writes cl_vendor_unheard_of ";
  if (program->extensions)
    request.extensions = (char *)program->extensions;
  assert_true(uplink_send(link, &request.base));
}

static void answer_probe(struct uplink *link, const struct program *program, const char *probe) {
  Hd__ProbeAnswer answer = HD__PROBE_ANSWER__INIT;
  answer.ok = !program->probe_fails;
  if (answer.ok) {
    const char *output =
        program->probe_output ? program->probe_output : run_on_pocl(probe, "heddle_probe");
    assert_non_null(output);
    answer.output = (ProtobufCBinaryData){.len = strlen(output), .data = (uint8_t *)output};
  }
  assert_true(uplink_send(link, &answer.base));
}

static const Hd__FromCompiler *receive(struct uplink *link) {
  const ProtobufCMessage *message = uplink_receive(link, &hd__from_compiler__descriptor);
  assert_non_null(message);
  return must(arena_clone(&arena, message));
}

struct outcome run_compiler(const struct program *program) {
  struct uplink link;
  pid_t child = start_compiler(&link);
  send_request(&link, program);
  struct outcome outcome = {0};
  const Hd__FromCompiler *message = receive(&link);
  if (message->body_case == HD__FROM_COMPILER__BODY_PROBE) {
    outcome.probe = message->probe;
    answer_probe(&link, program, outcome.probe);
    message = receive(&link);
  }
  if (message->body_case == HD__FROM_COMPILER__BODY_FLATTENED)
    message = receive(&link);
  assert_int_equal(message->body_case, HD__FROM_COMPILER__BODY_RESULT);
  outcome.result = message->result;
  uplink_close(&link);

  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  const char *log = outcome.result->log;
  if (strstr(log, "/scratch-") || strstr(log, "<cwd>"))
    fail_msg("the log shows a path that is not the user's:\n%s", log);
  return outcome;
}

const Hd__Reflection *reflection_of(struct outcome outcome) {
  if (!outcome.result->reflection)
    fail_msg("no reflection:\n%s", outcome.result->log);
  return must(outcome.result->reflection);
}

const Hd__Reflection *reflect_text(const char *text) {
  return reflection_of(run_compiler(&(struct program){.files = {{"k.cl", text, 0}}}));
}

const Hd__Kernel *kernel_named(const Hd__Reflection *reflection, const char *name) {
  const Hd__Kernel *found = NULL;
  for (size_t i = 0; i < reflection->n_kernels; i++)
    if (equal(reflection->kernels[i]->name, name))
      found = reflection->kernels[i];
  if (!found)
    fail_msg("no kernel named %s", name);
  return must((void *)found);
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part))
    fail_msg("expected\n%s\nin\n%s", part, text);
}
