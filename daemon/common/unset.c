#include "daemon/common/unset.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FANOUT = 64 };

/* The root spans 256 TiB, which is more than a process can map. Later bytes are always set. */
#define ROOT_BYTES (UINT64_C(1) << 48)

union unset_node {
  union unset_node *children[FANOUT];
  uint64_t words[FANOUT]; /* of a leaf */
};

/* These two stand for subtrees that are not stored. */
static union unset_node all_unset;
#define ALL_UNSET (&all_unset)
#define ALL_SET NULL

static bool is_stored(const union unset_node *node) {
  return node != ALL_SET && node != ALL_UNSET;
}

static void free_tree(union unset_node *node, uint64_t span) {
  if (!is_stored(node))
    return;
  for (size_t i = 0; span > UNSET_LEAF_BYTES && i < FANOUT; i++)
    free_tree(node->children[i], span / FANOUT);
  free(node);
}

/* Makes a stored node whose bytes all have the state of `uniform`. */
static union unset_node *expand(union unset_node *uniform, uint64_t span) {
  union unset_node *node = xalloc(1, sizeof *node);
  for (size_t i = 0; uniform == ALL_UNSET && i < FANOUT; i++)
    if (span > UNSET_LEAF_BYTES)
      node->children[i] = ALL_UNSET;
    else
      node->words[i] = UINT64_MAX;
  return node;
}

/* Frees a stored node if all its bytes have one state, and returns what stands for it. */
static union unset_node *collapse(union unset_node *node, uint64_t span) {
  bool leaf = span == UNSET_LEAF_BYTES;
  bool unset = leaf ? node->words[0] != 0 : node->children[0] != ALL_SET;
  union unset_node *uniform = unset ? ALL_UNSET : ALL_SET;
  for (size_t i = 0; i < FANOUT; i++)
    if (leaf ? node->words[i] != (unset ? UINT64_MAX : 0) : node->children[i] != uniform)
      return node;
  free(node);
  return uniform;
}

/* The 64 bits of a leaf or a piece that begin at bit `first`. Those past its end are zeros. */
static uint64_t bits_at(const uint64_t words[FANOUT], uint64_t first) {
  uint64_t index = first / 64;
  uint64_t shift = first % 64;
  uint64_t high = shift && index + 1 < FANOUT ? words[index + 1] << (64 - shift) : 0;
  return words[index] >> shift | high;
}

/* `part` is the share of the piece that lies in this leaf. */
static void put_in_leaf(union unset_node *leaf, struct range part,
                        const struct unset_piece *piece) {
  for (uint64_t at = part.start, count; at < part.end; at += count) {
    count = MIN(64 - at % 64, part.end - at);
    uint64_t mask = UINT64_MAX >> (64 - count) << at % 64;
    uint64_t bits = piece->state == PIECE_MIXED   ? bits_at(piece->bits, at - piece->range.start)
                    : piece->state == PIECE_UNSET ? UINT64_MAX
                                                  : 0;
    uint64_t *word = &leaf->words[at / 64 % FANOUT];
    *word = (*word & ~mask) | (bits << at % 64 & mask);
  }
}

/* Returns what replaces the node, which spans `span` bytes from `start`. */
static union unset_node *put(union unset_node *node, uint64_t start, uint64_t span,
                             const struct unset_piece *piece) {
  struct range part = {MAX(start, piece->range.start), MIN(start + span, piece->range.end)};
  if (part.start >= part.end)
    return node;
  union unset_node *uniform = piece->state == PIECE_UNSET ? ALL_UNSET : ALL_SET;
  if (piece->state != PIECE_MIXED && (node == uniform || range_size(part) == span)) {
    free_tree(node, span);
    return uniform;
  }
  if (!is_stored(node))
    node = expand(node, span);
  if (span == UNSET_LEAF_BYTES) {
    put_in_leaf(node, part, piece);
    return collapse(node, span);
  }
  uint64_t child_span = span / FANOUT;
  bool has_stored_child = false;
  for (uint64_t i = (part.start - start) / child_span; start + i * child_span < part.end; i++) {
    node->children[i] = put(node->children[i], start + i * child_span, child_span, piece);
    has_stored_child |= is_stored(node->children[i]);
  }
  return has_stored_child ? node : collapse(node, span);
}

void unset_put(struct unset_bytes *set, const struct unset_piece *piece) {
  set->root = put(set->root, 0, ROOT_BYTES, piece);
}

void unset_mark(struct unset_bytes *set, struct range range, bool unset) {
  unset_put(set, &(struct unset_piece){.range = range, .state = unset ? PIECE_UNSET : PIECE_SET});
}

/* Finds the leaf or the uniform subtree that holds a byte, and where that ends. */
static const union unset_node *find(const struct unset_bytes *set, uint64_t at, uint64_t *end) {
  *end = UINT64_MAX;
  if (at >= ROOT_BYTES)
    return ALL_SET;
  const union unset_node *node = set->root;
  uint64_t span = ROOT_BYTES;
  while (is_stored(node) && span > UNSET_LEAF_BYTES) {
    span /= FANOUT;
    node = node->children[at / span % FANOUT];
  }
  *end = (at | (span - 1)) + 1;
  return node;
}

bool unset_next_piece(const struct unset_bytes *set, struct range *rest,
                      struct unset_piece *piece) {
  if (rest->start >= rest->end)
    return false;
  uint64_t end;
  const union unset_node *node = find(set, rest->start, &end);
  for (uint64_t further; !is_stored(node) && end < rest->end && find(set, end, &further) == node;)
    end = further;
  piece->range = (struct range){rest->start, MIN(end, rest->end)};
  piece->state = is_stored(node) ? PIECE_MIXED : node == ALL_UNSET ? PIECE_UNSET : PIECE_SET;
  for (uint64_t done = 0; is_stored(node) && done < range_size(piece->range); done += 64)
    piece->bits[done / 64] = bits_at(node->words, rest->start % UNSET_LEAF_BYTES + done);
  rest->start = piece->range.end;
  return true;
}

static uint64_t row_offset(struct rows rows, uint64_t row) {
  return row / rows.height * rows.slice_pitch + row % rows.height * rows.row_pitch;
}

void unset_copy(struct unset_bytes *target, uint64_t to, struct rows target_rows,
                const struct unset_bytes *source, uint64_t from, struct rows source_rows) {
  uint64_t count = target_rows.height * target_rows.depth;
  for (uint64_t row = 0; row < count && (source->root || target->root); row++) {
    uint64_t start = from + row_offset(source_rows, row);
    uint64_t distance = to + row_offset(target_rows, row) - start;
    struct range rest = {start, start + source_rows.width};
    for (struct unset_piece piece; unset_next_piece(source, &rest, &piece);) {
      piece.range = (struct range){piece.range.start + distance, piece.range.end + distance};
      unset_put(target, &piece);
    }
  }
}

void unset_clear(struct unset_bytes *set) {
  free_tree(set->root, ROOT_BYTES);
  set->root = ALL_SET;
}
