/* Goes before a program that is run in batches. A batch is a launch whose global offset is its
 * place in the job, so global ids are right already, and the group id follows from the offset.
 * Drivers differ on axes past the third, so those get the driver's own answer.
 * The daemon defines HEDDLE_JOB_OFFSET. */
size_t heddle_on_axis(uint axis, size_t x, size_t y, size_t z, size_t beyond) {
  return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : beyond;
}

size_t heddle_job_offset(uint axis) {
  return heddle_on_axis(axis, HEDDLE_JOB_OFFSET, get_global_offset(axis));
}

/* The daemon cuts only jobs whose ids fit 32 bits, where division is much quicker. */
size_t heddle_job_group_id(uint axis) {
  if (axis >= get_work_dim())
    return get_group_id(axis);
  uint before = (uint)(get_global_offset(axis) - heddle_job_offset(axis));
#ifdef POCL_DEVICE_ADDRESS_BITS
  /* In a launch narrower than 65,535 items, PoCL tells LLVM that the offset is that small too, and
   * LLVM 18 then divides in 16 bits. This adds zero, but LLVM cannot know that. */
  before += ((uint)get_group_id(axis) / (uint)get_num_groups(axis)) << 16;
#endif
  return get_group_id(axis) + before / (uint)get_local_size(axis);
}

#undef get_group_id
#define get_group_id heddle_job_group_id
