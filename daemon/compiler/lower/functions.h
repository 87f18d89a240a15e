/* The pass that settles which functions stay functions, and inlines the rest.
 *
 * Inlined code is the fastest, and the debugger knows its call stack from its point alone. So a
 * kernel of ordinary size becomes one function. But inlining multiplies a large kernel, and a
 * driver's time grows faster than the size of a function. There, a function that is big, or that is
 * called from many places, is *kept*.
 *
 * OpenCL has no recursion, so a kept function's variables have fixed places in the frame, like the
 * kernel's. A thread that leaves a kept function returns through each caller, which notes the CALL
 * point that it was at. To resume, the thread makes those calls again. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* Deletes every function that the kernel does not call. */
void isolate_kernel(struct lowering *lowering);

/* Refuses recursion. Afterwards `lowering->functions` lists what is left. */
void inline_calls(struct lowering *lowering);
