/* Makes the tree that shows a value at a glance: its first parts, their first parts, and so on.
 *
 * A tree is bounded, whatever the value's size. It has up to 64 elements of an array, or 8 of a
 * tensor, and MAX_VALUE_PARTS parts in all, and a node says when some of its parts were left out.
 * proto/messages/value_tree.h has the tree's layout, and the formatter that turns it into text. */
#pragma once

#include "daemon/worker/query/value.h"
#include "proto/base/bytes.h"

/* Gives the nodes, root first, in the arena. */
Hd__ValueNode **tree_build(const struct value *value, struct arena *arena, size_t *count);

/* Appends the text of the value's tree, for the answers that are text, and says how it reads. */
Hd__CellKind tree_print(struct bytes *text, const struct value *value);
