#ifndef cl_khr_int64_base_atomics
#error "the device has no 64-bit atomics"
#endif
kernel void probe(global uint *out) {
  out[get_global_id(0)] = 1;
}
