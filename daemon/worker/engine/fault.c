#include "daemon/worker/engine/fault.h"

#include "daemon/worker/engine/access_text.h"
#include "proto/base/text.h"

static uint32_t slot_of(struct debuggee *debuggee, uint64_t thread) {
  uint32_t slot = 0;
  debuggee->group_phase(debuggee, thread / debuggee->facts->group_size, &slot);
  return slot;
}

uint32_t fault_point(struct debuggee *debuggee, uint64_t thread) {
  const uint32_t *words = debuggee->words(debuggee, slot_of(debuggee, thread));
  return WORD_POINT(words[thread % debuggee->facts->group_size]);
}

uint64_t fault_frame_word(struct debuggee *debuggee, uint64_t thread, uint64_t offset) {
  struct frame_column column = debuggee->frame_column(debuggee, slot_of(debuggee, thread), offset);
  uint64_t word;
  memcpy(&word, column.base + thread % debuggee->facts->group_size * column.stride, sizeof word);
  return word;
}

char *fault_describe(struct debuggee *debuggee, uint64_t thread, struct arena *arena) {
  const Hd__Resumable *map = debuggee->facts->map;
  const Hd__Point *point = map->points[fault_point(debuggee, thread)];
  uint64_t pointer = fault_frame_word(debuggee, thread, 0);
  struct bytes text = {0};
  access_add_out_of_bounds(&text, &(struct access){.debuggee = debuggee,
                                                   .site = map->check_sites[point->check_site],
                                                   .pointer = pointer,
                                                   .low = pointer,
                                                   .high = pointer});
  return text_finish(&text, arena);
}
