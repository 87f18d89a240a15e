// Whole groups leave early or skip barriers, and variables are set on every path that reads them.
// launch: --global 96 --local 32 in=iota:96 out=zeros:96
kernel void k(global const int *in, global int *out) {
  local int cells[32];
  int i = get_global_id(0), item = get_local_id(0), group = get_group_id(0);
  if (group == 2) return;
  int sum = 0;
  for (int round = 0; round <= group + 1; round++) {
    int divisor;
    bool divides = (item + round) % 4 != 0;
    if (divides) divisor = (item + round) % 4;
    cells[item] = divides ? in[i] / divisor : round;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += cells[31 - item];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = sum;
}
