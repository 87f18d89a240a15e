/* Buffers, their slices, and the record of what the host has mapped. */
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
heddle_status buffer_check_range(const heddle_queue *queue, const heddle_buffer *buffer,
                                 uint64_t offset, uint64_t bytes);

/* Refuses a value that is none of the enumeration's. */
heddle_status access_check(heddle_access access);

void buffer_forget_mapping(heddle_buffer *buffer, struct mapping *mapping);

/* Makes a call that is answered with Opened. */
heddle_status buffer_open(heddle_connection *connection, Hd__Request *request,
                          heddle_buffer **opened);

/* A public layout that points into `layout`. False without memory; NULL stays NULL. */
bool layout_import(struct arena *arena, const Hd__Layout *layout, const heddle_layout **imported);
