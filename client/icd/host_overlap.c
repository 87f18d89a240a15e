#include "host_overlap.h"

#include "memory.h"

#include <sys/param.h>

/* A range of the program's memory. */
struct span {
  uint8_t *start;
  uint8_t *end;
};

/* The argument's buffer, if that is the program's memory on this queue. Otherwise NULL. */
static cl_mem host_buffer(cl_command_queue queue, cl_kernel kernel, uint32_t index) {
  cl_mem memory = kernel->arguments[index].memory;
  return is_buffer(memory) && host_sync_applies(queue, memory) ? memory : NULL;
}

static bool overlaps(cl_mem buffer, struct span span) {
  return buffer && buffer->host < span.end && span.start < buffer->host + buffer->bytes;
}

/* The span of the argument and of all that overlap it, directly or through others. */
static struct span group_span(cl_command_queue queue, cl_kernel kernel, cl_mem member) {
  struct span span = {member->host, member->host + member->bytes};
  for (ptrdiff_t before = 0; before != span.end - span.start;) {
    before = span.end - span.start;
    for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
      cl_mem other = host_buffer(queue, kernel, i);
      if (overlaps(other, span))
        span =
            (struct span){MIN(span.start, other->host), MAX(span.end, other->host + other->bytes)};
    }
  }
  return span;
}

/* Whether the span's arguments need one buffer, and can be sub-buffers of it. */
static bool should_join(cl_command_queue queue, cl_kernel kernel, cl_mem member, struct span span) {
  bool separate = false;
  bool written = false;
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem other = host_buffer(queue, kernel, i);
    if (!overlaps(other, span))
      continue;
    if ((size_t)(other->host - span.start) % queue->device->info.slice_alignment)
      return false;
    separate |= memory_root(other) != memory_root(member);
    written |= kernel->info->arguments[i]->may_write;
  }
  return separate && written;
}

static cl_int replace(struct replaced_arguments *replaced, uint32_t index, cl_mem whole) {
  cl_int error;
  cl_mem original = replaced->kernel->arguments[index].memory;
  const cl_buffer_region region = {(size_t)(original->host - whole->host), original->bytes};
  cl_mem part = clCreateSubBuffer(whole, original->flags & ~(cl_mem_flags)HOST_FLAGS,
                                  CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  if (!error)
    error = clSetKernelArg(replaced->kernel, index, sizeof(cl_mem), &part);
  if (error)
    object_release(part);
  else
    replaced->originals[index] = original;
  return error;
}

static cl_int join(struct replaced_arguments *replaced, struct span span) {
  cl_int error;
  cl_command_queue queue = replaced->queue;
  cl_kernel kernel = replaced->kernel;
  if (!replaced->originals)
    replaced->originals = calloc(kernel->info->argument_count, sizeof(cl_mem));
  REQUIRE(replaced->originals, CL_OUT_OF_HOST_MEMORY);
  cl_mem whole = clCreateBuffer(queue->object.context, CL_MEM_USE_HOST_PTR,
                                (size_t)(span.end - span.start), span.start, &error);
  for (uint32_t i = 0; i < kernel->info->argument_count && !error; i++)
    if (overlaps(host_buffer(queue, kernel, i), span))
      error = replace(replaced, i, whole);
  object_release(whole);
  return error;
}

cl_int host_overlap_replace(cl_command_queue queue, cl_kernel kernel,
                            struct replaced_arguments *replaced) {
  *replaced = (struct replaced_arguments){queue, kernel, NULL};
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem member = host_buffer(queue, kernel, i);
    if (!member)
      continue;
    struct span span = group_span(queue, kernel, member);
    if (should_join(queue, kernel, member, span))
      TRY(join(replaced, span));
  }
  return CL_SUCCESS;
}

/* A prefetch behind the launch uses each original, so that its destructor callbacks come no sooner.
 */
void host_overlap_restore(struct replaced_arguments *replaced) {
  cl_kernel kernel = replaced->kernel;
  for (uint32_t i = 0; replaced->originals && i < kernel->info->argument_count; i++) {
    cl_mem part = kernel->arguments[i].memory;
    if (!replaced->originals[i])
      continue;
    heddle_enqueue_prefetch(replaced->queue->handle, replaced->originals[i]->handle, NULL, NULL);
    clSetKernelArg(kernel, i, sizeof(cl_mem), &replaced->originals[i]);
    object_release(part);
  }
  free(replaced->originals);
}
