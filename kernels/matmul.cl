/* c = a b, for row-major matrices of any size: a is m by k, b is k by n, and c is m by n.
 * Each work item computes one element of c, so launch either kernel with --items n,m. */

kernel void matmul(uint m, uint n, uint k, global const float *a, global const float *b,
                   global float *c) {
  size_t column = get_global_id(0);
  size_t row = get_global_id(1);
  if (row >= m || column >= n)
    return;
  float sum = 0.0f;
  for (size_t i = 0; i < k; i++)
    sum += a[row * k + i] * b[i * n + column];
  c[row * n + column] = sum;
}

#ifndef TILE
#define TILE 16
#endif

/* A group stages square tiles of a and b in local memory, and so reads each element from global
 * memory once instead of TILE times. Items past the edge of c still load, and reach the barriers. */
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void matmul_tiled(uint m, uint n, uint k, global const float *a, global const float *b,
                         global float *c) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  size_t column = get_global_id(0);
  size_t row = get_global_id(1);
  size_t x = get_local_id(0);
  size_t y = get_local_id(1);
  float sum = 0.0f;
  for (size_t first = 0; first < k; first += TILE) {
    a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0.0f;
    b_tile[y][x] = first + y < k && column < n ? b[(first + y) * n + column] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < TILE; i++)
      sum += a_tile[y][i] * b_tile[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n)
    c[row * n + column] = sum;
}
