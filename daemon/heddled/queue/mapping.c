#include "daemon/heddled/queue/mapping.h"

#include "daemon/heddled/buffers/coherence.h"
#include "proto/base/alloc.h"

#include <stdlib.h>

struct mapping *mapping_create(struct buffer *buffer, struct range range, bool writable) {
  struct mapping *mapping = xalloc(1, sizeof *mapping);
  *mapping = (struct mapping){
      .references = 1, .buffer = buffer_retain(buffer), .range = range, .writable = writable};
  return mapping;
}

struct mapping *mapping_retain(struct mapping *mapping) {
  mapping->references++;
  return mapping;
}

void mapping_drop(struct mapping *mapping) {
  if (!mapping || --mapping->references)
    return;
  buffer_drop(mapping->buffer);
  free(mapping);
}

void mapping_end(const struct mapping *mapping, bool arrived) {
  if (!mapping->granted || !mapping->writable)
    return;
  if (arrived)
    allocation_host_wrote(mapping->buffer->allocation, mapping->range);
  else
    allocation_lose(mapping->buffer->allocation, mapping->range,
                    "a client went away while writing them");
}
