// A view keeps a pointer in a struct, and its stride takes the last row out of the buffer.
// launch: --global 8,8 --local 4,4 in=iota:64 out=zeros:64
// expect: out-of-bounds
// threads: 7
typedef struct {
  global const float *data;
  int stride;
} view;
float element(view v, int x, int y) {
  return v.data[y * v.stride + x]; // FAULT
}
kernel void k(global const float *in, global float *out) {
  view v = {in, 9};
#ifdef FIXED
  v.stride = 8;
#endif
  int x = get_global_id(0), y = get_global_id(1);
  out[y * 8 + x] = element(v, x, y);
}
