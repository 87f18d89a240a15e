/* Follows group_prelude.cl for a kernel that asks about the whole grid, which a batch knows nothing
 * of. The daemon defines HEDDLE_JOB_SIZE and HEDDLE_JOB_GROUPS. */
size_t heddle_job_size(uint axis) {
  return heddle_on_axis(axis, HEDDLE_JOB_SIZE, get_global_size(axis));
}

size_t heddle_job_groups(uint axis) {
  return heddle_on_axis(axis, HEDDLE_JOB_GROUPS, get_num_groups(axis));
}

#undef get_global_offset
#undef get_global_size
#undef get_num_groups
#define get_global_offset heddle_job_offset
#define get_global_size heddle_job_size
#define get_num_groups heddle_job_groups
