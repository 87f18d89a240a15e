// Threads own single bytes, halves and members of what others write beside them.
// launch: --global 64 --local 32 bytes=zeros:64 halves=zeros:64 out=zeros:64
typedef struct {
  uchar tag;
  short weight;
} record;
kernel void k(global uchar *bytes, global short *halves, global int *out) {
  local record records[16];
  int i = get_global_id(0), item = get_local_id(0);
  bytes[i] += i;
  halves[i] = bytes[i] + 1;
  if (item % 2)
    records[item / 2].tag = item;
  else
    records[item / 2].weight = item;
  barrier(CLK_LOCAL_MEM_FENCE);
  record whole = records[15 - item / 2];
  out[i] = whole.tag + whole.weight;
}
