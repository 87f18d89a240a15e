#include "host_memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Equal blocks are passed over with one comparison. A block fits in the first-level cache. */
enum { BLOCK_BYTES = 1024 };

/* The same bytes in each of the three places. */
struct block {
  uint8_t *program;
  uint8_t *pages;
  uint8_t *twin; /* NULL if there is none */
  size_t bytes;
};

uint8_t *host_memory_address(const struct host_memory *host, size_t offset) {
  size_t row = offset / host->row_bytes;
  return host->start + row / host->rows * host->slice_pitch + row % host->rows * host->row_pitch +
         offset % host->row_bytes;
}

static void push_all(struct block block) {
  memcpy(block.pages, block.program, block.bytes);
  if (block.twin)
    memcpy(block.twin, block.pages, block.bytes);
}

/* A byte that a command has changed, and that has not been pulled yet, stays as it is. */
static void push(struct block block) {
  if (block.twin && memcmp(block.program, block.twin, block.bytes) == 0)
    return;
  if (!block.twin || memcmp(block.pages, block.twin, block.bytes) == 0) {
    push_all(block);
    return;
  }
  for (size_t i = 0; i < block.bytes; i++)
    if (block.pages[i] == block.twin[i])
      block.pages[i] = block.twin[i] = block.program[i];
}

static void pull_all(struct block block) {
  memcpy(block.program, block.pages, block.bytes);
  if (block.twin)
    memcpy(block.twin, block.pages, block.bytes);
}

/* The program may be storing to the neighbours of a changed byte, so those must not be written at
 * all. They go to a scratch byte, which is faster than a branch that cannot be predicted. */
static void pull(struct block block) {
  if (memcmp(block.pages, block.twin, block.bytes) == 0)
    return;
  uint8_t scratch[BLOCK_BYTES];
  uint8_t *const targets[] = {scratch, block.program};
  for (size_t i = 0; i < block.bytes; i++)
    targets[block.pages[i] != block.twin[i]][i] = block.pages[i];
  memcpy(block.twin, block.pages, block.bytes);
}

static void for_each_block(const struct host_memory *host, void (*action)(struct block),
                           uint8_t *twin, uint8_t *pages, size_t offset, size_t bytes) {
  for (size_t done = 0, step; done < bytes; done += step) {
    size_t at = offset + done;
    step = MIN(MIN(bytes - done, BLOCK_BYTES), host->row_bytes - at % host->row_bytes);
    action(
        (struct block){host_memory_address(host, at), pages + done, twin ? twin + at : NULL, step});
  }
}

void host_memory_merge(const struct host_memory *host, enum merge merge, uint8_t *pages,
                       size_t offset, size_t bytes) {
  static void (*const actions[])(struct block) = {[MERGE_PUSH] = push,
                                                  [MERGE_PUSH_ALL] = push_all,
                                                  [MERGE_PULL] = pull,
                                                  [MERGE_PULL_ALL] = pull_all};
  if (merge != MERGE_NOTHING)
    for_each_block(host, actions[merge], host->twin_filled ? host->twin : NULL, pages, offset,
                   bytes);
}

bool host_memory_reserve_twin(struct host_memory *host) {
  uint8_t *none = NULL;
  uint8_t *twin = host->twin ? NULL : malloc(host->bytes);
  if (twin && !atomic_compare_exchange_strong(&host->twin, &none, twin))
    free(twin);
  return host->twin;
}

/* If a device that keeps a copy has written the object, the pages are newer than the program's
 * memory. Otherwise it is the other way round. */
void host_memory_fill_twin(struct host_memory *host, uint8_t *pages) {
  if (host->twin_filled)
    return;
  for_each_block(host, host->written_as_copy ? pull_all : push_all, host->twin, pages, 0,
                 host->bytes);
  host->twin_filled = true;
}
