#ifndef cl_khr_fp64
#error "the device has no doubles"
#endif
kernel void probe(global uint *out) {
  out[get_global_id(0)] = 1;
}
