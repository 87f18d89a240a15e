/* Reads the debuggee's memory on behalf of threads, with bounds checked.
 *
 * An address is an object's number and an offset, and a read must lie within that object. Private
 * and local objects have one copy for each thread or group, so a read also says who is reading. A
 * read that is not allowed gives a status, and never touches the device.
 *
 * memory_read() serves one thread. The other functions run an instruction for a whole batch, and
 * ask the debuggee once for each run of threads that read the same place. */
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

static inline struct address address_of_pointer(datum pointer) {
  uint64_t object = POINTER_OBJECT(pointer);
  return (struct address){object, pointer - POINTER_TO(object)};
}

/* Copies bytes to `data`, unless the status says why not. With a `size` of 0 it only checks. */
enum status memory_read(struct reader reader, struct address address, void *data, size_t size);

/* These run OP_FRAME, OP_READABLE and OP_LOAD for each thread of a batch. */
void memory_frame(const struct batch *batch, const struct instruction *instruction,
                  datum *restrict out);
void memory_readable(const struct batch *batch, const struct instruction *instruction,
                     const datum *objects, const datum *offsets, datum *restrict out);
void memory_load(const struct batch *batch, const struct instruction *instruction,
                 const datum *objects, const datum *offsets, datum *restrict out);
