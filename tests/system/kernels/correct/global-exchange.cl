// A group exchanges through global memory, in rounds, with the right fence.
// launch: --global 8,4,2 --local 4,2,2 board=zeros:64 table=iota:4 out=zeros:64
int exchange(global int *board, int item, int value) {
  board[item] = value;
  barrier(CLK_GLOBAL_MEM_FENCE);
  int taken = board[(item + 5) % 16];
  barrier(CLK_GLOBAL_MEM_FENCE);
  return taken;
}
kernel void k(global int *board, global int *table, global int *out) {
  int item = (get_local_id(2) * 2 + get_local_id(1)) * 4 + get_local_id(0);
  int group = get_group_id(1) * 2 + get_group_id(0);
  int value = item;
  for (int round = 0; round < 4; round++)
    value = exchange(board + 16 * group, item, value) + table[round];
  out[16 * group + item] = value;
}
