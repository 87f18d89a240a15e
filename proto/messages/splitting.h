/* What keeps a job in one piece: the scheduler obeys it, and resource reports tell it. Each
 * function gives the reason, or NULL if it finds none. */
#pragma once

#include <stdint.h>

/* Cutting a job into batches. */
const char *traits_forbid_cutting(uint32_t traits);
const char *grid_forbids_cutting(const uint64_t global[3], const uint64_t local[3],
                                 const uint64_t offset[3]);

/* Spreading the batches of a job that can be cut over several devices. */
const char *traits_forbid_spreading(uint32_t traits);
