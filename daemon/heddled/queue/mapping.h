/* A mapping is a range of a buffer that a client has asked to read or write on the host, from its
 * map command to its unmap. The daemon cannot see the client's stores, so it takes all of a
 * writable range as written when the mapping ends. The client's handle and the two commands share
 * the struct. */
#pragma once

#include "daemon/heddled/buffers/allocation.h"

struct mapping {
  size_t references;
  struct buffer *buffer;
  struct range range; /* within the allocation */
  bool writable;
  bool granted; /* the map has succeeded, so the client may touch the bytes */
};

/* Retains the buffer, which is NULL if the daemon refused it. */
struct mapping *mapping_create(struct buffer *buffer, struct range range, bool writable);
struct mapping *mapping_retain(struct mapping *mapping);
void mapping_drop(struct mapping *mapping);

/* Records that the host has written the range, or that the bytes never arrived and are damaged. */
void mapping_end(const struct mapping *mapping, bool arrived);
