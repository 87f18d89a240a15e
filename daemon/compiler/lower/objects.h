/* The pass that gives a number and a place to every *object*: each thing that a pointer can point
 * into.
 *
 * Objects are numbered by space, so that the text can tell a space by comparing numbers. Object 0
 * is what NULL points to. Then come the buffers, constants, images and samplers; from `first_local`
 * the local memory; and from `first_private` the private variables, which lie in the thread's
 * frame. An argument that is passed by value lies among the constants.
 *
 *   kernel void k(global int *out,      object 1   a buffer
 *                 int n) {              object 2   at offset 0 of the constants
 *     local float tile[16];             object 3   at offset 0 of local memory
 *     int digits[4];                    object 5   at offset 12 of the frame, after the copy of n
 *   } */
#pragma once

#include "daemon/compiler/lower/lowering.h"

void find_objects(struct lowering *lowering);

/* Adds an object to the frame, and returns its number. No alignment above FRAME_GRANULE is kept. */
uint32_t add_private(struct lowering *lowering, uint64_t size, uint64_t alignment);
