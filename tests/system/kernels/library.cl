/* Kernels for the system tests. */

kernel void add(global int *x, int amount) {
  x[get_global_id(0)] += amount;
}

/* Unlike additions, these steps give another result in another order. */
kernel void scramble(global uint *x, uint step) {
  x[get_global_id(0)] = x[get_global_id(0)] * 31 + step;
}

kernel void twice(global const int *in, global int *out) {
  out[get_global_id(0)] = 2 * in[get_global_id(0)];
}

kernel void write_then_read(global int *first, global int *second) {
  size_t i = get_global_id(0);
  first[i] = 7;
  second[i] += 1;
}

#ifdef cl_khr_fp64
kernel void scalars(global double *out, char c, uchar uc, short s, ushort us, int i, uint ui,
                    long l, ulong ul, float f, double d) {
  double values[] = {c, uc, s, us, i, ui, l, ul, f, d};
  for (int k = 0; k < 10; k++)
    out[k] = values[k];
}
#endif

typedef struct {
  char tag;
  float gain;
  short taps[3];
  long total;
} settings;

kernel void compound(global float *out, float3 v, settings s) {
  float values[] = {v.x, v.y, v.z, s.tag, s.gain, s.taps[0], s.taps[2], s.total};
  for (int k = 0; k < 8; k++)
    out[k] = values[k];
}

kernel void look_up(constant int *table, global int *x) {
  x[get_global_id(0)] = table[x[get_global_id(0)]];
}

kernel void is_null(global const int *maybe, global int *out) {
  out[0] = maybe ? 1 : 2;
}

kernel void reverse_groups(global int *x, local int *stage) {
  stage[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = stage[get_local_size(0) - 1 - get_local_id(0)];
}

/* Each item writes its global id and its group id, a byte for each axis. */
kernel void coordinates(global uint2 *out) {
  size_t index = 0;
  uint2 packed = 0;
  for (int axis = 2; axis >= 0; axis--) {
    index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    packed = packed << 8 | (uint2)(get_global_id(axis), get_group_id(axis));
  }
  out[index] = packed;
}

__attribute__((reqd_work_group_size(8, 1, 1))) kernel void in_eights(global int *x) {
  x[get_global_id(0)] = get_local_size(0);
}

kernel void say(int number) {
  printf("number %d\n", number);
}

kernel void crash(global int *x) {
  x[0] = 1;
  x[get_global_size(0) << 44] = 1;
}

/* Never ends while x[0] is zero. */
kernel void spin(volatile global int *x) {
  while (!x[0])
    x[1]++;
}
