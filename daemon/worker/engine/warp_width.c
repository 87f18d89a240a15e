#include "daemon/worker/engine/warp_width.h"

#include "daemon/worker/device/sub_groups.h"
#include "proto/messages/rules.h"

static uint32_t simulated_size(const struct launch_facts *facts, const struct device *device) {
  if (!device->is_cpu)
    return 1;
  uint32_t native = sub_groups_native_size(device, facts->grid.local);
  return native ? native : facts->vector_width;
}

bool warp_width_settle(struct launch_facts *facts, const struct device *device, uint32_t asked) {
  const Hd__Resumable *map = facts->map;
  bool simulates = map->warps == HD__WARPS__SIMULATED_WARPS;
  uint32_t required = map->required_sub_group_size;
  if (required > MAX_VECTOR_WIDTH)
    return fail_with(HD__STATUS__LIMIT, "a warp can have %d lanes", MAX_VECTOR_WIDTH);
  if (required && required != facts->vector_width && !simulates)
    return fail_with(HD__STATUS__UNSUPPORTED,
                     "kernel %s requires sub-groups of %u, but this device's warps have %u lanes\n"
                     "a CPU can run warps of any width",
                     map->kernel, required, facts->vector_width);
  if (required)
    facts->vector_width = required;
  else if (map->has_sub_groups && simulates && !asked)
    facts->vector_width = simulated_size(facts, device);
  if (simulates && facts->vector_width > 1 && !device->is_cpu)
    return fail_with(HD__STATUS__UNSUPPORTED, "this device's driver cannot simulate warps");
  return true;
}
