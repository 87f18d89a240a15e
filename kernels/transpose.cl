/* b is the transpose of a, for row-major matrices of any size: a is `rows` by `columns`.
 * Launch it with --items columns,rows. */

#ifndef TILE
#define TILE 16
#endif

/* A group turns one tile over in local memory, so that it both reads and writes along rows. */
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void transpose(uint rows, uint columns, global const float *a, global float *b) {
  local float tile[TILE][TILE + 1]; /* the spare column spreads each column over the banks */
  size_t x = get_local_id(0);
  size_t y = get_local_id(1);
  size_t left = get_group_id(0) * TILE;
  size_t top = get_group_id(1) * TILE;
  if (top + y < rows && left + x < columns)
    tile[y][x] = a[(top + y) * columns + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (left + y < columns && top + x < rows)
    b[(left + y) * rows + top + x] = tile[x][y];
}
