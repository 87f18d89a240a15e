// Pointers leave their objects without being used there, and are chosen and swapped at run time.
// launch: --global 32 --local 16 in=iota:128 out=zeros:32
int total(global const int *first, global const int *end) {
  int sum = 0;
  while (first != end) sum += *first++;
  return sum;
}
kernel void k(global const int *in, global int *out) {
  local int front[16], back[16];
  int i = get_global_id(0), item = get_local_id(0);
  global const int *from_one = in - 1;
  int grid[2][3];
  int *flat = (int *)grid;
  for (int j = 0; j < 6; j++) flat[j] = from_one[i + j + 1];
  local int *sides[2] = {front, back};
  front[item] = total(in + 4 * i, &in[4 * i + 4]) + grid[1][2];
  for (int round = 0; round < 3; round++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    sides[~round & 1][item] = sides[round & 1][(item + 1) % 16];
  }
  out[i] = back[item] + (i > 0 && in[i - 1] > 3 ? in[i - 1] : 0);
}
