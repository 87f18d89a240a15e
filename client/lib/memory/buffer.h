/* Buffers and their slices.
 *
 * A buffer's bytes live in a sealed memfd, which the library makes and maps, and passes to the
 * daemon on the side socket. The program, the daemon and a CPU's worker therefore all use the same
 * pages, and no bytes cross the stream. Nothing here knows which device has the current contents:
 * the daemon does, and it makes the pages current before it lets the host at them. A remote
 * connection cannot share pages, and has private ones (remote_pages.h).
 *
 * A slice is a buffer of its own that names a range of another. The buffer that owns the pages is
 * the root, and every slice retains it. A slice of a slice has the same root:
 *
 *     root    [0 .................................. 4096)
 *     a                [1024 ............ 3072)             a->offset is 1024
 *     b, from a at 512       [1536 .. 2048)                 b->offset is 1536
 *
 * The root records each range that the host has mapped, from the call that enqueues the map to the
 * call that enqueues the unmap (mappings.h). A command that would race with one of those is refused
 * at once, whichever slice it goes through, since its result would depend on whether the device
 * shares the pages. A queue may ask to be spared that check.
 *
 * A buffer that the program has released lasts until its commands have run (usage.h). */
#pragma once

#include "client/lib/link/object.h"
#include "client/lib/memory/mappings.h"

struct heddle_buffer {
  struct object object;
  heddle_buffer *root; /* the owner of the pages and the mappings: itself, unless it is a slice */
  uint64_t offset;     /* within the allocation */
  heddle_buffer_info info;
  struct arena arena; /* holds the layout */

  uint8_t *pages;
  uint64_t allocation_bytes;
  struct mapping *mappings; /* with offsets within the allocation */

  /* See usage.h. A root counts its slices' handles and commands with its own. */
  size_t handles;             /* that the program has not released; only in a root */
  size_t commands;            /* pending ones that use it */
  heddle_queue *latest_queue; /* retained while there are such commands; only in a root */
  heddle_release_callback *on_unused;
  void *unused_context;
};

static inline uint8_t *buffer_address(const heddle_buffer *buffer) {
  return buffer->root->pages + buffer->offset;
}

/* Checks that a command of `queue` may reach a range: that it exists, and that the host has not
 * mapped it in a way that would make the result depend on the device. `name` is for messages. */
heddle_status buffer_check_use(const heddle_queue *queue, const heddle_buffer *buffer,
                               uint64_t offset, uint64_t bytes, bool writes, const char *name);
/* Checks only that the buffer is of the queue's connection, and that the range lies within it. */
heddle_status buffer_check_range(const heddle_queue *queue, const heddle_buffer *buffer,
                                 uint64_t offset, uint64_t bytes);

/* Refuses a value that is none of the enumeration's. */
heddle_status access_check(heddle_access access);

void buffer_forget_mapping(heddle_buffer *buffer, struct mapping *mapping);

/* Opens a buffer that the daemon already has, by a request that is answered with Opened. */
heddle_status buffer_open(heddle_connection *connection, Hd__Request *request,
                          heddle_buffer **opened);

/* A public layout that points into `layout`. False without memory; NULL stays NULL. */
bool layout_import(struct arena *arena, const Hd__Layout *layout, const heddle_layout **imported);
