/* Reads from a faulted thread's frame what it tried. */
#include "daemon/worker/instruments/check/hit_text.h"

#include "proto/base/text.h"

static uint64_t frame_word(struct debuggee *debuggee, uint32_t slot, uint32_t item,
                           uint64_t offset) {
  struct frame_column column = debuggee->frame_column(debuggee, slot, offset);
  uint64_t word;
  memcpy(&word, column.base + item * column.stride, sizeof word);
  return word;
}

char *word_fault(struct debuggee *debuggee, uint64_t thread, struct arena *arena) {
  const struct launch_facts *facts = debuggee->facts;
  uint32_t item = (uint32_t)(thread % facts->group_size);
  uint32_t slot = 0;
  debuggee->group_phase(debuggee, thread / facts->group_size, &slot);
  struct hit hit = {.thread = thread, .point = WORD_POINT(debuggee->words(debuggee, slot)[item])};
  uint64_t check_site = facts->map->points[hit.point]->check_site;
  if (facts->notes) {
    check_site =
        frame_word(debuggee, slot, item, facts->notes + NOTES_CHECK_SITE * sizeof(uint64_t));
    for (size_t i = 0; i < HIT_DETAILS; i++)
      hit.details[i] =
          frame_word(debuggee, slot, item, facts->notes + (NOTES_DETAILS + i) * sizeof(uint64_t));
  } else {
    hit.details[0] = frame_word(debuggee, slot, item, 0);
  }
  hit.check_site = facts->map->check_sites[check_site];
  hit.low = hit.high = hit.details[0];
  struct bytes text = {0};
  word_hit(&text, debuggee, &hit);
  return text_finish(&text, arena);
}
