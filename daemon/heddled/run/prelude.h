/* A *prelude* is OpenCL C that goes before a program which runs in batches. To the driver each
 * batch is a launch of its own, so get_group_id() and its like would answer for the batch. The
 * prelude redefines them to answer for the whole job. Its text is in the .cl files of this
 * folder. */
#pragma once

#include "daemon/common/grid.h"

bool prelude_needed(uint32_t traits);

/* A kernel that needs only its group id gets one that suits every grid with the same offset. */
char *prelude_text(uint32_t traits, const struct grid *grid);

/* Equal for equal texts, and cheaper. */
uint64_t prelude_hash(uint32_t traits, const struct grid *grid);
