/* What the kernels of this directory share. test_differential.py launches each as its "Launch:"
 * comment says, adds LINES and the arguments `in` and `out`, and compares the two builds.
 *
 * Every thread has a slot of `out` for each line of the kernel's file, so a difference names its
 * line. No kernel may depend on anything that OpenCL leaves undefined, the order of threads
 * included. Floats that go through more than one operation hold small integers, as a GPU's compiler
 * fuses operations across statements. */
#pragma once

#define WORDS 32 /* of `in`, for each thread; they are random */

typedef ulong16 slot;

/* This line's result, which must be the same byte for byte. */
#define SLOT(type) (*(global type *)(slots + __LINE__))

/* The same, for a float built-in that OpenCL allows some error. */
#define ROUGH(type) SLOT(type)

#define POSITION(axis) (get_global_id(axis) - get_global_offset(axis))
#define THREAD (POSITION(0) + get_global_size(0) * (POSITION(1) + get_global_size(1) * POSITION(2)))

/* Declares `slots`, and moves `in` to the thread's own words. */
#define BEGIN                                                                                      \
  size_t thread = THREAD;                                                                          \
  global slot *slots = out + thread * LINES;                                                       \
  in += thread * WORDS

/* From -128 to 127. */
#define SMALL(word) ((int)(in[word] & 255) - 128)

/* From 0 to below 1, using every bit of a float. */
#define FRACTION(word) ((in[word] >> 8) * 0x1p-24f)
