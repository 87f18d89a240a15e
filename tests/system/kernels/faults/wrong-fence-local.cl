// A helper's barrier fences global memory, but the tile is local.
// launch: --global 8,8 --local 4,4 in=iota:64 out=zeros:64
// expect: race
// says: tile
void synchronise(cl_mem_fence_flags flags) {
  barrier(flags);
}
kernel void k(global const float *in, global float *out) {
  local float tile[4][4];
  int x = get_local_id(0), y = get_local_id(1);
  int at = get_global_id(1) * 8 + get_global_id(0);
  tile[y][x] = in[at]; // FAULT
#ifdef FIXED
  synchronise(CLK_LOCAL_MEM_FENCE);
#else
  synchronise(CLK_GLOBAL_MEM_FENCE);
#endif
  out[at] = tile[x][y]; // FAULT
}
