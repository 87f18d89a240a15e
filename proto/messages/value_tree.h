/* The one formatter of vectors, structs and arrays. It turns a tree of ValueNodes into a line of
 * text. The library uses it on the trees that it is sent, and a worker uses it where the protocol
 * asks for text, as in the rows of a table.
 *
 * No message may contain itself, so a tree is a list in which each node is followed by its parts:
 *
 *   shape    name     text   parts  truncated
 *   STRUCT                   2
 *   LEAF     id       7
 *   ARRAY    weights         1      yes
 *   LEAF              0.5
 *
 * That is formatted as "{id: 7, weights: [0.5, ...]}".
 *
 * A worker runs users' kernels, so a tree is not trusted. Whatever its nodes claim, the formatter
 * visits each at most once, adds only a few bytes of its own for each, and nests no deeper than
 * MAX_TREE_DEPTH. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/inspect.pb-c.h"

enum {
  /* A worker leaves out the members and elements of one value that come after so many. */
  MAX_VALUE_PARTS = 1024,
  /* Each of those parts may be within the one before, with a tensor above and lanes below. */
  MAX_TREE_DEPTH = MAX_VALUE_PARTS + 2,
};

enum tree_result {
  TREE_OK,
  TREE_MALFORMED, /* the nodes are not exactly one tree of known shapes, or it is too deep */
  TREE_NO_MEMORY,
};

/* Appends the text, without a NUL. After a failure, some of it may have been appended. */
enum tree_result value_tree_format(Hd__ValueNode *const *nodes, size_t count, struct bytes *text);
