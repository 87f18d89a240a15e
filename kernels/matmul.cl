/* c = a b, for row-major matrices of any size: a is m by k, b is k by n, and c is m by n.
 * In matmul and matmul_tiled a work item computes one element of c: launch them with --items n,m.
 * In the two fast ones it computes 64: launch those with an eighth of n and of m, rounded up. */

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

enum { BLOCK = 8 };

/* For CPUs. An item keeps eight rows of eight sums in vector registers. */
kernel void matmul_vector(uint m, uint n, uint k, global const float *a, global const float *b,
                          global float *c) {
  size_t left = get_global_id(0) * BLOCK;
  size_t top = get_global_id(1) * BLOCK;
  if (top + BLOCK > m || left + BLOCK > n) {
    for (size_t row = top; row < min(top + BLOCK, (size_t)m); row++) {
      for (size_t column = left; column < min(left + BLOCK, (size_t)n); column++) {
        float sum = 0.0f;
        for (size_t i = 0; i < k; i++)
          sum += a[row * k + i] * b[i * n + column];
        c[row * n + column] = sum;
      }
    }
    return;
  }
  float8 sums[BLOCK] = {0};
  for (size_t i = 0; i < k; i++) {
    float8 across = vload8(0, b + i * n + left);
#pragma unroll
    for (int row = 0; row < BLOCK; row++)
      sums[row] += a[(top + row) * k + i] * across;
  }
#pragma unroll
  for (int row = 0; row < BLOCK; row++)
    vstore8(sums[row], 0, c + (top + row) * n + left);
}

enum { SIDE = 16, SPAN = SIDE * BLOCK, DEPTH = 8 };

/* Four elements of a row, from a column that is a multiple of four; zeros past the edges. */
float4 load_quad(global const float *matrix, uint rows, uint columns, uint row, uint column) {
  if (row >= rows || column >= columns)
    return 0.0f;
  global const float *at = matrix + (size_t)row * columns + column;
  if (columns % 4 == 0)
    return *(global const float4 *)at;
  uint left = columns - column;
  return (float4)(at[0], left > 1 ? at[1] : 0.0f, left > 2 ? at[2] : 0.0f, left > 3 ? at[3] : 0.0f);
}

void store_quad(global float *matrix, uint rows, uint columns, uint row, uint column, float4 quad) {
  if (row >= rows || column >= columns)
    return;
  global float *at = matrix + (size_t)row * columns + column;
  if (columns % 4 == 0) {
    *(global float4 *)at = quad;
    return;
  }
  for (uint i = 0; i < min(columns - column, 4U); i++, quad = quad.yzwx)
    at[i] = quad.x;
}

/* For GPUs. A group computes a square of c from strips of a and b in local memory, and fetches the
 * next strips meanwhile. An item's elements are four squares of four, half a span apart, and 32
 * neighbouring items lie eight across and four down, so that they read few different float4s. */
__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void matmul_blocked(uint m, uint n, uint k, global const float *a, global const float *b,
                           global float *c) {
  local float4 a_strips[2][DEPTH][SPAN / 4 + 1]; /* transposed, and padded to spread over banks */
  local float4 b_strips[2][DEPTH][SPAN / 4];
  uint left = (get_global_id(0) - get_local_id(0)) * BLOCK;
  uint top = (get_global_id(1) - get_local_id(1)) * BLOCK;
  uint item = get_local_id(1) * SIDE + get_local_id(0);
  uint x = item % 8 + item / 32 % 2 * 8;
  uint y = item / 8 % 4 + item / 64 * 4;
  float8 sums[BLOCK] = {0};

  /* Each round fetches a strip and multiplies the one before. */
  for (uint first = 0, next = 0; first < k + DEPTH; first += DEPTH, next ^= 1) {
    uint depth = item % 2 * 4;
    float4 a_quad = load_quad(a, m, k, top + item / 2, first + depth);
    float4 b_quad = load_quad(b, k, n, first + item / 32, left + item % 32 * 4);
    if (first > 0) {
#pragma unroll
      for (uint i = 0; i < DEPTH; i++) {
        float8 down = (float8)(a_strips[next ^ 1][i][y], a_strips[next ^ 1][i][y + SIDE]);
        float8 across = (float8)(b_strips[next ^ 1][i][x], b_strips[next ^ 1][i][x + SIDE]);
        sums[0] += down.s0 * across, sums[1] += down.s1 * across;
        sums[2] += down.s2 * across, sums[3] += down.s3 * across;
        sums[4] += down.s4 * across, sums[5] += down.s5 * across;
        sums[6] += down.s6 * across, sums[7] += down.s7 * across;
      }
    }
    ((local float *)a_strips[next][depth])[item / 2] = a_quad.x;
    ((local float *)a_strips[next][depth + 1])[item / 2] = a_quad.y;
    ((local float *)a_strips[next][depth + 2])[item / 2] = a_quad.z;
    ((local float *)a_strips[next][depth + 3])[item / 2] = a_quad.w;
    b_strips[next][item / 32][item % 32] = b_quad;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (uint i = 0; i < BLOCK; i++) {
    uint row = top + i / 4 * (SPAN / 2) + y * 4 + i % 4;
    store_quad(c, m, n, row, left + x * 4, sums[i].lo);
    store_quad(c, m, n, row, left + SPAN / 2 + x * 4, sums[i].hi);
  }
}
