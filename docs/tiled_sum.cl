/* Sums x, leaving one total for each group in `sums`. It has a bug, which tutorial.md finds. */
kernel void tiled_sum(global const float *x, global float *sums, local float *tile) {
  uint item = get_local_id(0);
  tile[item] = x[get_global_id(0)];
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < stride)
      tile[item] += tile[item + stride];
  }
  if (item == 0)
    sums[get_group_id(0)] = tile[0];
}
