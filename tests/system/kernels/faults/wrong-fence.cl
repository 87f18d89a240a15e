// Threads exchange through global memory across a barrier that fences only local memory.
// launch: --global 64 --local 32 board=zeros:64 out=zeros:64
// expect: race
// says: board
kernel void k(global int *board, global int *out) {
  int i = get_global_id(0);
  board[i] = i + 1; // FAULT
#ifdef FIXED
  barrier(CLK_GLOBAL_MEM_FENCE);
#else
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  out[i] = board[i ^ 1]; // FAULT
}
