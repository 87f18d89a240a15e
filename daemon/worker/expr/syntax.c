#include "daemon/worker/expr/syntax.h"

#include "proto/base/text.h"

bool nodes_equal(const struct node *a, const struct node *b) {
  if (a->kind != b->kind || a->count != b->count || a->axis != b->axis)
    return false;
  if (a->kind == NODE_NUMBER)
    return a->type == b->type && a->value == b->value;
  for (size_t i = 0; i < a->count; i++)
    if (!nodes_equal(a->children[i], b->children[i]))
      return false;
  return equal(a->text, b->text);
}

const struct node *node_find(const struct node *root, enum node_kind kind, const char *text) {
  if (root->kind == kind && (!text || equal(root->text, text)))
    return root;
  const struct node *found = NULL;
  for (size_t i = 0; i < root->count && !found; i++)
    found = node_find(root->children[i], kind, text);
  return found;
}
