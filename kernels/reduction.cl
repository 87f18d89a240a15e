/* Sums the first n elements of x, leaving one partial sum for each group in `sums`.
 * Launch it with any number of groups of any size, and 'partial=local:$local'. With --groups 1,
 * sums[0] is the total, so a long array takes two launches: the second sums the first's sums. */
kernel void reduction(uint n, global const float *x, global float *sums, local float *partial) {
  uint item = get_local_id(0);
  float sum = 0.0f;
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
    sum += x[i];
  partial[item] = sum;

  /* Each round folds the upper half onto the lower. The middle one of an odd count stays. */
  for (uint count = get_local_size(0); count > 1;) {
    uint kept = (count + 1) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item + kept < count)
      partial[item] += partial[item + kept];
    count = kept;
  }
  if (item == 0)
    sums[get_group_id(0)] = partial[0];
}
