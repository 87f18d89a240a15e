#include "native.h"

#include "fatal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16 };

void native_check(cl_int status, const char *call) {
  if (status != CL_SUCCESS)
    fatal("OpenCL error %d from %s", status, call);
}

static cl_device_id first_device(bool gpu) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count;
  CL(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
  cl_device_type type = gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
      return device;
  }
  fatal("OpenCL has no %s device", gpu ? "GPU" : "CPU");
}

char *read_source(const char *path) {
  FILE *file = fopen(path, "re");
  char *text = NULL;
  size_t capacity = 0;
  if (!file || getdelim(&text, &capacity, '\0', file) < 0)
    fatal("cannot read %s", path);
  fclose(file);
  return text;
}

struct native native_build(bool gpu, const char *source, bool linked) {
  /* Khronos's loader cuts this variable at its first colon, in place, and children inherit that. */
  const char *listed = getenv("OCL_ICD_FILENAMES");
  char *drivers = listed ? strdup(listed) : NULL;
  cl_device_id device = first_device(gpu);
  if (drivers)
    setenv("OCL_ICD_FILENAMES", drivers, 1);
  free(drivers);

  struct native native;
  cl_int status;
  native.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  native_check(status, "clCreateContext");
  native.queue = clCreateCommandQueue(native.context, device, 0, &status);
  native_check(status, "clCreateCommandQueue");
  native.program = clCreateProgramWithSource(native.context, 1, &source, NULL, &status);
  native_check(status, "clCreateProgramWithSource");
  if (!linked) {
    CL(clBuildProgram(native.program, 1, &device, "", NULL, NULL));
    return native;
  }
  cl_program part = native.program;
  CL(clCompileProgram(part, 1, &device, "", 0, NULL, NULL, NULL, NULL));
  native.program = clLinkProgram(native.context, 1, &device, "", 1, &part, NULL, NULL, &status);
  native_check(status, "clLinkProgram");
  CL(clReleaseProgram(part));
  return native;
}

struct native native_open(bool gpu, const char *path) {
  char *source = read_source(path);
  struct native native = native_build(gpu, source, false);
  free(source);
  return native;
}

void native_close(struct native *native) {
  CL(clReleaseProgram(native->program));
  CL(clReleaseCommandQueue(native->queue));
  CL(clReleaseContext(native->context));
}

cl_mem native_buffer(const struct native *native, size_t bytes) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(native->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  native_check(status, "clCreateBuffer");
  const cl_uint zero = 0;
  CL(clEnqueueFillBuffer(native->queue, buffer, &zero, sizeof zero, 0, bytes, 0, NULL, NULL));
  return buffer;
}

cl_kernel native_kernel(const struct native *native, const char *name, cl_mem first) {
  cl_int status;
  cl_kernel kernel = clCreateKernel(native->program, name, &status);
  native_check(status, "clCreateKernel");
  if (first)
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &first));
  return kernel;
}

void native_launch(const struct native *native, cl_kernel kernel, size_t items, size_t local) {
  CL(clEnqueueNDRangeKernel(native->queue, kernel, 1, NULL, &items, &local, 0, NULL, NULL));
}

void native_read(const struct native *native, cl_mem buffer, size_t bytes, void *host) {
  CL(clEnqueueReadBuffer(native->queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
}
