/* A thread's coordinates, under the names of Intel's graphics offload. Each takes a dimension, 0
 * for x to 2 for z, and gives an int. They describe the whole job, however it is split.
 *
 * They are macros, so that stepping does not enter them. */
#pragma once

#define _gfx_gpgpu_group_count(dimension) ((int)get_num_groups(dimension))
#define _gfx_gpgpu_group_id(dimension) ((int)get_group_id(dimension))
#define _gfx_gpgpu_local_size(dimension) ((int)get_local_size(dimension))
#define _gfx_gpgpu_local_id(dimension) ((int)get_local_id(dimension))
