// Partly set structs and vectors are copied, passed and returned, and only their set parts used.
// launch: --global 32 --local 16 in=iota:32 out=zeros:32
typedef struct {
  char kind;
  float value;
  int spare[3];
} token;
token make(float value) {
  token made;
  made.kind = 1;
  made.value = value;
  return made;
}
float worth(token given) {
  return given.kind ? given.value : given.spare[0];
}
float4 widen(float x) {
  float4 wide;
  wide.x = x;
  wide.z = 2 * x;
  return wide;
}
kernel void k(global const float *in, global float *out) {
  local token tokens[16];
  int item = get_local_id(0);
  tokens[item] = make(in[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  float4 wide = widen(worth(tokens[15 - item]));
  float4 copy = wide;
  float2 used = copy.xz;
  float3 triple;
  triple.xy = used;
  float whole;
  triple.z = fract(used.x * 0.25f, &whole);
  triple.z += whole;
  out[get_global_id(0)] = dot(triple, triple + 1);
}
