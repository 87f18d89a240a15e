/* The ranges of one allocation that the host has mapped. They may overlap.
 *
 * A program can hold very many maps, and every command is checked against them, so they form an
 * interval tree: a treap ordered by offset and then id, in which each node knows how far the ranges
 * in its subtree reach. A set is a pointer to its root, and NULL is the empty set. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Which mappings a search is for. Each kind is a part of the one before it. */
enum mapping_kind {
  MAPPING_READABLE,
  MAPPING_WRITABLE,
  MAPPING_HELD, /* writable and granted, which only a remote connection keeps track of */
  MAPPING_KINDS
};

struct mapping {
  uint64_t id;
  uint64_t offset;
  uint64_t bytes;
  enum mapping_kind kind; /* the narrowest that it is of; take it out of its set to change this */

  struct mapping *children[2];
  uint64_t reach[MAPPING_KINDS]; /* the highest end in this subtree, or 0 */
};

void mappings_insert(struct mapping **set, struct mapping *mapping);
void mappings_remove(struct mapping **set, const struct mapping *mapping);

/* Removes any one mapping and returns it, or NULL if the set is empty. */
struct mapping *mappings_pop(struct mapping **set);

/* Of those that start at `offset`, the one with the lowest id from `least_id` on, or NULL. */
struct mapping *mappings_find(struct mapping *set, uint64_t offset, uint64_t least_id);

/* The first of that kind that has a byte from `start` up to `end`, or NULL. */
const struct mapping *mappings_overlap(const struct mapping *set, enum mapping_kind kind,
                                       uint64_t start, uint64_t end);
