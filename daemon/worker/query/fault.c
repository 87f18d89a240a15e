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
  struct sighting sighting = {.thread = thread,
                              .point = WORD_POINT(machine_words(machine, slot)[item])};
  uint64_t sensor = facts->map->points[sighting.point]->sensor;
  if (facts->notes) {
    sensor = frame_word(machine, slot, item, facts->notes + NOTES_SENSOR * sizeof(uint64_t));
    for (size_t i = 0; i < SIGHTING_DETAILS; i++)
      sighting.details[i] =
          frame_word(machine, slot, item, facts->notes + (NOTES_DETAILS + i) * sizeof(uint64_t));
  } else {
    sighting.details[0] = frame_word(machine, slot, item, 0);
  }
  sighting.sensor = facts->map->sensors[sensor];
  sighting.low = sighting.high = sighting.details[0];
  struct bytes text = {0};
  word_sighting(&text, machine, &sighting);
  return text_finish(&text, arena);
}
