#include "daemon/compiler/lower/routes.h"

static const char *const content_names[] = {
    [REGION_ARITHMETIC] = "REGION_ARITHMETIC",
    [REGION_STATEMENTS] = "REGION_STATEMENTS",
    [REGION_EFFECTS] = "REGION_EFFECTS",
    [REGION_LOOPS] = "REGION_LOOPS",
};

static uint32_t order_of(struct lowering *lowering, LLVMBasicBlockRef block) {
  return facts_of(lowering, block)->order;
}

void write_exit_label(struct lowering *lowering) {
  emit(lowering, "#undef EXIT\n#define EXIT %s",
       lowering->region ? format(lowering, "join%u", order_of(lowering, lowering->region->join))
                        : "leave");
}

void write_region_entries(struct lowering *lowering, LLVMBasicBlockRef block) {
  Hd__Function *function = lowering->function->map;
  struct region *region = facts_of(lowering, block)->opens;
  if (!region)
    return;
  for (; region; region = region->inner) {
    uint32_t name = order_of(lowering, region->join);
    region->parent = lowering->region;
    lowering->region = region;
    region->map = must(arena_alloc(lowering->arena, sizeof *region->map));
    hd__region__init(region->map);
    region->map->first_point = (uint32_t)lowering->map->n_points;
    region->map->entry =
        format(lowering, "ENTER(mask%u, %s);", name, content_names[region->content]);
    if (region->has_points)
      APPEND(lowering->arena, function->regions, function->n_regions, region->map);
    declare(lowering, "uint mask%u = 0", name);
    emit(lowering, "%s", region->map->entry);
  }
  write_exit_label(lowering);
}

static bool lies_past(struct lowering *lowering, LLVMBasicBlockRef target,
                      const struct region *region) {
  return region && order_of(lowering, target) > order_of(lowering, region->join);
}

void write_jump(struct lowering *lowering, LLVMBasicBlockRef target) {
  struct region *last = lowering->region;
  if (!lies_past(lowering, target, last)) {
    emit(lowering, "goto block%u;", order_of(lowering, target));
    return;
  }
  emit(lowering, "onward = %u;\ngoto EXIT;", order_of(lowering, target));
  while (lies_past(lowering, target, last->parent))
    last = last->parent;
  for (size_t i = 0; i < last->exit_count; i++)
    if (last->exits[i] == target)
      return;
  APPEND(lowering->arena, last->exits, last->exit_count, target);
}

/* A simulated warp has no masks. Its lanes yield at the join, and resume past that. */
void write_join(struct lowering *lowering, uint32_t point) {
  struct region *region = lowering->region;
  uint32_t name = order_of(lowering, region->join);
  bool simulated = lowering->map->warps == HD__WARPS__SIMULATED_WARPS;
  region->map->end_point = (uint32_t)lowering->map->n_points;
  lowering->region = region->parent;
  write_exit_label(lowering);
  if (point && !simulated)
    emit(lowering, "point%u:;", point);
  emit(lowering, "join%u:;\nJOIN(mask%u, %s);", name, name, content_names[region->content]);
  for (size_t i = 0; i < region->exit_count; i++) {
    uint32_t target = order_of(lowering, region->exits[i]);
    emit(lowering, "if (onward == %u) {\nonward = 0;\ngoto block%u;\n}", target, target);
  }
  emit(lowering, "if (onward)\ngoto EXIT;");
  if (point && simulated)
    emit(lowering, "YIELD(%u);\npoint%u:;", point, point);
  if (point)
    emit(lowering, "HOLD(%u, %s);", point, content_names[region->content]);
}

void write_pointless_join(struct lowering *lowering, LLVMBasicBlockRef block) {
  const struct region *region = facts_of(lowering, block)->closes;
  if (region && !region->has_points)
    write_join(lowering, 0);
}
