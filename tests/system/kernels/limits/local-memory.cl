#if LOCAL_MEMORY_BYTES <= 32768
#error "the device has little local memory"
#endif
kernel void probe(global uint *out) {
  out[get_global_id(0)] = 1;
}
