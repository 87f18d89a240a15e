/* What buffers and images share.
 *
 * With CL_MEM_USE_HOST_PTR, a device that shares the host's memory keeps the program's memory
 * current: see host_sync.h. To any other device it is a copy, which a map fills and an unmap reads
 * back. */
#pragma once

#include "command.h"

#define HOST_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

/* Checks the flags, and makes an object that has no handle yet. With a `parent`, it inherits. */
cl_int memory_create(cl_context context, cl_mem_flags flags, void *host, cl_mem parent,
                     cl_mem *made);

/* The object that owns the bytes: the last of its parents. */
static inline cl_mem memory_root(cl_mem memory) {
  while (memory->parent)
    memory = memory->parent;
  return memory;
}

/* Fills in the `host_memory` of an object without a parent, given how its bytes lie there. */
void memory_lay_out_host(cl_mem memory, size_t row_bytes, size_t rows, size_t row_pitch,
                         size_t slice_pitch);

/* A region without gaps. */
#define RANGE(offset, bytes) (&(heddle_region){offset, bytes, 1, 1, bytes, bytes})

cl_int memory_check_host_access(cl_mem memory, bool reads, bool writes);

/* Between the program's memory and a checked region. */
cl_int memory_transfer(cl_command_queue queue, cl_command_type type, cl_mem memory,
                       const heddle_region *region, void *host, const heddle_region *host_region,
                       struct ordering ordering);

/* Both regions lie within their objects. */
cl_int memory_copy(cl_command_queue queue, cl_command_type type, cl_mem source,
                   const heddle_region *from, cl_mem target, const heddle_region *to,
                   struct ordering ordering);

/* The region has all its fields. */
bool memory_holds(cl_mem memory, const heddle_region *region);

cl_int image_box(cl_mem image, const size_t *origin, const size_t *extent, heddle_box *box,
                 heddle_region *region);

/* The pitches that the program gave, on the axes of a heddle_image. */
cl_int image_host_region(cl_mem image, const heddle_region *region, size_t row_pitch,
                         size_t slice_pitch, heddle_region *host_region);

void mappings_free(cl_mem memory);

/* Takes the list that the object was made with, which may be NULL. No property is known. */
cl_int memory_set_properties(cl_mem memory, const cl_mem_properties *properties);

/* A buffer over the program's memory, which earlier commands may still be writing. So nothing is
 * read from there until a command that uses it has its turn. */
cl_mem memory_create_cover(cl_context context, void *host, size_t bytes, cl_int *error);
