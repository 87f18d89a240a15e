// The right-hand neighbour of a tile's last column is the start of the next row.
// launch: --global 16,8 --local 8,4 in=iota:8x16 out=zeros:8x16
// expect: out-of-bounds
// threads: 12
// says: tile
kernel void k(global const short *in, global short *out) {
  local short tile[4][8];
  int x = get_local_id(0), y = get_local_id(1);
  int at = get_global_id(1) * 16 + get_global_id(0);
  tile[y][x] = in[at];
  barrier(CLK_LOCAL_MEM_FENCE);
#ifdef FIXED
  if (x == 7) return;
#endif
  if (y < 3) out[at] = tile[y][x + 1] - tile[y + 1][x]; // FAULT
}
