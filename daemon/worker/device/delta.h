/* The arithmetic behind merge.h. A delta is the XOR of what devices left in a buffer with what it
 * held before. Zero therefore means unchanged, and fresh pages are an empty delta. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Adds the changes from `before` to `after`. False if the delta already holds another change to one
 * of the same units, which are 1, 2, 4 or 8 bytes, counted from the start. Folding the same changes
 * twice is harmless. */
bool delta_fold(uint8_t *delta, const uint8_t *before, const uint8_t *after, size_t bytes,
                unsigned unit);

void delta_apply(uint8_t *target, const uint8_t *delta, size_t bytes);
