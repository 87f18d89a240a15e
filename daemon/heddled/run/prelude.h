/* The text that makes a kernel's id functions answer for the whole job while it runs in batches. */
#pragma once

#include "daemon/common/grid.h"

bool prelude_needed(uint32_t traits);

/* A kernel that needs only its group id gets one that suits every grid with the same offset. */
char *prelude_text(uint32_t traits, const struct grid *grid);

/* Equal for equal texts, and cheaper. */
uint64_t prelude_hash(uint32_t traits, const struct grid *grid);
