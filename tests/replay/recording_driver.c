/* Preloaded into a daemon's workers, this appends every text that they give the OpenCL driver, and
 * its build options, to recorded.cl in the worker's directory.
 *
 * Only the texts are wanted, so it saves the driver's time: instrumented texts are refused once
 * they are recorded, and no kernel runs but the probe that asks for the driver's macros. */
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(default)

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

/* The text that has been recorded and not yet built. Other programs are loaded from binaries. */
static enum { NO_TEXT, PLAIN_TEXT, INSTRUMENTED_TEXT } latest;

static void record(const char *before, const char *text, size_t length) {
  FILE *file = fopen("recorded.cl", "ae");
  if (!file || fprintf(file, "%s%.*s\n", before, (int)length, text) < 0 || fclose(file) != 0)
    abort();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *error) {
  static const char entry_point[] = "heddle_resume";
  latest = PLAIN_TEXT;
  for (cl_uint i = 0; i < count; i++) {
    size_t length = lengths && lengths[i] ? lengths[i] : strlen(texts[i]);
    record("", texts[i], length);
    if (memmem(texts[i], length, entry_point, strlen(entry_point)))
      latest = INSTRUMENTED_TEXT;
  }
  return REAL(clCreateProgramWithSource)(context, count, texts, lengths, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *context) {
  bool instrumented = latest == INSTRUMENTED_TEXT;
  if (latest != NO_TEXT && options)
    record("#pragma built with ", options, strlen(options));
  latest = NO_TEXT;
  return instrumented ? CL_BUILD_PROGRAM_FAILURE
                      : REAL(clBuildProgram)(program, count, devices, options, notify, context);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *size, const size_t *local,
                              cl_uint waits, const cl_event *after, cl_event *done) {
  char name[256] = "";
  REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  if (strcmp(name, "heddle_probe") != 0)
    return REAL(clEnqueueMarkerWithWaitList)(queue, waits, after, done);
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, size, local, waits, after, done);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
