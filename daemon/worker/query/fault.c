/* Reads from a faulted thread's frame what it tried. */
#include "daemon/worker/query/queries.h"

#include "daemon/worker/instruments/check/wording.h"
#include "proto/base/text.h"

static uint64_t frame_word(struct machine *machine, uint32_t slot, uint32_t item, uint64_t offset) {
  struct column column = machine_column(machine, slot, offset);
  uint64_t word;
  memcpy(&word, column.base + item * column.stride, sizeof word);
  return word;
}

char *queries_describe_fault(struct machine *machine, uint64_t thread, struct arena *arena) {
  const struct machine_facts *facts = machine_facts(machine);
  uint32_t item = (uint32_t)(thread % facts->group_size);
  uint32_t slot = 0;
  machine_group(machine, thread / facts->group_size, &slot);
  struct hit hit = {.thread = thread, .point = WORD_POINT(machine_words(machine, slot)[item])};
  uint64_t check_site = facts->map->points[hit.point]->check_site;
  if (facts->notes) {
    check_site =
        frame_word(machine, slot, item, facts->notes + NOTES_CHECK_SITE * sizeof(uint64_t));
    for (size_t i = 0; i < HIT_DETAILS; i++)
      hit.details[i] =
          frame_word(machine, slot, item, facts->notes + (NOTES_DETAILS + i) * sizeof(uint64_t));
  } else {
    hit.details[0] = frame_word(machine, slot, item, 0);
  }
  hit.check_site = facts->map->check_sites[check_site];
  hit.low = hit.high = hit.details[0];
  struct bytes text = {0};
  word_hit(&text, machine, &hit);
  return text_finish(&text, arena);
}
