/* Reading a debuggee's objects, with their bounds checked. */
#pragma once

#include "daemon/worker/expr/batch.h"

/* The thread on whose behalf private and local memory is read. */
struct reader {
  struct debuggee *debuggee;
  uint32_t slot; /* or NO_SLOT */
  uint32_t local;
};

struct address {
  uint64_t object;
  uint64_t offset; /* one that is negative is out of any bounds */
};

static inline struct address address_of_pointer(cell pointer) {
  uint64_t object = POINTER_OBJECT(pointer);
  return (struct address){object, pointer - POINTER_TO(object)};
}

enum status memory_read(struct reader reader, struct address address, void *data, size_t size);

/* These do the steps of their names for each thread of a batch. */
void memory_frame(const struct batch *batch, const struct step *step, cell *restrict out);
void memory_readable(const struct batch *batch, const struct step *step, const cell *objects,
                     const cell *offsets, cell *restrict out);
void memory_load(const struct batch *batch, const struct step *step, const cell *objects,
                 const cell *offsets, cell *restrict out);
