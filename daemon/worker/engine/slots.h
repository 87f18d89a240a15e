/* The room on the device for active groups. A slot is one group's part of three arrays: its
 * threads' words, their frames, and its local memory. run_state.h records which group holds which
 * slot.
 *
 * If the device shares the host's pages, the arrays have room for the whole window from the start,
 * since untouched pages cost nothing. Otherwise they start with room for one launch, and grow.
 *
 * A query reads one variable of many threads, and frames can be large. So where frames must be
 * fetched, they are fetched by column: one FRAME_GRANULE of every frame at a time. */
#pragma once

#include "daemon/worker/engine/buffer_cache.h"
#include "daemon/worker/engine/host_view.h"
#include "daemon/worker/engine/layout.h"

struct slot_array {
  size_t slot_bytes;
  struct sized_buffer buffer;
  uint8_t *pages; /* that the buffer lies on, if they are shared */
  struct host_view view;
};

enum { SLOT_WORDS, SLOT_FRAMES, SLOT_LOCALS, SLOT_ARRAYS };

struct slots {
  const struct layout *layout;
  struct host_views *views;
  uint32_t window;   /* the most slots that there may be */
  uint32_t capacity; /* how many the arrays hold now */
  struct slot_array arrays[SLOT_ARRAYS];
  struct host_view *_Atomic *columns; /* by granule of the frame; each is made on demand */
  size_t column_count;
};

/* Chooses the largest window that fits `budget` bytes, and no more than `active_groups` unless that
 * is 0. Fails if not even one slot fits. */
bool slots_create(struct slots *slots, const struct launch_facts *facts,
                  const struct layout *layout, struct host_views *views, uint64_t budget,
                  uint64_t active_groups);

/* Takes one that is all zeros. */
void slots_free(struct slots *slots);

/* The device memory that one slot takes. */
uint64_t slots_bytes_each(const struct slots *slots);

/* Makes the arrays hold the slots below `end`, and keeps the contents of those below `used_end`. If
 * they grow, what the functions below have given is no longer valid. */
bool slots_reserve(struct slots *slots, uint64_t end, uint32_t used_end);

/* These give a word for each thread of the slot's group. */
const uint32_t *slots_words(struct slots *slots, uint32_t slot);
uint32_t *slots_change_words(struct slots *slots, uint32_t slot);

/* Gives the bytes of the group's frames from `offset` to the end of its granule. Several threads
 * may read at once. With `to_change`, the caller may write them. */
struct frame_column slots_column(struct slots *slots, uint32_t slot, uint64_t offset,
                                 bool to_change);

/* Zeroes what instruments have added to the slot's local memory. */
void slots_clear_instrument_locals(struct slots *slots, uint32_t slot);
