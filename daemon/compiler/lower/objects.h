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
 *   }
 *
 * Program-scope variables lie among the constants too. If the kernel uses any, then all of the
 * program's variables and constants come first, so that its kernels agree on their numbers and
 * places, and can pass them on: see daemon/worker/engine/variables.h. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* A pass for before unused globals are dropped. It keeps those that the kernels must agree on. */
void keep_shared_globals(struct lowering *lowering);

void find_objects(struct lowering *lowering);

/* Adds an object to the frame, and returns its number. No alignment above FRAME_GRANULE is kept. */
uint32_t add_private(struct lowering *lowering, uint64_t size, uint64_t alignment);
