/* The program's memory behind a CL_MEM_USE_HOST_PTR object, and merging it with the buffer's pages.
 *
 * A CPU's own driver works in that memory. Heddle's kernels run in another process, on the buffer's
 * pages, so the driver pushes the program's changes to the pages before a command, and pulls the
 * command's changes back after it. host_sync.h says when.
 *
 * Meanwhile the program, or a command on another object over the same memory, may change other
 * bytes. So a twin, as in a distributed shared memory, holds what both sides last agreed on, and
 * only bytes that differ from it move. If the twin is "aaa", the pages "baa" and the program's
 * memory "aac", a pull gives the program "bac". An object that no command writes needs no twin.
 *
 * Offsets are within the buffer's pages, where an image's rows have no gaps. The merges run only on
 * libheddle's thread, at a visit's turn, and `pages` is the address of the byte at `offset`. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_memory {
  uint8_t *start;
  size_t bytes; /* of the pages */
  size_t row_bytes;
  size_t rows; /* in a slice */
  size_t row_pitch;
  size_t slice_pitch;

  uint8_t *_Atomic twin;
  atomic_bool twin_filled;
  atomic_bool shared;          /* a queue that shares the host's memory has used it */
  atomic_bool written_as_copy; /* before that, some other queue wrote it */
};

/* The address in the program's memory of the byte at `offset`. */
uint8_t *host_memory_address(const struct host_memory *host, size_t offset);

/* Makes room for the twin, on any thread. False without memory. */
bool host_memory_reserve_twin(struct host_memory *host);

/* Fills the reserved twin, unless that has been done. `pages` are all of them. */
void host_memory_fill_twin(struct host_memory *host, uint8_t *pages);

enum merge {
  MERGE_NOTHING,
  MERGE_PUSH,     /* what the program has changed */
  MERGE_PUSH_ALL, /* every byte, as the pages' contents are void */
  MERGE_PULL,     /* what commands have changed; needs the twin */
  MERGE_PULL_ALL, /* every byte, as a command has written them all */
};

void host_memory_merge(const struct host_memory *host, enum merge merge, uint8_t *pages,
                       size_t offset, size_t bytes);
