#include "build_times.h"

#include "proto/base/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PROGRAMS = 1 << 14, MAX_NAME = 1024 };

struct launched {
  struct launched *next;
  char name[MAX_NAME];
};

/* A handle may be used again, so its last entry is the one that counts. */
static struct program {
  cl_program handle;
  uint64_t build_ns;
  struct launched *kernels;
} programs[MAX_PROGRAMS];
static size_t program_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const cl_icd_dispatch *below;
static cl_icd_dispatch wrapped;
static int log_file;

typedef void CL_CALLBACK build_callback(cl_program, void *);

static struct program *find(cl_program handle) {
  for (size_t i = program_count; i--;)
    if (programs[i].handle == handle)
      return &programs[i];
  return NULL;
}

static void record(cl_program handle, uint64_t started, cl_uint count, const cl_program *parts) {
  struct program built = {handle, clock_now() - started, NULL};
  pthread_mutex_lock(&lock);
  for (cl_uint i = 0; i < count; i++) {
    const struct program *part = find(parts[i]);
    built.build_ns += part ? part->build_ns : 0;
  }
  if (program_count < MAX_PROGRAMS)
    programs[program_count++] = built;
  pthread_mutex_unlock(&lock);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, build_callback *callback, void *context) {
  uint64_t started = clock_now();
  cl_int error = below->clBuildProgram(program, count, devices, options, callback, context);
  record(program, started, 0, NULL);
  return error;
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *headers,
                      const char **names, build_callback *callback, void *context) {
  uint64_t started = clock_now();
  cl_int error = below->clCompileProgram(program, count, devices, options, header_count, headers,
                                         names, callback, context);
  record(program, started, 0, NULL);
  return error;
}

static cl_program link_parts(cl_context owner, cl_uint count, const cl_device_id *devices,
                             const char *options, cl_uint part_count, const cl_program *parts,
                             build_callback *callback, void *context, cl_int *error) {
  uint64_t started = clock_now();
  cl_program program = below->clLinkProgram(owner, count, devices, options, part_count, parts,
                                            callback, context, error);
  if (program)
    record(program, started, part_count, parts);
  return program;
}

/* Returns the kernel's program if this is its first launch, and otherwise NULL. */
static const struct program *note_launch(cl_kernel kernel, char name[MAX_NAME]) {
  cl_program handle = NULL;
  below->clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &handle, NULL);
  below->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, MAX_NAME, name, NULL);
  pthread_mutex_lock(&lock);
  struct program *program = find(handle);
  struct launched *known = program ? program->kernels : NULL;
  while (known && strcmp(known->name, name) != 0)
    known = known->next;
  struct launched *added = program && !known ? malloc(sizeof *added) : NULL;
  if (added) {
    memcpy(added->name, name, MAX_NAME);
    added->next = program->kernels;
    program->kernels = added;
  }
  pthread_mutex_unlock(&lock);
  return added ? program : NULL;
}

static bool has_started(cl_event event) {
  cl_int status = CL_COMPLETE;
  below->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return status <= CL_RUNNING;
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *wanted) {
  char name[MAX_NAME] = "";
  const struct program *program = note_launch(kernel, name);
  if (!program)
    return wrapped.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                          after, wanted);
  below->clFinish(queue);
  cl_event event;
  uint64_t started = clock_now();
  cl_int error = wrapped.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                count, after, &event);
  if (error)
    return error;
  below->clFlush(queue);
  while (!has_started(event))
    nanosleep(&(struct timespec){.tv_nsec = 2 * MILLISECOND}, NULL);
  dprintf(log_file, "%s %.3f %.3f\n", name, (double)program->build_ns / SECOND,
          (double)(clock_now() - started) / SECOND);
  if (wanted)
    *wanted = event;
  else
    below->clReleaseEvent(event);
  return CL_SUCCESS;
}

void build_times_insert(cl_icd_dispatch *layer, const cl_icd_dispatch *driver) {
  const char *path = getenv("HEDDLE_BUILD_LOG");
  log_file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
  if (log_file < 0 || below)
    return;
  below = driver;
  wrapped = *layer;
  layer->clBuildProgram = build;
  layer->clCompileProgram = compile;
  layer->clLinkProgram = link_parts;
  layer->clEnqueueNDRangeKernel = launch;
}
