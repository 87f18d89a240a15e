/* Write patterns for library_split.c. This is also C: split_model.c runs it on the host.
 * Only `contested` has a race. The items learn of the grid from `plan`, so that a kernel needs a
 * prelude only if that is what it tests. */
#include "split_ids.h"

struct plan {
  uint offset[3];
  uint size[3];
  uint items;
  uint salt;
  uint axes[4];
};

/* Has padding after `tag`, `small` and `last`. */
struct mixed {
  uchar tag;
  uint count;
  ushort small;
  ulong big;
  uchar last;
};

enum { IDS_PER_ITEM = 4 * IDS_PER_AXIS + 1, LARGEST_GROUP = 128 };

static uint item(struct plan plan) {
  uint x = (uint)get_global_id(0) - plan.offset[0];
  uint y = (uint)get_global_id(1) - plan.offset[1];
  uint z = (uint)get_global_id(2) - plan.offset[2];
  return x + plan.size[0] * (y + plan.size[1] * z);
}

/* A permutation, since the factor is a prime above any count. */
static uint shuffled(struct plan plan) {
  return (uint)(((ulong)item(plan) * 2147483647U + plan.salt) % plan.items);
}

static uint mixed_up(uint value) {
  value *= 2654435761U;
  return value ^ value >> 15;
}

kernel void scatter(global const uint *x, global uint *y, struct plan plan) {
  y[shuffled(plan)] = mixed_up(x[item(plan)]);
}

/* A third of the bytes are written with the value that they hold. */
kernel void bytes(global const uchar *x, global uchar *y, struct plan plan) {
  uint i = item(plan);
  y[shuffled(plan)] += (uchar)(x[i] % 3 ? x[i] : 0);
}

/* Every item raises the same flag, and most write back what was there. */
kernel void agree(global uint *x, global ulong *y, struct plan plan) {
  uint i = item(plan);
  x[0] = plan.salt;
  y[i] = y[i] & 6 ? y[i] : y[i] ^ (ulong)0xff << (i % 8 * 8);
}

/* If `x` is `y`, it must show the write. */
kernel void in_place(global const uint *x, global uint *y, struct plan plan) {
  uint i = item(plan);
  y[i] = mixed_up(y[i] + plan.salt);
  y[i] += 3 * x[i];
}

/* The arguments may overlap at any even distance. */
kernel void interleave(global ushort *x, global ushort *y, struct plan plan) {
  uint even = 2 * item(plan);
  uint odd = 2 * shuffled(plan) + 1;
  x[even] += (ushort)mixed_up(odd);
  y[odd] += x[even];
}

/* Two items share each struct. */
kernel void members(global const uint *x, global struct mixed *y, struct plan plan) {
  uint i = item(plan);
  y[i].tag += (uchar)x[i];
  y[i].big = y[i].big * 3 + x[i];
  global struct mixed *other = &y[shuffled(plan)];
  other->count ^= x[i];
  other->small += (ushort)i;
  other->last = (uchar)i;
}

kernel void histogram(global const uint *x, global uint *y, struct plan plan) {
  atomic_add(&y[x[item(plan)] % 2], plan.salt);
}

static void record_axes(global uint *out, struct plan plan) {
  for (uint i = 0; i < 3; i++)
    record_axis(out + i * IDS_PER_AXIS, plan.axes[i]);
}

kernel void ids(global const uint *x, global uint *y, struct plan plan) {
  global uint *out = y + item(plan) * IDS_PER_ITEM;
  out[0] = get_work_dim() ^ x[0];
  record_axis(out + 1, 0);
  record_axes(out + 1 + IDS_PER_AXIS, plan);
}

kernel void far_axis(global uint *out, uint axis) {
  record_axis(out + get_global_id(0) * IDS_PER_AXIS, axis);
}

static uint group_name(struct plan plan) {
  uint name = 0;
  for (uint i = 0; i < 4; i++)
    name = mixed_up(name + (uint)get_group_id(plan.axes[i]));
  return name;
}

/* Asks for its group, but not about the whole grid. */
kernel void tiles(global const uint *x, global uint *y, struct plan plan) {
  local uint tile[LARGEST_GROUP];
  size_t size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  size_t self =
      get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
  tile[self] = x[item(plan)];
  barrier(CLK_LOCAL_MEM_FENCE);
  y[item(plan)] = tile[size - 1 - self] + group_name(plan);
}

/* Each of eight items changes another byte of one word, so a merge by bytes would make a value that
 * none wrote. `runs` shows whether an item's work counted twice. */
kernel void contested(global ulong *word, global uint *runs, ulong before) {
  size_t i = get_global_id(0);
  *word = before ^ (ulong)0xff << 8 * i;
  runs[i]++;
}
