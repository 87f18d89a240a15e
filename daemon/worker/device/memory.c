#include "daemon/worker/device/memory.h"

#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utlist.h>

/* The guard on each side of a memory. It costs only address space. */
#define GUARD_BYTES ((size_t)64 << 20)

/* More than any kernel has arguments, so that a launch never loses a slice that it is using. */
enum { MAX_SLICES = 1024 };

struct slice {
  uint64_t offset;
  uint64_t bytes;
  cl_mem buffer;
  struct slice *prev, *next; /* most recently used first */
};

static struct memory *memories;

/* Maps a memfd, or fresh pages if it is -1. */
static uint8_t *map_guarded(int memfd, size_t bytes) {
  uint8_t *area = mmap(NULL, bytes + 2 * GUARD_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (area == MAP_FAILED)
    return NULL;
  int kind = memfd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  uint8_t *pages =
      mmap(area + GUARD_BYTES, bytes, PROT_READ | PROT_WRITE, kind | MAP_FIXED, memfd, 0);
  if (pages == MAP_FAILED) {
    munmap(area, bytes + 2 * GUARD_BYTES);
    return NULL;
  }
  if (memfd < 0)
    madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

static void unmap_guarded(uint8_t *pages, size_t bytes) {
  if (pages)
    munmap(pages - GUARD_BYTES, bytes + 2 * GUARD_BYTES);
}

void memory_attach(const Hd__Attach *attach, int memfd) {
  struct memory *memory = xalloc(1, sizeof *memory);
  memory->id = attach->memory;
  memory->bytes = attach->bytes;
  memory->in_place = attach->in_place;
  if (memfd >= 0) {
    memory->host = map_guarded(memfd, attach->bytes);
    close(memfd);
  }
  HASH_ADD(hh, memories, id, sizeof memory->id, memory);
}

static void drop_slice(struct memory *memory, struct slice *slice) {
  DL_DELETE(memory->slices, slice);
  device_release_buffer(slice->buffer);
  free(slice);
}

void memory_drop_view(struct memory *memory, struct image_view *view) {
  DL_DELETE(memory->views, view);
  device_release_buffer(view->image);
  device_release_buffer(view->backing);
  free(view);
}

void memory_changed(struct memory *memory, uint64_t offset, uint64_t bytes) {
  struct image_view *view;
  DL_FOREACH (memory->views, view)
    if (view->offset < offset + bytes && offset < view->offset + view->bytes)
      view->current = false;
}

void memory_detach(uint64_t id) {
  struct memory *memory;
  HASH_FIND(hh, memories, &id, sizeof id, memory);
  if (!memory)
    return;
  HASH_DEL(memories, memory);
  while (memory->views)
    memory_drop_view(memory, memory->views);
  while (memory->slices)
    drop_slice(memory, memory->slices);
  device_release_buffer(memory->buffer);
  unmap_guarded(memory->host, memory->bytes);
  unmap_guarded(memory->own_pages, memory->bytes);
  free(memory);
}

bool memory_find(uint64_t id, uint64_t offset, uint64_t bytes, struct memory **found) {
  struct memory *memory;
  HASH_FIND(hh, memories, &id, sizeof id, memory);
  if (!memory || !range_fits(offset, bytes, memory->bytes))
    return fail_with(HD__STATUS__INVALID, "the worker has no such buffer");
  if (!memory->host)
    return fail_with(HD__STATUS__NO_MEMORY, "the worker cannot map a buffer of %" PRIu64 " bytes",
                     memory->bytes);
  *found = memory;
  return true;
}

static bool create_buffer(const struct device *device, struct memory *memory) {
  uint8_t *pages = memory->in_place ? memory->host : NULL;
  if (!memory->in_place && device->shares_memory) {
    if (!memory->own_pages)
      memory->own_pages = map_guarded(-1, memory->bytes);
    pages = memory->own_pages;
    memory->still_zero = pages != NULL;
  }
  return device_succeeded(device_allocate(device, memory->bytes, pages, &memory->buffer),
                          "make a buffer on the device");
}

bool memory_to_read(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                    struct memory **memory) {
  if (!memory_find(id, offset, bytes, memory))
    return false;
  (*memory)->still_zero = false;
  return (*memory)->buffer || create_buffer(device, *memory);
}

bool memory_on_device(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                      struct memory **memory) {
  if (!memory_to_read(device, id, offset, bytes, memory))
    return false;
  memory_changed(*memory, offset, bytes);
  return true;
}

bool memory_slice(const struct device *device, uint64_t id, uint64_t offset, uint64_t bytes,
                  device_buffer *buffer) {
  struct memory *memory;
  if (!memory_on_device(device, id, offset, bytes, &memory))
    return false;
  *buffer = memory->buffer;
  if (bytes == memory->bytes)
    return true;

  struct slice *slice;
  size_t passed = 0;
  DL_FOREACH (memory->slices, slice) {
    if (slice->offset == offset && slice->bytes == bytes)
      break;
    passed++;
  }
  if (slice) {
    DL_DELETE(memory->slices, slice);
  } else {
    if (passed >= MAX_SLICES)
      drop_slice(memory, memory->slices->prev);
    cl_int error;
    cl_mem part = clCreateSubBuffer(memory->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){offset, bytes}, &error);
    if (!device_succeeded(error, "make a sub-buffer"))
      return false;
    slice = xalloc(1, sizeof *slice);
    *slice = (struct slice){.offset = offset, .bytes = bytes, .buffer = part};
  }
  DL_PREPEND(memory->slices, slice);
  *buffer = slice->buffer;
  return true;
}

void memory_freeze(void) {
  for (const struct memory *memory = memories; memory; memory = memory->hh.next)
    if (memory->in_place && memory->host)
      mprotect(memory->host, memory->bytes, PROT_READ);
}

uint64_t memory_guarding(const void *address, int64_t *offset) {
  for (const struct memory *memory = memories; memory; memory = memory->hh.next) {
    const uint8_t *pages = memory->in_place ? memory->host : memory->own_pages;
    uintptr_t distance = (uintptr_t)address - (uintptr_t)pages;
    if (pages && distance + GUARD_BYTES < memory->bytes + 2 * GUARD_BYTES) {
      *offset = (int64_t)distance;
      return memory->id;
    }
  }
  return 0;
}
