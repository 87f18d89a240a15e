/* The pass that numbers the blocks and instructions of all functions, in one sequence from 1.
 *
 * These numbers name labels and temporaries in the text, such as block10 and t12, and tell the
 * debugger which variables have been declared by a point. The pass also counts the points before
 * each instruction, and estimates how deep in loops each block lies. clang lays a loop out in one
 * stretch that ends with the edge back to its head, so every block from the target of such an edge
 * to its source counts as being in the loop.
 *
 *   entry:  br head              order 1, 2    loops 0
 *   head:   br c, body, end      order 3, 4    loops 1
 *   body:   br head              order 5, 6    loops 1
 *   end:    ret                  order 7, 8    loops 0 */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void number_instructions(struct lowering *lowering);
