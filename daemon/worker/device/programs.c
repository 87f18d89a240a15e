#include "daemon/worker/device/programs.h"

#include "daemon/worker/device/driver_build.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/signatures.h"
#include "daemon/worker/device/usage_log.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"
#include "proto/base/clock.h"
#include "proto/messages/rules.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <unistd.h>
#include <uthash.h>

#define VERBOSE_OPTION "-cl-nv-verbose"

enum { MAX_LOG_BYTES = 1 << 20 };

struct kernel {
  char *name;
  cl_kernel handle;
  UT_hash_handle hh;
};

struct program {
  uint64_t id;
  cl_program handle;
  struct kernel *kernels; /* those used so far */
  UT_hash_handle hh;
};

static struct program *programs;

/* PoCL adds all of LLVM's remarks since the process began, on whatever programs, to a link
 * error. */
static void drop_remarks(char *log) {
  static const char *const openings[] = {"ignoring debug info with", "<unknown>:0:0: "};
  for (size_t i = 0; i < COUNT(openings); i++) {
    for (char *at = log; (at = strstr(at, openings[i]));) {
      const char *rest = strchrnul(at, '\n');
      memmove(at, rest, strlen(rest) + 1);
    }
  }
}

static char *log_for_users(const struct device *device, cl_program program, bool verbose,
                           struct arena *arena) {
  char *log = driver_log(device, program, arena);
  if (!verbose)
    usage_log_strip(log);
  log[strnlen(log, MAX_LOG_BYTES)] = '\0';
  drop_remarks(log);
  return log;
}

/* NULL if the driver rejects it. */
static cl_program from_binary(const struct device *device, const Hd__Load *load) {
  const unsigned char *binary = load->binary.data;
  cl_program program = clCreateProgramWithBinary(device->context, 1, &device->id, &load->binary.len,
                                                 &binary, NULL, NULL);
  if (!program || clBuildProgram(program, 1, &device->id, load->options, NULL, NULL) == CL_SUCCESS)
    return program;
  clReleaseProgram(program);
  return NULL;
}

static bool build_source(const struct device *device, const Hd__Load *load, struct arena *arena,
                         Hd__Loaded *loaded, cl_program *built) {
  /* A line break keeps an empty source from being an error. */
  cl_program program;
  cl_int error = driver_build(device, load, "\n", &program);
  loaded->log = program ? log_for_users(device, program, loaded->verbose, arena) : "";
  if (!error) {
    *built = program;
    return true;
  }
  if (program)
    clReleaseProgram(program);
  if (error == CL_INVALID_BUILD_OPTIONS || error == CL_INVALID_COMPILER_OPTIONS ||
      error == CL_INVALID_LINKER_OPTIONS)
    return fail_with(HD__STATUS__INVALID, "the driver refuses the build's options\n%s",
                     loaded->log);
  if (error == CL_BUILD_PROGRAM_FAILURE || error == CL_COMPILE_PROGRAM_FAILURE ||
      error == CL_LINK_PROGRAM_FAILURE || error == CL_INVALID_BINARY)
    return fail_with(HD__STATUS__BUILD_FAILED, "%s", loaded->log);
  return device_succeeded(error, "build the program");
}

static bool has_kernels(cl_program program) {
  size_t count = 0;
  clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, sizeof count, &count, NULL);
  return count;
}

/* Whether the driver has blamed the options, or a line and column of the source. */
static bool failure_is_explained(const char *log) {
  AUTO_FREE char *lines = xstrdup(log);
  bool explained = last_error_get().status == HD__STATUS__INVALID;
  for (char *rest = lines, *line; !explained && (line = strsep(&rest, "\n"));)
    explained = strstr(line, "error: ") && !fnmatch("*[0-9]:[0-9]*: *", line, 0);
  return explained;
}

/* A damaged file in a driver's cache looks like a failure with no clear cause, or, if PoCL finds it
 * empty, like a source without kernels. Options are part of that cache's key, so a second build
 * with a macro never used before tells these apart. */
static bool from_source(const struct device *device, const Hd__Load *load, struct arena *arena,
                        Hd__Loaded *loaded, cl_program *built) {
  bool failed = !build_source(device, load, arena, loaded, built);
  if (!failed && ((load->linking && load->linking->compile_only) || has_kernels(*built)))
    return true;
  if (failed && failure_is_explained(loaded->log))
    return false;
  if (!failed)
    clReleaseProgram(*built);
  Hd__Load uncached = *load;
  uncached.options = must(
      arena_format(arena, "%s -DHEDDLE_FRESH_%d_%" PRIu64, load->options, getpid(), clock_now()));
  if (!build_source(device, &uncached, arena, loaded, built))
    return false;
  if (failed || has_kernels(*built))
    operations_note_damaged_cache();
  return true;
}

bool programs_build(const struct device *device, const char *source, const char *options,
                    device_program *built) {
  struct arena arena = {0};
  Hd__Load load = {.source = (char *)source, .options = (char *)options};
  bool done = from_source(device, &load, &arena, &(Hd__Loaded)HD__LOADED__INIT, built);
  arena_free(&arena);
  operations_watch_for_faults();
  return done;
}

static ProtobufCBinaryData binary_of(cl_program program, struct arena *arena) {
  ProtobufCBinaryData binary = {0};
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binary.len, &binary.len, NULL);
  binary.data = must(arena_alloc(arena, binary.len));
  if (!binary.len || binary.len > FRAME_MAX_BYTES / 2 ||
      clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.data, &binary.data, NULL))
    binary.len = 0;
  return binary;
}

/* NVIDIA's driver logs nothing when its own cache serves a build. A kernel with a name never used
 * before makes it compile the others again, in a program that is then thrown away. */
static bool measure(const struct device *device, const Hd__Load *load, struct arena *arena,
                    Hd__Loaded *loaded) {
  AUTO_FREE char *novelty = xformat("\n\n__kernel void heddle_fresh_%d_%" PRIu64
                                    "(__global int *heddle_out) { *heddle_out = 0; }\n",
                                    getpid(), clock_now());
  cl_program program;
  cl_int error = driver_build(device, load, novelty, &program);
  if (!error) {
    loaded->reflection = signatures_read(device, program, arena);
    usage_log_read(driver_log(device, program, arena), loaded->reflection, arena);
  }
  if (program)
    clReleaseProgram(program);
  return device_succeeded(error, "build the program");
}

static void keep(uint64_t id, cl_program handle) {
  struct program *program;
  HASH_FIND(hh, programs, &id, sizeof id, program);
  if (program) {
    clReleaseProgram(handle);
    return;
  }
  program = xalloc(1, sizeof *program);
  program->id = id;
  program->handle = handle;
  HASH_ADD(hh, programs, id, sizeof id, program);
}

static bool load_into(const struct device *device, const Hd__Load *load, struct arena *arena,
                      Hd__Loaded *loaded) {
  cl_program program = load->binary.len ? from_binary(device, load) : NULL;
  if (program) {
    keep(load->program, program);
    return true;
  }
  if (!from_source(device, load, arena, loaded, &program))
    return false;
  if (load->linking && load->linking->compile_only) {
    static Hd__Reflection no_kernels = HD__REFLECTION__INIT;
    loaded->reflection = &no_kernels;
    clReleaseProgram(program);
    return true;
  }
  loaded->reflection = signatures_read(device, program, arena);
  if (load->wants_binary)
    loaded->binary = binary_of(program, arena);
  if (device->logs_usage)
    usage_log_read(driver_log(device, program, arena), loaded->reflection, arena);
  keep(load->program, program);
  return true;
}

static bool asks_for_verbose_log(const Hd__Load *load) {
  bool asks = strstr(load->options, VERBOSE_OPTION);
  for (size_t i = 0; load->linking && i < load->linking->n_options; i++)
    asks |= strstr(load->linking->options[i], VERBOSE_OPTION) != NULL;
  return asks;
}

bool programs_load(const struct device *device, const Hd__Load *load) {
  operations_finish();
  uint64_t started = clock_now();
  struct arena arena = {0};
  Hd__Loaded loaded = HD__LOADED__INIT;
  loaded.verbose = asks_for_verbose_log(load);
  /* Every load has the same options, so that the driver's cache serves the later ones. */
  Hd__Load verbose = *load;
  if (device->logs_usage && !loaded.verbose)
    verbose.options = must(arena_format(&arena, "%s " VERBOSE_OPTION, load->options));
  bool done = load->measure ? measure(device, &verbose, &arena, &loaded)
                            : load_into(device, &verbose, &arena, &loaded);
  if (done && !operations_report_done(started, &loaded))
    done = fail_with(HD__STATUS__LIMIT, "the built program is too large");
  arena_free(&arena);
  operations_watch_for_faults();
  return done;
}

bool programs_unload(uint64_t id) {
  operations_finish();
  struct program *program;
  HASH_FIND(hh, programs, &id, sizeof id, program);
  if (!program)
    return fail_with(HD__STATUS__INVALID, "the worker has not loaded the program");
  struct kernel *kernel = program->kernels;
  HASH_CLEAR(hh, program->kernels);
  while (kernel) {
    struct kernel *next = kernel->hh.next;
    device_release_kernel(kernel->handle);
    free(kernel->name);
    free(kernel);
    kernel = next;
  }
  HASH_DEL(programs, program);
  clReleaseProgram(program->handle);
  free(program);
  operations_report_done(clock_now(), NULL);
  return true;
}

bool programs_find_kernel(uint64_t id, const char *name, device_kernel *found) {
  struct program *program;
  struct kernel *kernel;
  HASH_FIND(hh, programs, &id, sizeof id, program);
  if (!program)
    return fail_with(HD__STATUS__INVALID, "the worker has not loaded the program");
  HASH_FIND_STR(program->kernels, name, kernel);
  if (!kernel) {
    cl_int error;
    cl_kernel handle = clCreateKernel(program->handle, name, &error);
    if (!device_succeeded(error, "find the kernel"))
      return false;
    kernel = xalloc(1, sizeof *kernel);
    kernel->name = xstrdup(name);
    kernel->handle = handle;
    HASH_ADD_STR(program->kernels, name, kernel);
  }
  *found = kernel->handle;
  return true;
}
