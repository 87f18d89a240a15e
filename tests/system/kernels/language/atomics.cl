/* Every atomic function, in global and local memory, built as OpenCL C 1.1.
 * Launch: --global 111 --local 37 totals=fill:16:1000 own=random:111 wide=fill:8:5000000000
 *         tickets=zeros:111 sum=zeros:1 --cl-option=-cl-std=CL1.1 */
#include "slots.h"

#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_local_int32_extended_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

/* All threads share these cells, so only the final values are certain. */
#define CONTEND(space, cells)                                                                      \
  atomic_add(cells, value), atomic_sub(cells + 1, value), atomic_inc(cells + 2),                   \
      atomic_dec(cells + 3), atomic_min(cells + 4, value), atomic_max(cells + 5, value),           \
      atomic_min((space int *)cells + 6, (int)value),                                              \
      atomic_max((space int *)cells + 7, (int)value), atomic_and(cells + 8, value | ~8u),          \
      atomic_or(cells + 9, 1u << value % 29), atomic_xor(cells + 10, value)

void add_float(volatile global float *sum, float term) {
  volatile global uint *bits = (volatile global uint *)sum;
  uint expected, seen = 0;
  do {
    expected = seen;
    seen = atomic_cmpxchg(bits, expected, as_uint(as_float(expected) + term));
  } while (seen != expected);
}

kernel void atomics(global const uint *in, global slot *out, global uint *totals, global uint *own,
                    global long *wide, global uint *tickets, global float *sum) {
  BEGIN;
  local uint cells[16], mine[37];
  local ulong wide_cell;
  size_t item = get_local_id(0);
  uint value = in[0];
  if (item < 16)
    cells[item] = 1000;
  if (item == 0)
    wide_cell = 1;
  mine[item] = in[1];
  barrier(CLK_LOCAL_MEM_FENCE);

  CONTEND(global, totals);
  CONTEND(local, cells);
  atom_add(totals + 11, value);
  atom_max(cells + 11, value);
  long large = (long)SMALL(2) * 0x123456789;
  atom_add(wide, large), atom_sub(wide + 1, large), atom_inc(wide + 2), atom_dec(wide + 3);
  atom_min(wide + 4, large), atom_max((global ulong *)wide + 5, (ulong)large);
  atom_xor(wide + 6, large);
  atom_add(&wide_cell, (ulong)large);
  atomic_inc(&tickets[atomic_inc(totals + 12) - 1000]);
  if (item % 8 == 0)
    add_float(sum, SMALL(3));
  barrier(CLK_LOCAL_MEM_FENCE);
  SLOT(uint16) = vload16(0, cells);
  SLOT(ulong) = wide_cell;

  /* These cells are the thread's own, so the values returned are certain too. */
  global uint *far = own + thread;
  local uint *near = mine + item;
  SLOT(uint2) = (uint2)(atomic_add(far, value), atomic_add(near, value));
  SLOT(uint2) = (uint2)(atomic_sub(far, in[4]), atomic_sub(near, in[4]));
  SLOT(uint2) = (uint2)(atomic_inc(far), atomic_dec(near));
  SLOT(uint2) = (uint2)(atomic_min(far, in[5]), atomic_max(near, in[5]));
  SLOT(uint2) = (uint2)(atomic_and(far, in[6]), atomic_or(near, in[6]));
  SLOT(uint2) = (uint2)(atomic_xor(far, in[7]), atomic_xor(near, in[7]));
  SLOT(uint2) = (uint2)(atomic_xchg(far, value & 1), atomic_xchg(near, value & 2));
  SLOT(uint2) = (uint2)(atomic_cmpxchg(far, 1u, 70u), atomic_cmpxchg(near, 2u, 80u));
  SLOT(uint2) = (uint2)(*far, *near);
  SLOT(uint) = as_uint(atomic_xchg((global float *)far, 1.5f));
  SLOT(uint) = as_uint(atomic_xchg((local float *)near, 2.5f));
  SLOT(uint) = *near;
  global long *cell = (global long *)&SLOT(long);
  atom_xchg(cell, large);
  SLOT(long) = atom_cmpxchg(cell, large | (value & 1), 3L);
  SLOT(long) = atom_or(cell, 0x500000000L);
  SLOT(long) = atom_and(cell, ~2L);
}
