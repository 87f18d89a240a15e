/* Preloaded into a daemon's workers, this makes the real OpenCL driver misbehave as told.
 *
 *   FAULTY_GPU=1              the device says that it is a GPU, with memory of its own
 *   FAULTY_NON_UNIFORM=1      it claims non-uniform groups, and runs a partial group as a whole one
 *   FAULTY_CALL="ACTION NAME N"  the Nth call of NAME in each process fails. ACTION is `refuse`,
 *                             `hang` or `crash`. With N of 0, every call fails.
 *   FAULTY_TEXT=WORD          of clBuildProgram, only the calls whose source has the word count
 *
 * It also aborts if one queue gets a command that writes while another queue's is unfinished, which
 * OpenCL leaves undefined for the same buffer. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#pragma GCC visibility push(default)

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

/* Whether this call is to be refused. Does not return if it is to hang or crash. */
static bool strikes(const char *name) {
  static atomic_long calls;
  const char *plan = getenv("FAULTY_CALL");
  const char *named = plan ? strstr(plan, name) : NULL;
  long chosen = named ? strtol(named + strlen(name), NULL, 10) : 0;
  if (!named || (++calls != chosen && chosen))
    return false;
  if (strstr(plan, "crash") == plan)
    raise(SIGSEGV);
  while (strstr(plan, "hang") == plan)
    pause();
  return true;
}

/* Takes the result of enqueueing a command that writes, and passes its event on if it is wanted. */
static cl_int note_write(cl_int error, cl_command_queue queue, const cl_event *event,
                         cl_event *wanted) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static cl_command_queue last_queue;
  static cl_event last_event;
  if (error)
    return error;
  pthread_mutex_lock(&lock);
  cl_int status = CL_COMPLETE;
  if (last_event && queue != last_queue)
    clGetEventInfo(last_event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  if (status != CL_COMPLETE) {
    (void)fputs("two queues write at once\n", stderr);
    abort();
  }
  if (last_event)
    clReleaseEvent(last_event);
  last_queue = queue;
  last_event = *event;
  if (wanted)
    clRetainEvent(*wanted = *event);
  pthread_mutex_unlock(&lock);
  return CL_SUCCESS;
}

static bool counts(cl_program program) {
  const char *word = getenv("FAULTY_TEXT");
  size_t size = 0;
  if (!word || clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size))
    return !word;
  char *source = calloc(size + 1, 1);
  bool found = source && !clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) &&
               strstr(source, word);
  free(source);
  return found;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *given) {
  cl_int error = REAL(clGetDeviceInfo)(device, what, size, value, given);
  if (!error && value && what == CL_DEVICE_TYPE && getenv("FAULTY_GPU"))
    *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  if (!error && value && what == CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT &&
      getenv("FAULTY_NON_UNIFORM"))
    *(cl_bool *)value = CL_TRUE;
  return error;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *context) {
  return counts(program) && strikes(__func__)
             ? CL_OUT_OF_HOST_MEMORY
             : REAL(clBuildProgram)(program, count, devices, options, notify, context);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *size, const size_t *local,
                              cl_uint waits, const cl_event *after, cl_event *wanted) {
  size_t whole[3];
  if (local && getenv("FAULTY_NON_UNIFORM")) {
    for (cl_uint axis = 0; axis < axes; axis++)
      whole[axis] = roundup(size[axis], local[axis]);
    size = whole;
  }
  cl_event event;
  cl_int error = strikes(__func__) ? CL_OUT_OF_HOST_MEMORY
                                   : REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, size,
                                                                  local, waits, after, &event);
  return note_write(error, queue, &event, wanted);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void *host, cl_uint waits, const cl_event *after,
                            cl_event *wanted) {
  cl_event event;
  cl_int error = strikes(__func__) ? CL_OUT_OF_HOST_MEMORY
                                   : REAL(clEnqueueWriteBuffer)(queue, buffer, blocking, offset,
                                                                bytes, host, waits, after, &event);
  return note_write(error, queue, &event, wanted);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void *host, cl_uint waits, const cl_event *after,
                           cl_event *wanted) {
  return strikes(__func__) ? CL_OUT_OF_HOST_MEMORY
                           : REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, bytes, host,
                                                       waits, after, wanted);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
