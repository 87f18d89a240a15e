/* Reading, writing, copying, filling and moving buffers. An empty region has a width of 0, and a
 * height and depth of 1. */
#include "memory.h"

bool memory_holds(cl_mem memory, const heddle_region *region) {
  unsigned __int128 end = (unsigned __int128)(region->depth - 1) * region->slice_pitch;
  if (end > memory->bytes)
    return false;
  end += (unsigned __int128)(region->height - 1) * region->row_pitch;
  return end <= memory->bytes && end + region->offset + region->width <= memory->bytes;
}

cl_int memory_transfer(cl_command_queue queue, cl_command_type type, cl_mem memory,
                       const heddle_region *region, void *host, const heddle_region *host_region,
                       struct ordering ordering) {
  bool reads = type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT ||
               type == CL_COMMAND_READ_IMAGE;
  BEGIN_COMMAND(type, ordering, memory, NULL);
  REQUIRE(host && memory_holds(memory, region), CL_INVALID_VALUE);
  TRY(memory_check_host_access(memory, reads, !reads));
  if (!region->width)
    return command_end_empty(&command);
  TRY(command_use(&command, memory, region, reads ? USE_READ : USE_OVERWRITE));
  return command_end(&command,
                     reads ? heddle_enqueue_read(command.handle, memory->handle, region, host,
                                                 host_region, &command.after, command.done)
                           : heddle_enqueue_write(command.handle, memory->handle, region, host,
                                                  host_region, &command.after, command.done),
                     CL_INVALID_VALUE);
}

cl_int memory_copy(cl_command_queue queue, cl_command_type type, cl_mem source,
                   const heddle_region *from, cl_mem target, const heddle_region *to,
                   struct ordering ordering) {
  BEGIN_COMMAND(type, ordering, source, target);
  REQUIRE(memory_holds(source, from) && memory_holds(target, to), CL_INVALID_VALUE);
  if (!from->width)
    return command_end_empty(&command);
  TRY(command_use(&command, source, from, USE_READ));
  TRY(command_use(&command, target, to, USE_OVERWRITE));
  return command_end(&command,
                     heddle_enqueue_copy(command.handle, source->handle, from, target->handle, to,
                                         &command.after, command.done),
                     memory_root(source) == memory_root(target) ? CL_MEM_COPY_OVERLAP
                                                                : CL_INVALID_VALUE);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t bytes, void *host, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  return memory_transfer(queue, CL_COMMAND_READ_BUFFER, buffer, RANGE(offset, bytes), host, NULL,
                         ORDERING(blocking));
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void *host, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  return memory_transfer(queue, CL_COMMAND_WRITE_BUFFER, buffer, RANGE(offset, bytes), (void *)host,
                         NULL, ORDERING(blocking));
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from,
                           size_t to, size_t bytes, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(source) && is_buffer(target), CL_INVALID_MEM_OBJECT);
  return memory_copy(queue, CL_COMMAND_COPY_BUFFER, source, RANGE(from, bytes), target,
                     RANGE(to, bytes), ORDERING(false));
}

static cl_int rectangle(const size_t *origin, const size_t *extent, size_t row_pitch,
                        size_t slice_pitch, heddle_region *region) {
  REQUIRE(origin && extent, CL_INVALID_VALUE);
  *region = *RANGE(0, 0);
  if (!extent[0] || !extent[1] || !extent[2])
    return CL_SUCCESS;
  size_t rows;
  size_t down;
  size_t deep;
  row_pitch = row_pitch ? row_pitch : extent[0];
  REQUIRE(row_pitch >= extent[0] && !__builtin_mul_overflow(row_pitch, extent[1], &rows),
          CL_INVALID_VALUE);
  slice_pitch = slice_pitch ? slice_pitch : rows;
  *region = (heddle_region){0, extent[0], extent[1], extent[2], row_pitch, slice_pitch};
  REQUIRE(slice_pitch >= rows && !__builtin_mul_overflow(origin[1], row_pitch, &down) &&
              !__builtin_mul_overflow(origin[2], slice_pitch, &deep) &&
              !__builtin_add_overflow(down, deep, &down) &&
              !__builtin_add_overflow(down, origin[0], &region->offset),
          CL_INVALID_VALUE);
  return CL_SUCCESS;
}

#define RECTANGLES_PARAMETERS                                                                      \
  const size_t *first_origin, const size_t *second_origin, const size_t *extent,                   \
      size_t first_row_pitch, size_t first_slice_pitch, size_t second_row_pitch,                   \
      size_t second_slice_pitch

/* Declares `first` and `second`, or returns the error. */
#define READ_RECTANGLES()                                                                          \
  heddle_region first;                                                                             \
  heddle_region second;                                                                            \
  TRY(rectangle(first_origin, extent, first_row_pitch, first_slice_pitch, &first));                \
  TRY(rectangle(second_origin, extent, second_row_pitch, second_slice_pitch, &second))

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               RECTANGLES_PARAMETERS, void *host, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  READ_RECTANGLES();
  return memory_transfer(queue, CL_COMMAND_READ_BUFFER_RECT, buffer, &first, host, &second,
                         ORDERING(blocking));
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                RECTANGLES_PARAMETERS, const void *host, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  READ_RECTANGLES();
  return memory_transfer(queue, CL_COMMAND_WRITE_BUFFER_RECT, buffer, &first, (void *)host, &second,
                         ORDERING(blocking));
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                               RECTANGLES_PARAMETERS, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(source) && is_buffer(target), CL_INVALID_MEM_OBJECT);
  READ_RECTANGLES();
  REQUIRE(source != target || first.row_pitch == second.row_pitch ||
              first.slice_pitch == second.slice_pitch,
          CL_INVALID_VALUE);
  return memory_copy(queue, CL_COMMAND_COPY_BUFFER_RECT, source, &first, target, &second,
                     ORDERING(false));
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_bytes, size_t offset, size_t bytes, ORDERING_PARAMETERS) {
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  BEGIN_COMMAND(CL_COMMAND_FILL_BUFFER, ORDERING(false), buffer, NULL);
  REQUIRE(pattern && __builtin_popcountll(pattern_bytes) == 1 &&
              pattern_bytes <= sizeof(cl_long16) && (offset | bytes) % pattern_bytes == 0 &&
              memory_holds(buffer, RANGE(offset, bytes)),
          CL_INVALID_VALUE);
  if (!bytes)
    return command_end_empty(&command);
  TRY(command_use(&command, buffer, RANGE(offset, bytes), USE_OVERWRITE));
  return command_end(&command,
                     heddle_enqueue_fill(command.handle, buffer->handle, offset, bytes, pattern,
                                         pattern_bytes, &command.after, command.done),
                     CL_INVALID_VALUE);
}

/* It is a hint, and data that is to go to the host goes when the host asks for it. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                  cl_mem_migration_flags flags, ORDERING_PARAMETERS) {
  const cl_bitfield known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  BEGIN_COMMAND(CL_COMMAND_MIGRATE_MEM_OBJECTS, ORDERING(false), NULL, NULL);
  REQUIRE(count && memories && !(flags & ~known), CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(memories[i], MEMORY), CL_INVALID_MEM_OBJECT);
    REQUIRE(memories[i]->object.context == queue->object.context, CL_INVALID_CONTEXT);
  }
  heddle_status status = HEDDLE_OK;
  for (cl_uint i = 0; i < count && !flags && !status; i++)
    status = heddle_enqueue_prefetch(command.handle, memories[i]->handle, &command.after, NULL);
  return status ? command_end(&command, status, CL_INVALID_OPERATION) : command_end_idle(&command);
}
