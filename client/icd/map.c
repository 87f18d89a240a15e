/* Mapping and unmapping. A map returns the buffer's own shared pages, or the program's memory for
 * an object that was made with CL_MEM_USE_HOST_PTR. */
#include "memory.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

struct mapping {
  void *pointer;
  heddle_access access;
  heddle_region region;
  heddle_region host_region; /* from `pointer` */
  struct mapping *next;
};

/* Several maps may give one address. */
struct mapped_address {
  void *pointer;
  struct mapping *mappings; /* latest first */
  UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* NULL without memory. */
static struct mapped_address *find_or_add(cl_mem memory, void *pointer) {
  struct mapped_address *address;
  HASH_FIND_PTR(memory->mapped, &pointer, address);
  if (address || !(address = calloc(1, sizeof *address)))
    return address;
  address->pointer = pointer;
  HASH_ADD_PTR(memory->mapped, pointer, address);
  if (address->hh.tbl)
    return address;
  free(address);
  return NULL;
}

static cl_int remember(cl_mem memory, const struct mapping *mapping) {
  struct mapping *copy = malloc(sizeof *copy);
  REQUIRE(copy, CL_OUT_OF_HOST_MEMORY);
  *copy = *mapping;
  pthread_mutex_lock(&lock);
  struct mapped_address *address = find_or_add(memory, mapping->pointer);
  if (address) {
    LL_PREPEND(address->mappings, copy);
    memory->map_count++;
  } else {
    free(copy);
  }
  pthread_mutex_unlock(&lock);
  return address ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

/* Forgets the latest map at that address. False if there is none. */
static bool take(cl_mem memory, void *pointer, struct mapping *taken) {
  struct mapped_address *address;
  pthread_mutex_lock(&lock);
  HASH_FIND_PTR(memory->mapped, &pointer, address);
  bool found = address;
  if (found) {
    *taken = *address->mappings;
    free(address->mappings);
    address->mappings = taken->next;
    memory->map_count--;
  }
  if (found && !address->mappings) {
    HASH_DEL(memory->mapped, address);
    free(address);
  }
  pthread_mutex_unlock(&lock);
  return found;
}

void mappings_free(cl_mem memory) {
  while (memory->mapped)
    take(memory, memory->mapped->pointer, &(struct mapping){0});
}

static heddle_status enqueue_map(struct command *command, cl_mem memory, const heddle_box *box,
                                 struct mapping *mapping) {
  heddle_access access = mapping->access;
  heddle_queue *queue = command->handle;
  if (!memory->host && box)
    return heddle_enqueue_image_map(queue, memory->handle, box, access, &mapping->pointer,
                                    &command->after, command->done);
  if (!memory->host)
    return heddle_enqueue_map(queue, memory->handle, mapping->region.offset, mapping->region.width,
                              access, &mapping->pointer, &command->after, command->done);
  if (access == HEDDLE_MAP_DISCARD || host_sync_applies(command->queue, memory))
    return heddle_enqueue_marker(queue, &command->after, command->done);
  return heddle_enqueue_read(queue, memory->handle, &mapping->region, mapping->pointer,
                             &mapping->host_region, &command->after, command->done);
}

/* `box` is NULL for a buffer. */
static cl_int map(cl_command_queue queue, cl_mem memory, const heddle_box *box, cl_map_flags flags,
                  struct mapping *wanted, struct ordering ordering) {
  BEGIN_COMMAND(box ? CL_COMMAND_MAP_IMAGE : CL_COMMAND_MAP_BUFFER, ordering, memory, NULL);
  REQUIRE(flags <= CL_MAP_WRITE_INVALIDATE_REGION && memory_holds(memory, &wanted->region),
          CL_INVALID_VALUE);
  TRY(memory_check_host_access(memory, flags & CL_MAP_READ, flags > CL_MAP_READ));
  wanted->access = flags == CL_MAP_WRITE_INVALIDATE_REGION ? HEDDLE_MAP_DISCARD
                   : flags == CL_MAP_READ                  ? HEDDLE_MAP_READ
                                                           : HEDDLE_MAP_WRITE;
  if (!wanted->region.width) {
    static char nowhere;
    wanted->pointer = memory->host ? wanted->pointer : &nowhere;
    TRY(command_end_empty(&command));
    return remember(memory, wanted);
  }
  TRY(command_use(&command, memory, &wanted->region,
                  wanted->access == HEDDLE_MAP_DISCARD ? USE_DISCARD : USE_MAP));
  heddle_status status = enqueue_map(&command, memory, box, wanted);
  cl_int error = command_end(&command, status, CL_INVALID_VALUE);
  if (!error)
    error = remember(memory, wanted);
  if (error && !status && !memory->host)
    heddle_unmap(command.handle, memory->handle, wanted->pointer);
  return error;
}

static void *mapped(cl_int status, const struct mapping *mapping, cl_int *error) {
  if (error)
    *error = status;
  return status ? NULL : mapping->pointer;
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t bytes, ORDERING_PARAMETERS,
                         cl_int *error) {
  if (!is_buffer(buffer))
    return mapped(CL_INVALID_MEM_OBJECT, NULL, error);
  struct mapping mapping = {.pointer = buffer->host ? buffer->host + offset : NULL,
                            .region = {offset, bytes, 1, 1, bytes, bytes},
                            .host_region.width = bytes};
  return mapped(map(queue, buffer, NULL, flags, &mapping, ORDERING(blocking)), &mapping, error);
}

void *clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t *origin, const size_t *extent, size_t *row_pitch,
                        size_t *slice_pitch, ORDERING_PARAMETERS, cl_int *error) {
  heddle_box box;
  struct mapping mapping = {0};
  cl_int status = image_box(image, origin, extent, &box, &mapping.region);
  if (status)
    return mapped(status, NULL, error);
  bool rows_are_layers = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  bool has_slices =
      image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  if (!row_pitch || (!slice_pitch && (has_slices || rows_are_layers)))
    return mapped(CL_INVALID_VALUE, NULL, error);
  mapping.host_region = mapping.region;
  mapping.host_region.offset = 0;
  if (image->host) {
    mapping.host_region.row_pitch = image->host_row_pitch;
    mapping.host_region.slice_pitch = image->host_slice_pitch;
    mapping.pointer = image->host + origin[0] * image->pixel_bytes +
                      origin[1] * image->host_row_pitch + origin[2] * image->host_slice_pitch;
  }
  *row_pitch = mapping.host_region.row_pitch;
  if (slice_pitch)
    *slice_pitch = rows_are_layers ? *row_pitch : has_slices ? mapping.host_region.slice_pitch : 0;
  return mapped(map(queue, image, &box, flags, &mapping, ORDERING(blocking)), &mapping, error);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                               ORDERING_PARAMETERS) {
  REQUIRE(is_a(memory, MEMORY), CL_INVALID_MEM_OBJECT);
  BEGIN_COMMAND(CL_COMMAND_UNMAP_MEM_OBJECT, ORDERING(false), memory, NULL);
  struct mapping mapping;
  REQUIRE(take(memory, pointer, &mapping), CL_INVALID_VALUE);
  if (!mapping.region.width)
    return command_end_idle(&command);
  if (!memory->host)
    return command_end(
        &command,
        heddle_enqueue_unmap(command.handle, memory->handle, pointer, &command.after, command.done),
        CL_INVALID_VALUE);
  /* Memory that is kept current is pushed by the next command that reads it. After a discarding map
   * it is pushed now, which repairs damaged bytes. */
  bool kept_current = host_sync_applies(queue, memory);
  if (kept_current && mapping.access == HEDDLE_MAP_DISCARD)
    TRY(command_use(&command, memory, &mapping.region, USE_REFILLED));
  if (kept_current || mapping.access == HEDDLE_MAP_READ)
    return command_end_idle(&command);
  return command_end(&command,
                     heddle_enqueue_write(command.handle, memory->handle, &mapping.region, pointer,
                                          &mapping.host_region, &command.after, command.done),
                     CL_INVALID_VALUE);
}
