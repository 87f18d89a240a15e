#include "daemon/worker/query/tree.h"

#include "daemon/worker/query/format.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/value_tree.h"

enum { SHOWN_OF_ARRAY = 64, SHOWN_OF_TENSOR = 8 };

struct tree {
  struct arena *arena;
  struct bytes nodes; /* pointers to them */
  struct bytes text;  /* reused for each leaf */
  size_t parts;
};

static Hd__ValueNode__Shape shape_of(const struct type *type) {
  if (type->kind == TYPE_STRUCT)
    return HD__VALUE_NODE__SHAPE__STRUCT;
  return type->kind == TYPE_ARRAY ? HD__VALUE_NODE__SHAPE__ARRAY : HD__VALUE_NODE__SHAPE__VECTOR;
}

/* A vector is always shown in full. */
static bool has_room(const struct tree *tree, const struct value *value, uint64_t index) {
  if (value->tensor_shape)
    return index < SHOWN_OF_TENSOR;
  if (value->type->kind == TYPE_NUMBER)
    return true;
  return tree->parts < MAX_VALUE_PARTS &&
         (value->type->kind == TYPE_STRUCT || index < SHOWN_OF_ARRAY);
}

static void add_node(struct tree *tree, const char *name, const struct value *value) {
  Hd__ValueNode *node = must(arena_alloc(tree->arena, sizeof *node));
  hd__value_node__init(node);
  must_succeed(bytes_append(&tree->nodes, &node, sizeof(Hd__ValueNode *)));
  if (*name)
    node->name = must(arena_string(tree->arena, name));
  if (!value_is_compound(value)) {
    node->kind = print_leaf(&tree->text, value);
    size_t length = bytes_length(&tree->text);
    node->text = text_slice(tree->arena, (const char *)bytes_front(&tree->text), length);
    bytes_consume(&tree->text, length);
    return;
  }

  const struct type *type = value->type;
  node->kind = HD__CELL_KIND__CELL_COMPOUND;
  node->shape = shape_of(type);
  if (value->tensor_shape)
    node->text = must(arena_string(tree->arena, value->tensor_shape));
  uint64_t count = value_part_count(value);
  for (; node->parts < count && has_room(tree, value, node->parts); node->parts++) {
    /* Each element of a tensor is a value of its own, and lanes do not count. */
    tree->parts = value->tensor_shape ? 1 : tree->parts + (type->kind != TYPE_NUMBER);
    struct value part = value_part(value, node->parts);
    add_node(tree, type->kind == TYPE_STRUCT ? type->declaration->members[node->parts]->name : "",
             &part);
  }
  node->truncated = node->parts < count;
}

Hd__ValueNode **tree_build(const struct value *value, struct arena *arena, size_t *count) {
  struct tree tree = {arena, .parts = 1};
  add_node(&tree, "", value);
  *count = bytes_length(&tree.nodes) / sizeof(Hd__ValueNode *);
  Hd__ValueNode **nodes =
      must(arena_copy(arena, bytes_front(&tree.nodes), bytes_length(&tree.nodes)));
  bytes_free(&tree.nodes);
  bytes_free(&tree.text);
  return nodes;
}

/* A table may have millions of scalars, so a lone leaf goes without its tree. */
Hd__CellKind tree_print(struct bytes *text, const struct value *value) {
  if (!value_is_compound(value))
    return print_leaf(text, value);
  struct arena arena = {0};
  size_t count;
  Hd__ValueNode **nodes = tree_build(value, &arena, &count);
  must_succeed(value_tree_format(nodes, count, text) == TREE_OK);
  arena_free(&arena);
  return HD__CELL_KIND__CELL_COMPOUND;
}
