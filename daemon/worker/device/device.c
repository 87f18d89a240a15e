#include "daemon/worker/device/device.h"

device_error device_allocate(const struct device *device, size_t bytes, void *pages,
                             device_buffer *buffer) {
  cl_int error;
  *buffer = clCreateBuffer(device->context, pages ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, bytes,
                           pages, &error);
  return error;
}

device_error device_allocate_copy(const struct device *device, size_t bytes, const void *contents,
                                  device_buffer *buffer) {
  cl_int error;
  *buffer = clCreateBuffer(device->context, CL_MEM_COPY_HOST_PTR, bytes, (void *)contents, &error);
  return error;
}

device_buffer device_retain_buffer(device_buffer buffer) {
  clRetainMemObject(buffer);
  return buffer;
}

void device_release_buffer(device_buffer buffer) {
  if (buffer)
    clReleaseMemObject(buffer);
}

device_error device_read(const struct device *device, device_buffer buffer, size_t offset,
                         size_t bytes, void *host) {
  return clEnqueueReadBuffer(device->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL);
}

device_error device_write(const struct device *device, device_buffer buffer, size_t offset,
                          size_t bytes, const void *host) {
  return clEnqueueWriteBuffer(device->queue, buffer, CL_TRUE, offset, bytes, host, 0, NULL, NULL);
}

static const size_t host_origin[3];

device_error device_read_rectangle(const struct device *device, device_buffer buffer,
                                   struct device_rectangle rectangle, void *host) {
  const size_t origin[3] = {rectangle.first_byte, rectangle.first_row, 0};
  const size_t region[3] = {rectangle.bytes, rectangle.rows, 1};
  return clEnqueueReadBufferRect(device->queue, buffer, CL_TRUE, origin, host_origin, region,
                                 rectangle.pitch, 0, 0, 0, host, 0, NULL, NULL);
}

device_error device_write_rectangle(const struct device *device, device_buffer buffer,
                                    struct device_rectangle rectangle, const void *host) {
  const size_t origin[3] = {rectangle.first_byte, rectangle.first_row, 0};
  const size_t region[3] = {rectangle.bytes, rectangle.rows, 1};
  return clEnqueueWriteBufferRect(device->queue, buffer, CL_TRUE, origin, host_origin, region,
                                  rectangle.pitch, 0, 0, 0, host, 0, NULL, NULL);
}

device_error device_enqueue_read(const struct device *device, device_buffer buffer, size_t offset,
                                 size_t bytes, void *host, device_event *event) {
  return clEnqueueReadBuffer(device->queue, buffer, CL_FALSE, offset, bytes, host, 0, NULL, event);
}

device_error device_enqueue_write(const struct device *device, device_buffer buffer, size_t offset,
                                  size_t bytes, const void *host, device_event *event) {
  return clEnqueueWriteBuffer(device->queue, buffer, CL_FALSE, offset, bytes, host, 0, NULL, event);
}

device_error device_enqueue_copy(const struct device *device, device_buffer source,
                                 size_t source_offset, device_buffer target, size_t target_offset,
                                 size_t bytes, device_event *event) {
  return clEnqueueCopyBuffer(device->queue, source, target, source_offset, target_offset, bytes, 0,
                             NULL, event);
}

device_error device_enqueue_fill(const struct device *device, device_buffer buffer, size_t offset,
                                 size_t bytes, const void *pattern, size_t pattern_bytes,
                                 device_event *event) {
  return clEnqueueFillBuffer(device->queue, buffer, pattern, pattern_bytes, offset, bytes, 0, NULL,
                             event);
}

device_error device_take_kernel(device_program program, const char *name, device_kernel *kernel) {
  cl_int error;
  *kernel = clCreateKernel(program, name, &error);
  clReleaseProgram(program);
  return error;
}

device_kernel device_retain_kernel(device_kernel kernel) {
  clRetainKernel(kernel);
  return kernel;
}

void device_release_kernel(device_kernel kernel) {
  if (kernel)
    clReleaseKernel(kernel);
}

void kernel_call_add(struct kernel_call *call, const void *value, size_t bytes) {
  cl_int error = clSetKernelArg(call->kernel, call->count++, bytes, value);
  call->error = call->error ? call->error : error;
}

device_error device_enqueue_launch(const struct device *device, device_kernel kernel,
                                   uint32_t dimensions, const size_t *offset, const size_t *size,
                                   const size_t *local, device_event *event) {
  return clEnqueueNDRangeKernel(device->queue, kernel, dimensions, offset, size, local, 0, NULL,
                                event);
}

/* Some drivers wait only for the last command that has not been flushed, and may call the others
 * complete a moment later. They have done so by the time that they start on the next flush. */
device_error device_finish(const struct device *device) {
  if (device->finishes_early) {
    clFlush(device->queue);
    clEnqueueMarkerWithWaitList(device->queue, 0, NULL, NULL);
  }
  return clFinish(device->queue);
}
