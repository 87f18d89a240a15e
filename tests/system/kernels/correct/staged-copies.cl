// Asynchronous copies and vector loads reach exactly to the ends of their objects.
// launch: --global 32 --local 16 in=iota:96 out=zeros:64
kernel void k(global const float *in, global float *out) {
  local float staged[48], results[16];
  int item = get_local_id(0), group = get_group_id(0);
  event_t copied = async_work_group_copy(staged, in + 48 * group, 48, 0);
  wait_group_events(1, &copied);
  float3 triple = vload3(15 - item, staged);
  float parts[4];
  vstore3(triple, 0, parts + 1);
  results[item] = parts[1] + parts[2] * parts[3];
  barrier(CLK_LOCAL_MEM_FENCE);
  copied = async_work_group_strided_copy(out + 32 * group + 1, results, 16, 2, 0);
  wait_group_events(1, &copied);
}
