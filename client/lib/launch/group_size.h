/* Arithmetic on sizes of three axes, which the public heddle_group_size calls share with the choice
 * of a launch's local size. Nothing here needs a connection. */
#pragma once

#include <heddle.h>

/* The product of the axes, or UINT64_MAX on overflow. */
uint64_t axes_volume(const uint64_t size[3]);

/* Grows `size` within `room` on each axis and `max_total` in all, by doubling the shortest axis
 * that can grow. An axis stops early at its extent in `grid`. */
void group_grow(const uint64_t grid[3], uint64_t max_total, const uint64_t room[3],
                uint64_t size[3]);
