/* Makes the contents of iota:, random: and fill: buffers. Each function writes every byte of
 * `count` elements, padding included. */
#pragma once

#include "data/element.h"

/* 0, 1, 2, ... through all the numbers, lanes and members included. */
void generate_iota(const struct element *element, uint64_t count, unsigned char *data);

/* Floats in [0, 1); integers over their whole range. The seed and the name decide them. */
void generate_random(const struct element *element, uint64_t count, uint64_t seed, const char *name,
                     unsigned char *data);

void generate_fill(const struct element *element, uint64_t count, const void *value,
                   unsigned char *data);
