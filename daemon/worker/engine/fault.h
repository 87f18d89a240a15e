/* Reads what a faulted thread has left behind. Its word has the point at which it faulted. Unless
 * an instrument has added other faults, it tried an access out of bounds, and the first 8 bytes of
 * its frame hold the pointer (see STRAY in runtime.cl). */
#pragma once

#include "daemon/worker/expr/debuggee.h"

uint32_t fault_point(struct debuggee *debuggee, uint64_t thread);

/* Gives the 8 bytes of the thread's frame at `offset`, which is a multiple of 8. */
uint64_t fault_frame_word(struct debuggee *debuggee, uint64_t thread, uint64_t offset);

/* Describes the access: "wrote out[1000], but out has 1000 floats". */
char *fault_describe(struct debuggee *debuggee, uint64_t thread, struct arena *arena);
