#include "daemon/worker/device/delta.h"

#include <string.h>
#include <sys/param.h>

/* Blocks without a change are passed over, which leaves their pages of the delta untouched. */
enum { BLOCK_BYTES = 4096, WORD_BYTES = sizeof(uint64_t) };

static uint64_t load(const uint8_t *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return word;
}

static bool words_conflict(uint64_t ours, uint64_t theirs, unsigned unit) {
  uint64_t mask = UINT64_MAX >> (64 - NBBY * unit);
  for (unsigned shift = 0; shift < 64; shift += NBBY * unit) {
    uint64_t a = ours >> shift & mask;
    uint64_t b = theirs >> shift & mask;
    if (a && b && a != b)
      return true;
  }
  return false;
}

static inline bool fold_word(uint8_t *delta, const uint8_t *before, const uint8_t *after,
                             size_t size, unsigned unit) {
  uint64_t ours = load(before, size) ^ load(after, size);
  uint64_t theirs = load(delta, size);
  if (ours && theirs && words_conflict(ours, theirs, unit))
    return false;
  theirs |= ours;
  memcpy(delta, &theirs, size);
  return true;
}

bool delta_fold(uint8_t *delta, const uint8_t *before, const uint8_t *after, size_t bytes,
                unsigned unit) {
  for (size_t start = 0; start < bytes; start += BLOCK_BYTES) {
    size_t end = MIN(start + BLOCK_BYTES, bytes);
    if (memcmp(before + start, after + start, end - start) == 0)
      continue;
    size_t at = start;
    for (; at + WORD_BYTES <= end; at += WORD_BYTES)
      if (!fold_word(delta + at, before + at, after + at, WORD_BYTES, unit))
        return false;
    if (at < end && !fold_word(delta + at, before + at, after + at, end - at, unit))
      return false;
  }
  return true;
}

void delta_apply(uint8_t *target, const uint8_t *delta, size_t bytes) {
  size_t at = 0;
  for (; at + WORD_BYTES <= bytes; at += WORD_BYTES) {
    uint64_t word = load(target + at, WORD_BYTES) ^ load(delta + at, WORD_BYTES);
    memcpy(target + at, &word, WORD_BYTES);
  }
  for (; at < bytes; at++)
    target[at] ^= delta[at];
}
