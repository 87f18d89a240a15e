/* The pass that lists the user's variables for the debugger, and names the objects that they lie
 * in.
 *
 * It reads debug information for each variable's name, type and scope. A function that was inlined
 * twice has its variables listed twice. The kernel's arguments are also listed in scope 0, as they
 * were launched.
 *
 *   kernel void k(int n) {       n   scope 0, in the constants; and scope 1, in the frame
 *     for (int i = 0; ; ) {}     i   scope 2, which is within scope 1
 *   } */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void name_variables(struct lowering *lowering);
