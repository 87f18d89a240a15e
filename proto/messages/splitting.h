/* The reasons why a job must run unsplit. A job may be cut into batches of groups, which run one
 * after another, and those may be spread over several devices. The scheduler obeys these rules and
 * resource reports quote them, so both share this module. Each function returns the reason as a
 * phrase for the user, or NULL if it finds none. */
#pragma once

#include <stdint.h>

/* Cutting a job into batches. */
const char *traits_forbid_cutting(uint32_t traits);
const char *grid_forbids_cutting(const uint64_t global[3], const uint64_t local[3],
                                 const uint64_t offset[3]);

/* Spreading the batches of a job that can be cut over several devices. */
const char *traits_forbid_spreading(uint32_t traits);
