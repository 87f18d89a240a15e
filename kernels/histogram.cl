/* Adds to `counts` how many of the first n elements of x fall in each of `bins` equal parts of the
 * range from `low` to `high`, both included. NaNs and values outside it are not counted.
 * Launch it with any number of groups of any size, counts=zeros:BINS and tally=local:BINS.
 * A group counts in local memory, so give each item many elements. */
kernel void histogram(uint n, uint bins, float low, float high, global const float *x,
                      global uint *counts, local uint *tally) {
  for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0))
    tally[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  float scale = bins / (high - low);
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) {
    float value = x[i];
    if (value >= low && value <= high) {
      uint bin = min(convert_uint_sat((value - low) * scale), bins - 1);
      atomic_inc(&tally[bin]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0))
    if (tally[bin] > 0)
      atomic_add(&counts[bin], tally[bin]);
}
