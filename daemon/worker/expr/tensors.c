#include "daemon/worker/expr/tensors.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

static const char *const members[TENSOR_MEMBERS] = {"n", "h", "w", "c", "offset"};

bool tensor_is_shape(const struct symbols *symbols, const Hd__Variable *variable) {
  const char *suffix = strrchr(variable->name, '_');
  return variable->is_parameter && suffix && equal(suffix, "_shape") &&
         equal(symbols->types[variable->type].name, "heddle_tensor_shape");
}

/* A kernel's pointer that is never assigned to is in scope 0 alone, as its first shape is. */
const Hd__Variable *tensor_shape_of(const struct symbols *symbols, const Hd__Variable *data) {
  size_t length = strlen(data->name);
  for (size_t i = 0; data->is_parameter && i < symbols->map->n_variables; i++) {
    const Hd__Variable *shape = symbols->map->variables[i];
    if (shape->scope == data->scope && starts_with(shape->name, data->name) &&
        equal(shape->name + length, "_shape") && tensor_is_shape(symbols, shape))
      return shape;
  }
  return NULL;
}

struct expansion {
  struct context *context;
  const struct node *call;
  const struct node *shape;
};

/* `right` may be NULL. A diagnostic about the node points at the call. */
static struct node *join(const struct expansion *expansion, enum node_kind kind, const char *text,
                         const struct node *left, const struct node *right) {
  struct arena *arena = expansion->context->arena;
  const struct node *children[] = {left, right};
  struct node node = {kind, expansion->call->span, text,
                      must(arena_copy(arena, children, sizeof children)), .count = right ? 2 : 1};
  return must(arena_copy(arena, &node, sizeof node));
}

static const struct node *member(const struct expansion *expansion, size_t index) {
  return join(expansion, NODE_MEMBER, members[index], expansion->shape, NULL);
}

static const struct node *find_shape(struct context *context, const struct node *data) {
  struct node shape = {NODE_VARIABLE, data->span, .text = ""};
  for (size_t i = 0; data->kind == NODE_VARIABLE && i < data->candidates.count; i++) {
    const Hd__Variable *variable = tensor_shape_of(context->symbols, data->candidates.items[i]);
    shape.text = variable ? variable->name : shape.text;
  }
  if (!*shape.text)
    THROW(context, data->span, "this needs the name of a tensor");
  shape.candidates = symbols_named(context->symbols, shape.text, context->arena);
  return must(arena_copy(context->arena, &shape, sizeof shape));
}

static const struct node *length_of(const struct expansion *expansion) {
  const struct node *length = member(expansion, 0);
  for (size_t axis = 1; axis < TENSOR_AXES; axis++)
    length = join(expansion, NODE_BINARY, "*", length, member(expansion, axis));
  return length;
}

static const struct node *flat_index(const struct expansion *expansion) {
  const struct node *call = expansion->call;
  const struct node *index = call->children[1];
  for (size_t axis = 1; axis + 1 < call->count; axis++)
    index = join(expansion, NODE_BINARY, "+",
                 join(expansion, NODE_BINARY, "*", index, member(expansion, axis)),
                 call->children[axis + 1]);
  return index;
}

const struct node *tensor_expand(struct context *context, const struct node *call) {
  size_t arity = matches(call->text, "tensor_at tensor_index")       ? 1 + TENSOR_AXES
                 : matches(call->text, "tensor_shape tensor_length") ? 1
                 : equal(call->text, "tensor_flat")                  ? 2
                                                                     : 0;
  if (!arity)
    return call;
  if (call->count != arity)
    THROW(context, call->span, "%s() takes a tensor and %zu %s", call->text, arity - 1,
          arity == 2 ? "index" : "indices");
  struct expansion expansion = {context, call, find_shape(context, call->children[0])};
  if (arity == 1)
    return equal(call->text, "tensor_shape") ? expansion.shape : length_of(&expansion);
  const struct node *index = flat_index(&expansion);
  if (equal(call->text, "tensor_index"))
    return index;
  return join(&expansion, NODE_INDEX, "[", call->children[0],
              join(&expansion, NODE_BINARY, "+", member(&expansion, TENSOR_OFFSET), index));
}
