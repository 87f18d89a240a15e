// A member that was never set stays unset in a copy of its struct.
// launch: --global 32 --local 16 in=iota:32 out=zeros:32
// expect: uninitialized
// threads: 10
typedef struct {
  float distance;
  int object;
} hit;
hit trace(float x) {
  hit nearest;
  nearest.distance = x;
#ifdef FIXED
  nearest.object = -1;
#endif
  if (x >= 10) nearest.object = 1;
  return nearest;
}
kernel void k(global const float *in, global int *out) {
  hit found = trace(in[get_global_id(0)]);
  hit copy = found;
  out[get_global_id(0)] = copy.object + 1; // FAULT
}
