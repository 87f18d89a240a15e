// Each thread reports its sizes and ids, and those of the thread opposite in its group.
kernel void shapes(global int *out) {
  local int ids[64];
  int size = get_local_size(0) * get_local_size(1);
  int own = get_local_linear_id();
  global int *row = out + 6 * get_global_linear_id();
  ids[own] = get_global_linear_id();
  barrier(CLK_LOCAL_MEM_FENCE);
  row[0] = own; // STORE
  row[1] = ids[size - 1 - own];
  row[2] = 10 * get_local_size(1) + get_local_size(0);
  row[3] = 10 * get_enqueued_local_size(1) + get_enqueued_local_size(0);
  row[4] = 10 * get_num_groups(1) + get_num_groups(0);
  row[5] = 10 * get_global_size(1) + get_global_size(0);
}

// The last thread of a grid of 7 by 5 strays, and misses a barrier.
kernel void corner(global const int *in, global int *out) {
  local int tile[12];
  event_t copied = async_work_group_copy(tile, in, 12, 0);
  wait_group_events(1, &copied);
  out[get_global_linear_id()] = tile[get_local_linear_id()] + tile[11];
  if (get_global_linear_id() < 34)
    barrier(CLK_LOCAL_MEM_FENCE);
}
