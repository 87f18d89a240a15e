/* The work-item functions, on grids with offsets.
 * Launch: --global 6,4,4 --local 3,2,2 --offset 5,70000,9
 * Launch: --global 15,6 --local 5,3 --offset 1000,1
 * Launch: --global 3 --local 1 */
#include "slots.h"

/* Axes past the grid's last have ids of 0 and sizes of 1. */
#define AXES(function) (ulong3)(function(0), function(1), function(2))

kernel void grid(global const uint *in, global slot *out) {
  BEGIN;
  local ulong ids[2][3][5];
  SLOT(uint) = get_work_dim();
  SLOT(ulong3) = AXES(get_global_id);
  SLOT(ulong3) = AXES(get_global_size);
  SLOT(ulong3) = AXES(get_global_offset);
  SLOT(ulong3) = AXES(get_local_id);
  SLOT(ulong3) = AXES(get_local_size);
  SLOT(ulong3) = AXES(get_group_id);
  SLOT(ulong3) = AXES(get_num_groups);
  uint axis = in[0] % 3;
  SLOT(ulong4) = (ulong4)(get_global_id(axis), get_local_id(axis), get_group_id(axis),
                          get_global_offset(axis));
  SLOT(ulong3) = (ulong3)(get_global_size(axis), get_local_size(axis), get_num_groups(axis));

  ulong3 item = AXES(get_local_id);
  ulong3 opposite = AXES(get_local_size) - 1 - item;
  ids[item.z][item.y][item.x] = thread;
  barrier(CLK_LOCAL_MEM_FENCE);
  SLOT(ulong) = ids[opposite.z][opposite.y][opposite.x];
}
