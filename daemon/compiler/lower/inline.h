/* The pass that makes the kernel the module's only function, so that a thread has no call stack to
 * save.
 *
 * It refuses recursion, inlines every call, and drops the calls that are only hints. Unoptimised IR
 * keeps everything in memory, so it then turns clang's temporaries into plain values. The user's
 * variables stay in memory, where the debugger can find and change them.
 *
 *   int twice(int x) { return x + x; }
 *   kernel void k(global int *p) {        kernel void k(global int *p) {
 *     *p = twice(3);                        int x = 3;
 *   }                                       *p = x + x;
 *                                         } */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void inline_calls(struct lowering *lowering);
