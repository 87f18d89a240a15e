// A stencil's halo runs off one local array, towards the next.
// launch: --global 64 --local 32 in=iota:64 out=zeros:64
// expect: out-of-bounds
// threads: 2
// says: heights
kernel void k(global const float *in, global float *out) {
  local float heights[32];
  local float weights[32];
  int i = get_local_id(0);
  heights[i] = in[get_global_id(0)];
  weights[i] = 0.5f;
  barrier(CLK_LOCAL_MEM_FENCE);
  int right = i + 1;
#ifdef FIXED
  right = min(right, 31);
#endif
  out[get_global_id(0)] = weights[i] * heights[right]; // FAULT
}
