#include "data/generate.h"

#include <float.h>
#include <string.h>
#include <sys/param.h>

#include "data/scalar.h"

enum { HALF_MANT_DIG = 11, FILL_BLOCK_BYTES = 1 << 16 };

static void clear_padding(const struct element *element, uint64_t count, unsigned char *data) {
  if (element_has_padding(element))
    memset(data, 0, count * element->dtype.bytes);
}

void generate_iota(const struct element *element, uint64_t count, unsigned char *data) {
  clear_padding(element, count, data);
  uint64_t next = 0;
  for (uint64_t index = 0; index < count; index++, data += element->dtype.bytes)
    for (size_t i = 0; i < element->column_count; i++)
      scalar_store_wrapped(element->columns[i].scalar, next++, data + element->columns[i].offset);
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* Takes no more bits than the type holds, so that none rounds up to 1. */
static double fraction(uint64_t bits, int precision) {
  return (double)(int64_t)(bits >> (64 - precision)) / (double)(INT64_C(1) << precision);
}

static void store_random(heddle_scalar scalar, uint64_t bits, unsigned char *target) {
  if (scalar == HEDDLE_FLOAT) {
    float value = (float)fraction(bits, FLT_MANT_DIG);
    memcpy(target, &value, sizeof value);
  } else if (scalar == HEDDLE_DOUBLE) {
    double value = fraction(bits, DBL_MANT_DIG);
    memcpy(target, &value, sizeof value);
  } else if (scalar == HEDDLE_HALF) {
    scalar_store(scalar, fraction(bits, HALF_MANT_DIG), target);
  } else {
    scalar_store_wrapped(scalar, bits, target);
  }
}

void generate_random(const struct element *element, uint64_t count, uint64_t seed, const char *name,
                     unsigned char *data) {
  clear_padding(element, count, data);
  uint64_t state = seed;
  for (; *name; name++)
    state = next_random(&state) ^ (unsigned char)*name;
  state = next_random(&state);
  for (uint64_t index = 0; index < count; index++, data += element->dtype.bytes)
    for (size_t i = 0; i < element->column_count; i++)
      store_random(element->columns[i].scalar, next_random(&state),
                   data + element->columns[i].offset);
}

/* Doubles the pattern until it is a block that stays in the cache, then repeats that. */
void generate_fill(const struct element *element, uint64_t count, const void *value,
                   unsigned char *data) {
  size_t total = count * element->dtype.bytes;
  size_t block = element->dtype.bytes;
  memcpy(data, value, block);
  for (size_t done = block; done < total;) {
    size_t bytes = MIN(block, total - done);
    memcpy(data + done, data, bytes);
    done += bytes;
    if (block < FILL_BLOCK_BYTES)
      block = done;
  }
}
