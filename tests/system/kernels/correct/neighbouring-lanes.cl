// Threads own single lanes of vectors.
// launch: --global 64 --local 32 quads=zeros:16 out=zeros:64
kernel void k(global int4 *quads, global int *out) {
  local uchar2 pairs[16];
  int i = get_global_id(0), item = get_local_id(0);
  switch (i % 4) {
  case 0: quads[i / 4].x += i; break;
  case 1: quads[i / 4].y = i; break;
  case 2: quads[i / 4].z = quads[i / 4].z + i; break;
  default: quads[i / 4].w = i;
  }
  if (item % 2)
    pairs[item / 2].x = item;
  else
    pairs[item / 2].y = item;
  barrier(CLK_LOCAL_MEM_FENCE);
  uchar2 both = pairs[15 - item / 2];
  out[i] = both.x * both.y;
}
