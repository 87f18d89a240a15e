/* How a job's threads are arranged on its device: which form of the kernel runs them, how large
 * their frames and their groups' local memory are, and how many groups go into one launch.
 *
 * The sizes start as the compiler gave them. Local arguments and instruments then add to them, and
 * layout_settle() derives the rest. Nothing changes after that, so every build of the job agrees on
 * where things lie, and a thread that has stopped in one build can go on in another. */
#pragma once

#include "daemon/worker/device/device.h"
#include "daemon/worker/expr/debuggee.h"

struct layout {
  size_t frame_bytes; /* of a thread */
  size_t local_bytes; /* of a group */
  /* What instruments add to local memory lies from here to its end. See runtime.cl. */
  size_t instrument_locals_at;

  bool serial_groups;     /* one work item runs a whole group: cpu_form.cl, and not gpu_form.cl */
  bool shared;            /* the slots lie on the host's pages */
  bool real_local_memory; /* running groups use the device's local memory, and not their slots' */
  uint32_t interleave;    /* the frames of so many threads alternate, a FRAME_GRANULE at a time */
  uint32_t slot_threads;  /* the group size, rounded up to a multiple of that */
  uint64_t max_launch_threads;
  uint32_t max_launch_groups;
};

void layout_init(struct layout *layout, const Hd__Resumable *map);

/* Each makes room for `bytes` more, which is a multiple of 8, and gives the offset of that room. */
size_t layout_add_to_frames(struct layout *layout, size_t bytes);
size_t layout_add_to_locals(struct layout *layout, size_t bytes);

/* Without `in_place`, even a CPU keeps the slots in memory of its own, as a GPU does. */
void layout_settle(struct layout *layout, const struct launch_facts *facts,
                   const struct device *device, bool in_place);
