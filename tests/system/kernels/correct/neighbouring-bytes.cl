// Threads own single bytes, halves, lanes and members of what others write beside them.
// launch: --global 64 --local 32 bytes=zeros:64 halves=zeros:64 quads=zeros:16 out=zeros:64
typedef struct {
  uchar tag;
  short weight;
} record;
kernel void k(global uchar *bytes, global short *halves, global int4 *quads, global int *out) {
  local record records[16];
  local uchar2 pairs[16];
  int i = get_global_id(0), item = get_local_id(0);
  bytes[i] += i;
  halves[i] = bytes[i] + 1;
  switch (i % 4) {
  case 0: quads[i / 4].x += i; break;
  case 1: quads[i / 4].y = i; break;
  case 2: quads[i / 4].z = quads[i / 4].z + i; break;
  default: quads[i / 4].w = i;
  }
  if (item % 2) {
    records[item / 2].tag = item;
    pairs[item / 2].x = item;
  } else {
    records[item / 2].weight = item;
    pairs[item / 2].y = item;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  record whole = records[15 - item / 2];
  uchar2 both = pairs[15 - item / 2];
  out[i] = whole.tag + whole.weight + both.x * both.y;
}
