kernel void scale(global const float *x, global float *y, float a) {
  y[get_global_id(0)] = a * x[get_global_id(0)];
}

/* 16 KiB of local memory. */
__attribute__((reqd_work_group_size(16, 4, 1))) kernel void tiled(global float *x) {
  local float tile[4096];
  size_t thread = get_local_id(1) * 16 + get_local_id(0);
  for (size_t i = thread; i < 4096; i += 64)
    tile[i] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[thread] = tile[(int)x[thread] & 4095];
}

kernel void staged(global int *x, local int *stage) {
  stage[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = stage[0] + get_num_groups(0);
}

kernel void counting(global int *total) {
  atomic_inc(total);
}

/* 1 KiB of stack, since the index is not known. */
kernel void stacked(global int *x) {
  int table[256];
  for (int i = 0; i < 256; i++)
    table[i] = x[i];
  table[x[256] & 255]++;
  x[get_global_id(0)] = table[x[257] & 255];
}

#ifdef EXTRA
kernel void extra(void) {}
#endif
