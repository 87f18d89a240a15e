/* How many groups one of NVIDIA's multiprocessors holds at once. Each resource allows some number,
 * and the least of them counts. */
#include "client/lib/link/error.h"

#include <sys/param.h>

enum {
  KIB = 1024,
  WARP_SIZE = 32,
  MAX_GROUP_THREADS = 1024,
  UNIT_REGISTERS = 64 * KIB,
  REGISTER_GRAIN = 256, /* a warp gets its registers in multiples of this */
  MAX_THREAD_REGISTERS = 255,
  MOST_PARTITIONS = 4,
  DEFAULT_LOCAL_LIMIT = 48 * KIB,
};

/* What OpenCL does not tell of a compute unit. */
static const struct architecture {
  uint32_t major, minor;
  uint32_t warps;
  uint32_t groups;
  uint32_t partitions; /* of the register file; a warp lies within one */
  uint32_t group_kiloregisters;
  uint32_t local_kib;      /* from 7.0 on, the largest carve-out of the L1 cache */
  uint32_t local_grain;    /* a group gets its bytes in multiples of this */
  uint32_t local_reserved; /* bytes that the system takes for each group */
} architectures[] = {
    {5, 0, 64, 32, 4, 64, 64, 256, 0},     {5, 2, 64, 32, 4, 64, 96, 256, 0},
    {5, 3, 64, 32, 4, 32, 64, 256, 0},     {6, 0, 64, 32, 2, 64, 64, 256, 0},
    {6, 1, 64, 32, 4, 64, 96, 256, 0},     {6, 2, 64, 32, 4, 32, 64, 256, 0},
    {7, 0, 64, 32, 4, 64, 96, 256, 0},     {7, 2, 64, 32, 4, 64, 96, 256, 0},
    {7, 5, 32, 16, 4, 64, 64, 256, 0},     {8, 0, 64, 32, 4, 64, 164, 128, KIB},
    {8, 6, 48, 16, 4, 64, 100, 128, KIB},  {8, 7, 48, 16, 4, 64, 164, 128, KIB},
    {8, 9, 48, 24, 4, 64, 100, 128, KIB},  {9, 0, 64, 32, 4, 64, 228, 128, KIB},
    {10, 0, 64, 32, 4, 64, 228, 128, KIB}, {10, 1, 48, 24, 4, 64, 228, 128, KIB},
    {10, 3, 64, 32, 4, 64, 228, 128, KIB}, {11, 0, 48, 24, 4, 64, 228, 128, KIB},
    {12, 0, 48, 24, 4, 64, 100, 128, KIB}, {12, 1, 48, 24, 4, 64, 100, 128, KIB},
};

static uint64_t round_up(uint64_t value, uint64_t grain) {
  return (value + grain - 1) / grain * grain;
}

static const struct architecture *find_architecture(uint32_t major, uint32_t minor) {
  for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
    if (architectures[i].major == major && architectures[i].minor == minor)
      return &architectures[i];
  return NULL;
}

/* A launch is checked as if the group had as many warps in each of four partitions. */
static uint64_t max_registers(const struct architecture *unit,
                              const heddle_occupancy_options *group, uint64_t warps) {
  uint64_t budget = group->max_group_registers ? MIN(group->max_group_registers, UNIT_REGISTERS)
                                               : (uint64_t)unit->group_kiloregisters * KIB;
  uint64_t grains = budget / round_up(warps, MOST_PARTITIONS) / REGISTER_GRAIN;
  return MIN(grains * REGISTER_GRAIN / WARP_SIZE, MAX_THREAD_REGISTERS);
}

static uint64_t groups_by_registers(const struct architecture *unit,
                                    const heddle_occupancy_options *group, uint64_t warps) {
  if (group->registers > max_registers(unit, group, warps))
    return 0;
  if (!group->registers)
    return UINT64_MAX;
  uint64_t per_warp = round_up(group->registers * WARP_SIZE, REGISTER_GRAIN);
  return UNIT_REGISTERS / unit->partitions / per_warp * unit->partitions / warps;
}

static uint64_t groups_by_local_memory(const struct architecture *unit,
                                       const heddle_occupancy_options *group) {
  uint64_t capacity = (uint64_t)unit->local_kib * KIB;
  uint64_t limit =
      group->max_local_memory_bytes ? group->max_local_memory_bytes : DEFAULT_LOCAL_LIMIT;
  if (group->local_memory_bytes > MIN(limit, capacity))
    return 0;
  uint64_t taken = round_up(group->local_memory_bytes + unit->local_reserved, unit->local_grain);
  return taken ? capacity / taken : UINT64_MAX;
}

heddle_status heddle_occupancy_calculate(const heddle_occupancy_options *options,
                                         heddle_occupancy *occupancy) {
  heddle_occupancy_options group;
  REQUIRE(options);
  REQUIRE(occupancy);
  TRY(OPTIONS_READ(heddle_occupancy_options, &group, options));
  if (!group.threads)
    return fail(HEDDLE_INVALID, "`threads` is 0; a group needs at least 1");
  const struct architecture *unit =
      find_architecture(group.capability_major, group.capability_minor);
  if (!unit)
    return fail(HEDDLE_UNSUPPORTED, "the limits of compute capability %u.%u are not known",
                group.capability_major, group.capability_minor);

  uint64_t warps = (group.threads - 1) / WARP_SIZE + 1;
  const struct {
    heddle_occupancy_limit cause;
    uint64_t groups;
  } allowed[] = {
      {HEDDLE_LIMITED_BY_THREADS, group.threads > MAX_GROUP_THREADS ? 0 : unit->warps / warps},
      {HEDDLE_LIMITED_BY_REGISTERS, groups_by_registers(unit, &group, warps)},
      {HEDDLE_LIMITED_BY_LOCAL_MEMORY, groups_by_local_memory(unit, &group)},
      {HEDDLE_LIMITED_BY_GROUPS, unit->groups},
  };
  uint64_t groups = UINT64_MAX;
  uint32_t causes = 0;
  for (size_t i = 0; i < sizeof allowed / sizeof *allowed; i++) {
    if (allowed[i].groups < groups) {
      groups = allowed[i].groups;
      causes = 0;
    }
    if (allowed[i].groups == groups)
      causes |= allowed[i].cause;
  }
  *occupancy = (heddle_occupancy){.fraction = (double)(groups * warps) / unit->warps,
                                  .groups = (uint32_t)groups,
                                  .wavefronts = (uint32_t)(groups * warps),
                                  .max_wavefronts = unit->warps,
                                  .limited_by = causes,
                                  .max_registers = (uint32_t)max_registers(unit, &group, warps)};
  return HEDDLE_OK;
}
