/* Saying what a thread did wrong, in the terms of the source. */
#pragma once

#include "daemon/worker/expr/machine.h"
#include "daemon/worker/instruments/check/check_buffer.h"
#include "proto/base/bytes.h"

enum { SIGHTING_DETAILS = 3 };

struct sighting {
  const Hd__Sensor *sensor;
  uint64_t thread;
  uint32_t point;
  uint64_t details[SIGHTING_DETAILS];
  uint64_t low, high; /* of the first detail, over all the threads that it stands for */
};

/* Adds a sentence without its subject: "wrote out[1000..1023], but out has 1000 floats". */
void word_sighting(struct bytes *text, struct machine *machine, const struct sighting *sighting);

static inline bool is_race(const Hd__Sensor *sensor) {
  return sensor->cause == HD__SENSOR__CAUSE__RACE || sensor->cause == HD__SENSOR__CAUSE__SAME_VALUE;
}

/* The sensor of the other access of a race, or NULL. */
static inline const Hd__Sensor *rival_of(const Hd__Resumable *map,
                                         const struct sighting *sighting) {
  uint64_t witness = is_race(sighting->sensor) ? sighting->details[1] : 0;
  return witness ? map->sensors[map->racers[WITNESS_RACER(witness)]] : NULL;
}
