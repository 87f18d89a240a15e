#include "plain_job.h"

#include "fatal.h"
#include "measure.h"
#include "tests/support/places.h"

#include <stdlib.h>

static void *zeros(size_t bytes) {
  void *host = calloc(1, bytes);
  if (!host)
    fatal("out of memory");
  return host;
}

static cl_mem make_buffer(const struct native *native, const struct argument *argument) {
  void *host = zeros(argument->bytes);
  if (argument->kind == INPUT)
    workload_fill(host, argument->bytes);
  const cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
  const cl_image_format format = {CL_RGBA, CL_FLOAT};
  const cl_image_desc image = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                               .image_width = argument->image_side,
                               .image_height = argument->image_side};
  cl_int status;
  cl_mem buffer = argument->image_side
                      ? clCreateImage(native->context, flags, &format, &image, host, &status)
                      : clCreateBuffer(native->context, flags, argument->bytes, host, &status);
  native_check(status, "creating a buffer or an image");
  free(host);
  return buffer;
}

struct plain_job plain_job_open(const struct bundled *bundled, bool gpu, uint32_t size,
                                const heddle_grid *grid) {
  const struct path source = build_path(bundled->file);
  struct plain_job job = {
      .native = native_open(gpu, source.text), .workload = bundled->workload(size), .grid = *grid};
  job.kernel = native_kernel(&job.native, bundled->name, NULL);
  for (cl_uint i = 0; i < MAX_ARGUMENTS; i++) {
    const struct argument *argument = &job.workload.arguments[i];
    if (argument->kind == VALUE) {
      CL(clSetKernelArg(job.kernel, i, argument->bytes, &argument->value));
    } else if (argument->kind == LOCAL) {
      CL(clSetKernelArg(job.kernel, i, argument->bytes, NULL));
    } else if (argument->kind != NO_ARGUMENT) {
      job.buffers[i] = make_buffer(&job.native, argument);
      CL(clSetKernelArg(job.kernel, i, sizeof(cl_mem), &job.buffers[i]));
    }
  }
  return job;
}

void plain_job_close(struct plain_job *job) {
  for (size_t i = 0; i < MAX_ARGUMENTS; i++)
    if (job->buffers[i])
      CL(clReleaseMemObject(job->buffers[i]));
  CL(clReleaseKernel(job->kernel));
  native_close(&job->native);
}

double plain_job_run(void *context) {
  const struct plain_job *job = context;
  double start = now();
  CL(clEnqueueNDRangeKernel(job->native.queue, job->kernel, job->grid.dimensions, NULL,
                            job->grid.global, job->grid.local, 0, NULL, NULL));
  CL(clFinish(job->native.queue));
  return now() - start;
}

void *plain_job_output(const struct plain_job *job, size_t *bytes) {
  size_t index = 0;
  while (job->workload.arguments[index].kind != OUTPUT)
    index++;
  const struct argument *output = &job->workload.arguments[index];
  const size_t origin[3] = {0};
  const size_t extent[3] = {output->image_side, output->image_side, 1};
  void *host = zeros(output->bytes);
  if (output->image_side)
    CL(clEnqueueReadImage(job->native.queue, job->buffers[index], CL_TRUE, origin, extent, 0, 0,
                          host, 0, NULL, NULL));
  else
    native_read(&job->native, job->buffers[index], output->bytes, host);
  *bytes = output->bytes;
  return host;
}
