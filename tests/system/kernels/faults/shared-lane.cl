// Two threads store swizzles of one vector that overlap in a lane.
// launch: --global 32 --local 16 points=zeros:16
// expect: race
// says: points
kernel void k(global float4 *points) {
  int i = get_global_id(0);
  if (i % 2 == 0)
    points[i / 2].xy = (float2)(1, 2); // FAULT
  else
#ifdef FIXED
    points[i / 2].zw = (float2)(3, 4);
#else
    points[i / 2].yz = (float2)(3, 4); // FAULT
#endif
}
