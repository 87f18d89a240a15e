/* Id functions, called from a header that the prelude of a split never sees. */
#pragma once

enum { IDS_PER_AXIS = 7 };

static void record_axis(global uint *out, uint axis) {
  out[0] = (uint)get_global_id(axis);
  out[1] = (uint)get_local_id(axis);
  out[2] = (uint)get_group_id(axis);
  out[3] = (uint)get_global_size(axis);
  out[4] = (uint)get_local_size(axis);
  out[5] = (uint)get_num_groups(axis);
  out[6] = (uint)get_global_offset(axis);
}
