/* The pass that writes what comes before the kernel's body: its parameters, its constant samplers,
 * and the macros that tell runtime.cl about its objects.
 *
 * Local arguments become ranges of one block of local memory, and a struct is read from the
 * constants, so it needs no parameter.
 *
 *   global float *a          global uchar *buffer1, ulong size1
 *   int n                    uint argument1
 *   read_only image2d_t in   read_only image2d_t handle3
 *   local int *tile          uint offset4, ulong size4 */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void write_signature(struct lowering *lowering);
