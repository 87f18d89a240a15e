/* The worker's device, and all that the layers above may ask of it: buffers, transfers and
 * launches. Plain runs, the engine and the instruments go through the same calls, and no file
 * outside this folder calls OpenCL.
 *
 * The device has one in-order queue, so each command sees all that the earlier ones did. A function
 * with `enqueue` in its name returns before its command has run, and any host memory that it is
 * given must last until then. It takes the place for an event, which may be NULL; operations.h
 * reports such events to the daemon. Every other transfer waits for its own command, and so for all
 * those before it. On a GPU each wait is a round trip, which costs more than a small launch. This
 * launches a kernel and reads its result with one wait:
 *
 *   struct kernel_call call = {.kernel = kernel};
 *   CALL_ADD(&call, device_buffer, result);
 *   device_error error = call.error;
 *   if (!error)
 *     error = device_enqueue_launch(device, kernel, 1, NULL, &size, &local, NULL);
 *   if (!error)
 *     error = device_read(device, result, 0, sizeof answer, &answer);
 *   return device_succeeded(error, "run the kernel");
 *
 * These functions give the driver's error code and leave the last error alone, so any thread may
 * call them. */
#pragma once

#include "daemon/worker/device/last_error.h"

typedef cl_mem device_buffer;
typedef cl_kernel device_kernel;
typedef cl_program device_program;
typedef cl_event device_event;

/* discovery.h fills this in, and it does not change afterwards. */
struct device {
  cl_device_id id;
  cl_context context;
  /* Every command that writes goes to this one. OpenCL leaves it undefined what happens when one
   * queue changes a buffer that another is using (appendix A, "Shared OpenCL Objects"). */
  cl_command_queue queue;
  cl_command_queue rescue_queue; /* for reading buffers while a kernel holds up `queue` */

  bool is_cpu;           /* and not one that emulates a GPU */
  bool shares_memory;    /* a buffer on the host's pages needs no map or unmap to be coherent */
  bool logs_usage;       /* its compiler takes -cl-nv-verbose */
  bool has_wide_atomics; /* of 64 bits */
  bool lacks_clock;      /* so its events' times mean nothing */
  bool finishes_early;   /* see device_finish() */
  bool misplaces_pixels; /* in a copy from an image to a buffer, unless the offset is 0 */
  bool needs_flat_flow;  /* it miscompiles jumps into loops, and deeply nested conditions */
  bool limits_loops;     /* after 65,535 trips in all, each loop of a thread ends after one */
  uint32_t compute_units;
  uint64_t local_memory_bytes;
  uint64_t max_buffer_bytes;
};

/* ---- Buffers ---- */

/* Makes a buffer that lies on `pages`, or in the device's own memory if that is NULL. */
device_error device_allocate(const struct device *device, size_t bytes, void *pages,
                             device_buffer *buffer);

/* Makes a buffer that starts as a copy of `contents`. It does not wait for the queue. */
device_error device_allocate_copy(const struct device *device, size_t bytes, const void *contents,
                                  device_buffer *buffer);

/* Buffers and kernels count their references. Releasing NULL does nothing. */
device_buffer device_retain_buffer(device_buffer buffer);
void device_release_buffer(device_buffer buffer);

/* ---- Transfers ---- */

device_error device_read(const struct device *device, device_buffer buffer, size_t offset,
                         size_t bytes, void *host);
device_error device_write(const struct device *device, device_buffer buffer, size_t offset,
                          size_t bytes, const void *host);

/* Part of a buffer that is read as rows of `pitch` bytes. The host has the parts side by side. */
struct device_rectangle {
  size_t pitch;
  size_t first_byte, bytes; /* within each row */
  size_t first_row, rows;
};

device_error device_read_rectangle(const struct device *device, device_buffer buffer,
                                   struct device_rectangle rectangle, void *host);
device_error device_write_rectangle(const struct device *device, device_buffer buffer,
                                    struct device_rectangle rectangle, const void *host);

device_error device_enqueue_read(const struct device *device, device_buffer buffer, size_t offset,
                                 size_t bytes, void *host, device_event *event);
device_error device_enqueue_write(const struct device *device, device_buffer buffer, size_t offset,
                                  size_t bytes, const void *host, device_event *event);
device_error device_enqueue_copy(const struct device *device, device_buffer source,
                                 size_t source_offset, device_buffer target, size_t target_offset,
                                 size_t bytes, device_event *event);

/* The pattern is copied at once. Its size is a power of two that divides `offset` and `bytes`. */
device_error device_enqueue_fill(const struct device *device, device_buffer buffer, size_t offset,
                                 size_t bytes, const void *pattern, size_t pattern_bytes,
                                 device_event *event);

/* ---- Kernels ---- */

/* Makes one of a program's kernels, which takes over the caller's reference to the program. */
device_error device_take_kernel(device_program program, const char *name, device_kernel *kernel);

device_kernel device_retain_kernel(device_kernel kernel);
void device_release_kernel(device_kernel kernel);

/* Sets a kernel's arguments, from the first on. */
struct kernel_call {
  device_kernel kernel;
  uint32_t count;
  device_error error; /* the first that an argument has met */
};

/* With a `value` of NULL, the argument is that many bytes of local memory. */
void kernel_call_add(struct kernel_call *call, const void *value, size_t bytes);
#define CALL_ADD(call, type, value) kernel_call_add(call, &(type){value}, sizeof(type))

/* `offset` may be NULL. */
device_error device_enqueue_launch(const struct device *device, device_kernel kernel,
                                   uint32_t dimensions, const size_t *offset, const size_t *size,
                                   const size_t *local, device_event *event);

/* Waits for all commands. */
device_error device_finish(const struct device *device);
