/* Presents a job to expressions and queries, which lie below the engine and know it only as a
 * `struct debuggee`. Each operation finds the bytes in the slots, the arguments' buffers or the
 * constants, and reaches them through a host view. */
#pragma once

#include "daemon/worker/engine/engine.h"

/* Gives the value for the engine's own `debuggee`. */
struct debuggee inspection_debuggee(const struct engine *engine);
