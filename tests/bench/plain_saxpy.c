/* What `heddle run` is timed against: a plain OpenCL program that does the same job and prints the
 * same numbers. It links nothing of Heddle's, and leaves its objects for the exit to release. */
#include "fatal.h"
#include "native.h"

#include <stdio.h>
#include <string.h>

enum { ITEMS = 256, LOCAL = 64 };

static cl_mem upload(const struct native *native, float *values) {
  cl_int status;
  cl_mem buffer = clCreateBuffer(native->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                 ITEMS * sizeof *values, values, &status);
  native_check(status, "clCreateBuffer");
  return buffer;
}

int main(int argc, char **argv) {
  if (argc != 3)
    fatal("usage: plain-saxpy cpu|gpu SAXPY.CL");
  float x[ITEMS];
  float y[ITEMS] = {0};
  for (int i = 0; i < ITEMS; i++)
    x[i] = (float)i;

  struct native native = native_open(strcmp(argv[1], "gpu") == 0, argv[2]);
  cl_kernel kernel = native_kernel(&native, "saxpy", NULL);
  cl_mem buffers[] = {upload(&native, x), upload(&native, y)};
  CL(clSetKernelArg(kernel, 0, sizeof(cl_uint), &(cl_uint){ITEMS}));
  CL(clSetKernelArg(kernel, 1, sizeof(float), &(float){2}));
  CL(clSetKernelArg(kernel, 2, sizeof(cl_mem), &buffers[0]));
  CL(clSetKernelArg(kernel, 3, sizeof(cl_mem), &buffers[1]));
  native_launch(&native, kernel, ITEMS, LOCAL);
  native_read(&native, buffers[1], sizeof y, y);
  for (int i = 0; i < ITEMS; i++)
    printf("%g\n", y[i]);
  return fflush(stdout) == 0 ? 0 : EXIT_BROKEN;
}
