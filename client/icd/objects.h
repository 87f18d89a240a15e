/* The objects of Heddle's OpenCL driver, and what all its entry points share.
 *
 * The driver is a library that the OpenCL loader opens inside an unmodified program. It turns each
 * OpenCL call into calls of libheddle, so every object here is a thin, reference-counted wrapper:
 * a cl_mem holds a heddle_buffer, a cl_command_queue a heddle_queue, and so on. For example,
 * clEnqueueNDRangeKernel() in launch.c checks what OpenCL has error codes for, and then calls
 * heddle_launch() between command_begin() and command_end().
 *
 * The entry points have OpenCL's own names, so that its header checks their types. They are hidden,
 * and programs reach them through the table in dispatch.c. A process has one connection to the
 * daemon, which discovery.c makes. */
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include "callbacks.h"
#include "host_memory.h"
#include "proto/base/array.h"

#include <CL/cl_icd.h>
#include <heddle.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Returns from the calling function unless the expression gives CL_SUCCESS. */
#define TRY(expression)                                                                            \
  do {                                                                                             \
    cl_int tried = (expression);                                                                   \
    if (tried != CL_SUCCESS)                                                                       \
      return tried;                                                                                \
  } while (0)

#define REQUIRE(condition, error) TRY((condition) ? CL_SUCCESS : (error))

enum kind {
  PLATFORM = 0x48656400,
  DEVICE,
  CONTEXT,
  QUEUE,
  MEMORY,
  SAMPLER,
  PROGRAM,
  KERNEL,
  EVENT
};

struct object {
  const cl_icd_dispatch *dispatch; /* the loader looks here */
  enum kind kind;
  atomic_uint references;
  cl_context context; /* retained; NULL in a context, a device and a platform */
  void (*destroy)(void *object);
  void (*retire)(void *object); /* if set, the last release calls this in place of object_end() */
  struct destructor *_Atomic destructors;
  bool leaves_tombstone;
  struct object *next_tombstone;
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): OpenCL's header names them
/* See platform.h. */
struct _cl_platform_id {
  struct object object;
  bool is_real; /* otherwise it is the one named Heddle */
  uint32_t id;  /* libheddle's, of a real one */
  cl_device_id *devices;
  cl_uint device_count;
};

struct _cl_device_id {
  struct object object;
  cl_platform_id platform;
  heddle_device_info info; /* for the device that stands for all: the tightest limits */
  heddle_devices selection;
  cl_device_id members; /* an array: the real devices that it stands for, or just itself */
  size_t member_count;
};

typedef void CL_CALLBACK error_callback(const char *, const void *, size_t, void *);

struct _cl_context {
  struct object object;
  cl_device_id *devices;
  cl_uint device_count;
  cl_context_properties *properties;
  size_t property_bytes;
  error_callback *on_error;
  void *error_context;
  atomic_bool has_failed_user_event;
};

struct _cl_mem {
  struct object object;
  heddle_buffer *handle;
  cl_mem_object_type type;
  cl_mem_flags flags;
  bool has_properties; /* it was made with a list of them, which can only be empty */
  size_t bytes;
  cl_mem parent;                  /* retained */
  size_t offset;                  /* within it */
  uint8_t *host;                  /* with CL_MEM_USE_HOST_PTR */
  struct host_memory host_memory; /* likewise, in an object without a parent */
  struct mapped_address *mapped;  /* a hash table */
  cl_uint map_count;
  struct argument *arguments;  /* the kernel arguments that are set to it */
  struct callback destruction; /* ends it, once it is released and its commands have run */

  /* Of an image. */
  cl_image_format format;
  size_t extent[3]; /* as in a heddle_image */
  size_t pixel_bytes;
  size_t host_row_pitch; /* a 1D array's layers count as rows */
  size_t host_slice_pitch;
};

struct _cl_sampler {
  struct object object;
  heddle_sampler value;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
  cl_sampler_properties properties[7]; /* as given: up to three pairs, and a zero */
  size_t property_bytes;
};
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

extern const cl_icd_dispatch dispatch_table;

/* NULL until a device has been found. */
extern heddle_connection *connection;

/* The device's answer to a query for an integer, a flag or a bit field; 0 if there is none. */
uint64_t device_number(cl_device_id device, cl_device_info name);

/* Whether the device offers an extension, or a feature of OpenCL C. */
bool device_has(cl_device_id device, const char *name);

static inline bool is_a(const void *object, enum kind kind) {
  return object && ((const struct object *)object)->kind == kind;
}

static inline bool is_buffer(cl_mem memory) {
  return is_a(memory, MEMORY) && memory->type == CL_MEM_OBJECT_BUFFER;
}

static inline bool is_image(cl_mem memory) {
  return is_a(memory, MEMORY) && memory->type != CL_MEM_OBJECT_BUFFER;
}

bool context_has(cl_context context, cl_device_id device);

/* Zeroed, with one reference; NULL without memory. `destroy` takes a half-built one. */
void *object_create(size_t size, enum kind kind, cl_context context, void (*destroy)(void *));
void *object_retain(void *object);

/* Takes NULL. */
void object_release(void *object);

/* Keeps the object's few bytes allocated after it is destroyed, so that further calls with it fail
 * instead of crashing. */
void object_leave_tombstone(void *object);

/* Calls the destructor callbacks of an object that has no references, and frees it. */
void object_end(void *object);

/* Called with the object as it goes, latest first. */
typedef void CL_CALLBACK destructor_callback(void *object, void *context);
cl_int object_on_destroy(void *object, destructor_callback *callback, void *context);

/* The end of a clCreate call: `*made`, or NULL if there was an error. Releases a half-built one. */
void *object_result(cl_int error, void *made, cl_int *reported);

/* OpenCL's error for a status, which is `invalid` for a wrong argument. The context, which may be
 * NULL, is told the reason. */
cl_int translate(cl_context context, heddle_status status, cl_int invalid);

/* Tells the context's error callback of something that no error code can say, or else stderr. */
void context_warn(cl_context context, const char *message);

/* Notes that the user has been told why commands are skipped, so translate() stays silent on that.
 */
void skips_are_explained(void);

/* The last three parameters of a clGet*Info call. */
struct answer {
  size_t room;
  void *value;
  size_t *size;
};

cl_int give(struct answer answer, const void *value, size_t bytes);
cl_int give_text(struct answer answer, const char *text);
#define GIVE(type, value) give(answer, &(type){value}, sizeof(type))
