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
#ifndef POCL_DEVICE_ADDRESS_BITS
size_t heddle_job_group_id(uint axis) {
  if (axis >= get_work_dim())
    return get_group_id(axis);
  uint before = (uint)(get_global_offset(axis) - heddle_job_offset(axis));
  return get_group_id(axis) + before / (uint)get_local_size(axis);
}
#else
/* PoCL cannot be asked for the offset. In a launch narrower than 65,535 items it tells LLVM that
 * the offset is that small too, so a division may be done in 16 bits. And 3.1 leaves the offset
 * unresolved if the axis is not a constant. A global id has neither fault. */
size_t heddle_job_group_id(uint axis) {
  if (axis >= get_work_dim())
    return get_group_id(axis);
  size_t first = heddle_on_axis(axis, get_global_id(0) - get_local_id(0),
                                get_global_id(1) - get_local_id(1),
                                get_global_id(2) - get_local_id(2), 0);
  return (uint)(first - heddle_on_axis(axis, HEDDLE_JOB_OFFSET, 0)) / (uint)get_local_size(axis);
}
#endif

#undef get_group_id
#define get_group_id heddle_job_group_id
