#include "client/lib/memory/mappings.h"

#include <stddef.h>
#include <sys/param.h>

/* Ids rise in even steps, so they are scrambled to give the random priorities that a treap needs.
 */
static uint64_t priority(const struct mapping *mapping) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  uint64_t mixed = mapping->id * golden_ratio;
  return (mixed ^ mixed >> 32) * golden_ratio;
}

static bool precedes(const struct mapping *mapping, uint64_t offset, uint64_t id) {
  return mapping->offset < offset || (mapping->offset == offset && mapping->id < id);
}

static uint64_t reach_of(const struct mapping *set, enum mapping_kind kind) {
  return set ? set->reach[kind] : 0;
}

static struct mapping *update_reach(struct mapping *node) {
  for (enum mapping_kind kind = 0; kind < MAPPING_KINDS; kind++) {
    uint64_t own = node->kind >= kind ? node->offset + node->bytes : 0;
    uint64_t below = MAX(reach_of(node->children[0], kind), reach_of(node->children[1], kind));
    node->reach[kind] = MAX(own, below);
  }
  return node;
}

/* parts[0] gets the mappings that precede the offset and id, and parts[1] the rest. */
static void split(struct mapping *set, uint64_t offset, uint64_t id, struct mapping *parts[2]) {
  parts[0] = parts[1] = NULL;
  if (!set)
    return;
  int side = precedes(set, offset, id);
  split(set->children[side], offset, id, parts);
  set->children[side] = parts[!side];
  parts[!side] = update_reach(set);
}

/* All of `low` precedes all of `high`. */
static struct mapping *join(struct mapping *low, struct mapping *high) {
  if (!low || !high)
    return low ? low : high;
  if (priority(low) > priority(high)) {
    low->children[1] = join(low->children[1], high);
    return update_reach(low);
  }
  high->children[0] = join(low, high->children[0]);
  return update_reach(high);
}

void mappings_insert(struct mapping **set, struct mapping *mapping) {
  struct mapping *parts[2];
  split(*set, mapping->offset, mapping->id, parts);
  mapping->children[0] = mapping->children[1] = NULL;
  *set = join(join(parts[0], update_reach(mapping)), parts[1]);
}

void mappings_remove(struct mapping **set, const struct mapping *mapping) {
  struct mapping *node = *set;
  if (node == mapping) {
    *set = join(node->children[0], node->children[1]);
    return;
  }
  mappings_remove(&node->children[precedes(node, mapping->offset, mapping->id)], mapping);
  update_reach(node);
}

struct mapping *mappings_pop(struct mapping **set) {
  struct mapping *root = *set;
  if (root)
    mappings_remove(set, root);
  return root;
}

struct mapping *mappings_find(struct mapping *set, uint64_t offset, uint64_t least_id) {
  struct mapping *found = NULL;
  while (set) {
    bool too_early = precedes(set, offset, least_id);
    if (!too_early)
      found = set;
    set = set->children[too_early];
  }
  return found && found->offset == offset ? found : NULL;
}

/* Finds the first that ends after `start`. If that one starts too late, so do all after it. */
const struct mapping *mappings_overlap(const struct mapping *set, enum mapping_kind kind,
                                       uint64_t start, uint64_t end) {
  while (set) {
    if (reach_of(set->children[0], kind) > start)
      set = set->children[0];
    else if (set->kind >= kind && set->offset + set->bytes > start)
      return set->offset < end ? set : NULL;
    else
      set = set->children[1];
  }
  return NULL;
}
