#include "proto/messages/value_tree.h"

#include "proto/base/array.h"

#include <string.h>

struct formatter {
  Hd__ValueNode *const *nodes; /* those that are left */
  size_t count;
  struct bytes *text;
  bool out_of_memory;
};

static void add(struct formatter *formatter, const char *string) {
  formatter->out_of_memory |= !bytes_append(formatter->text, string, strlen(string));
}

/* Takes the next node and all that is within it. False if they are malformed. */
static bool format_node(struct formatter *formatter, unsigned depth) {
  static const char *const brackets[][2] = {[HD__VALUE_NODE__SHAPE__VECTOR] = {"(", ")"},
                                            [HD__VALUE_NODE__SHAPE__ARRAY] = {"[", "]"},
                                            [HD__VALUE_NODE__SHAPE__STRUCT] = {"{", "}"}};
  if (!formatter->count || depth > MAX_TREE_DEPTH)
    return false;
  const Hd__ValueNode *node = *formatter->nodes++;
  formatter->count--;
  if ((unsigned)node->shape >= COUNT(brackets))
    return false;
  add(formatter, node->name);
  add(formatter, *node->name ? ": " : "");
  add(formatter, node->text);
  if (node->shape == HD__VALUE_NODE__SHAPE__LEAF)
    return !node->parts;

  add(formatter, *node->text ? " " : "");
  add(formatter, brackets[node->shape][0]);
  for (uint32_t i = 0; i < node->parts; i++) {
    add(formatter, i ? ", " : "");
    if (!format_node(formatter, depth + 1))
      return false;
  }
  if (node->truncated)
    add(formatter, node->parts ? ", ..." : "...");
  add(formatter, brackets[node->shape][1]);
  return true;
}

enum tree_result value_tree_format(Hd__ValueNode *const *nodes, size_t count, struct bytes *text) {
  struct formatter formatter = {nodes, count, .text = text};
  if (!format_node(&formatter, 1) || formatter.count)
    return TREE_MALFORMED;
  return formatter.out_of_memory ? TREE_NO_MEMORY : TREE_OK;
}
