/* Records which bytes of an allocation nothing has written, for the checker. The set is exact
 * however scattered the bytes are.
 *
 * It is a tree in which each node has 64 children, and each leaf has a bit for each of 4,096 bytes.
 * A subtree whose bytes are all set, or all unset, is not stored. So marking a range takes about
 * the same time whatever its length, and the worst case needs one bit of memory for each byte. */
#pragma once

#include "daemon/common/ranges.h"

enum { UNSET_LEAF_BYTES = 4096 };

/* All zeros means that every byte is set. */
struct unset_bytes {
  union unset_node *root;
};

/* The state of a range of bytes. A mixed piece spans at most UNSET_LEAF_BYTES. */
struct unset_piece {
  struct range range;
  enum { PIECE_SET, PIECE_UNSET, PIECE_MIXED } state;
  uint64_t bits[UNSET_LEAF_BYTES / 64]; /* if mixed: a 1 for each unset byte, from `range.start` */
};

/* Rows of `width` bytes, `height` in each slice, as in a rectangular copy. */
struct rows {
  uint64_t width, height, depth;
  uint64_t row_pitch, slice_pitch;
};

void unset_mark(struct unset_bytes *set, struct range range, bool unset);

/* Takes the next piece off the front of `rest`, or returns false if that is empty. */
bool unset_next_piece(const struct unset_bytes *set, struct range *rest, struct unset_piece *piece);

/* Gives the piece's bytes the piece's state. */
void unset_put(struct unset_bytes *set, const struct unset_piece *piece);

/* Gives the rows of `target` that begin at `to` the state of those of `source` that begin at
 * `from`. Both have the same width, height and depth. They may be in one set, but must not
 * overlap. */
void unset_copy(struct unset_bytes *target, uint64_t to, struct rows target_rows,
                const struct unset_bytes *source, uint64_t from, struct rows source_rows);

void unset_clear(struct unset_bytes *set);
