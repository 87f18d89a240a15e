#include "daemon/worker/engine/layout.h"

#include <sys/param.h>

enum {
  /* The width of NVIDIA's warps. When a warp's threads use one variable, they touch adjacent
   * bytes. */
  GPU_INTERLEAVE = 32,
  /* The local memory that is left for gpu_form.cl's own variables. */
  VOTING_BYTES = 128,
  /* PoCL generates code again for a grid of 65535 or more. */
  MAX_SERIAL_GROUPS = 65534,
};

void layout_init(struct layout *layout, const Hd__Resumable *map) {
  *layout = (struct layout){.frame_bytes = map->frame_bytes,
                            .local_bytes = roundup(map->local_bytes, (size_t)LOCAL_ALIGNMENT)};
}

size_t layout_add_to_frames(struct layout *layout, size_t bytes) {
  layout->frame_bytes += bytes;
  return layout->frame_bytes - bytes;
}

size_t layout_add_to_locals(struct layout *layout, size_t bytes) {
  layout->local_bytes += bytes;
  return layout->local_bytes - bytes;
}

/* A large launch takes long to end and needs many slots, but each launch costs a round trip. So a
 * launch is limited in threads and in bytes, as long as every compute unit gets a group. */
static void limit_launches(struct layout *layout, const struct launch_facts *facts,
                           const struct device *device) {
  bool serial = layout->serial_groups;
  uint64_t max_bytes = serial ? UINT64_C(32) << 20 : UINT64_C(512) << 20;
  layout->max_launch_threads = serial ? UINT64_C(1) << 20 : UINT64_C(1) << 24;
  uint64_t groups =
      MIN(layout->max_launch_threads / layout->slot_threads,
          max_bytes / (layout->slot_threads * layout->frame_bytes + layout->local_bytes));
  groups = MIN(MAX(groups, device->compute_units), facts->groups);
  layout->max_launch_groups = (uint32_t)(serial ? MIN(groups, MAX_SERIAL_GROUPS) : groups);
}

void layout_settle(struct layout *layout, const struct launch_facts *facts,
                   const struct device *device, bool in_place) {
  layout->local_bytes = roundup(layout->local_bytes, (size_t)LOCAL_ALIGNMENT);
  layout->serial_groups = device->is_cpu;
  layout->shared = device->is_cpu && in_place;
  layout->real_local_memory = !device->is_cpu && layout->local_bytes &&
                              layout->local_bytes + VOTING_BYTES <= device->local_memory_bytes;
  layout->interleave = layout->shared ? 1 : GPU_INTERLEAVE;
  layout->slot_threads = roundup(facts->group_size, layout->interleave);
  limit_launches(layout, facts, device);
}
