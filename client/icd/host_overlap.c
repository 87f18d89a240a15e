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

static cl_int replace(cl_kernel clone, uint32_t index, cl_mem cover) {
  cl_int error;
  cl_mem original = clone->arguments[index].memory;
  const cl_buffer_region region = {(size_t)(original->host - cover->host), original->bytes};
  cl_mem part = clCreateSubBuffer(cover, original->flags & ~(cl_mem_flags)HOST_FLAGS,
                                  CL_BUFFER_CREATE_TYPE_REGION, &region, &error);
  if (!error)
    error = clSetKernelArg(clone, index, sizeof(cl_mem), &part);
  if (error)
    object_release(part);
  return error;
}

static cl_int join(struct joined_kernel *joined, struct span span) {
  cl_int error;
  if (joined->launched == joined->original) {
    cl_kernel clone = clCloneKernel(joined->original, &error);
    TRY(error);
    joined->launched = clone;
  }
  cl_mem cover = memory_create_cover(joined->queue->object.context, span.start,
                                     (size_t)(span.end - span.start), &error);
  for (uint32_t i = 0; i < joined->launched->info->argument_count && !error; i++)
    if (overlaps(host_buffer(joined->queue, joined->launched, i), span))
      error = replace(joined->launched, i, cover);
  object_release(cover);
  return error;
}

cl_int host_overlap_join(cl_command_queue queue, cl_kernel kernel, struct joined_kernel *joined) {
  *joined = (struct joined_kernel){queue, NULL, kernel, kernel};
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    cl_mem member = host_buffer(queue, joined->launched, i);
    if (!member)
      continue;
    struct span span = group_span(queue, joined->launched, member);
    if (should_join(queue, joined->launched, member, span))
      TRY(join(joined, span));
  }
  return CL_SUCCESS;
}

void host_overlap_end(struct joined_kernel *joined) {
  if (joined->launched == joined->original)
    return;
  for (uint32_t i = 0; i < joined->original->info->argument_count; i++) {
    cl_mem original = joined->original->arguments[i].memory;
    cl_mem part = joined->launched->arguments[i].memory;
    if (part == original)
      continue;
    /* This uses the original behind the launch, so its destructor callbacks come no sooner. */
    if (original && joined->launched_on)
      heddle_enqueue_prefetch(joined->launched_on, original->handle, NULL, NULL);
    object_release(part);
  }
  object_release(joined->launched);
}
