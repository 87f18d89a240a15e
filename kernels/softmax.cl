/* y = exp(x) / sum(exp(x)) along each row of a row-major matrix. A group takes one row, so launch
 * it with --groups rows, any --local, and 'partial=local:$local'. */

typedef enum { MAXIMUM, SUM } reduction_kind;

/* Combines one value from each item of the group, and gives all of them the result. */
float reduce_group(reduction_kind kind, float value, local float *partial) {
  uint item = get_local_id(0);
  partial[item] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint count = get_local_size(0); count > 1;) {
    uint kept = (count + 1) / 2;
    if (item + kept < count) {
      float other = partial[item + kept];
      partial[item] = kind == SUM ? partial[item] + other : fmax(partial[item], other);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    count = kept;
  }
  float result = partial[0];
  barrier(CLK_LOCAL_MEM_FENCE); /* before anyone uses `partial` again */
  return result;
}

kernel void softmax(uint rows, uint columns, global const float *x, global float *y,
                    local float *partial) {
  size_t row = get_group_id(0);
  if (row >= rows)
    return;
  x += row * columns;
  y += row * columns;
  size_t item = get_local_id(0);
  size_t size = get_local_size(0);

  /* Subtracting the largest element changes no quotient, and keeps exp from overflowing. */
  float largest = -INFINITY;
  for (size_t i = item; i < columns; i += size)
    largest = fmax(largest, x[i]);
  largest = reduce_group(MAXIMUM, largest, partial);

  float sum = 0.0f;
  for (size_t i = item; i < columns; i += size) {
    float power = exp(x[i] - largest);
    y[i] = power;
    sum += power;
  }
  sum = reduce_group(SUM, sum, partial);

  for (size_t i = item; i < columns; i += size)
    y[i] /= sum;
}
