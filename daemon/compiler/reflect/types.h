/* Turns the types of debug information into the protocol's list of types, for reflection and for a
 * lowered kernel's map.
 *
 * Types refer to each other by their indices in the list. Each has the layout that it has on the
 * device, so a reader needs no rules about padding. Qualifiers are dropped, and a typedef is its
 * base type under its own name. */
#pragma once

#include "daemon/compiler/ir/metadata.h"
#include "daemon/compiler/ir/table.h"
#include "proto/base/bytes.h"
#include "proto/program.pb-c.h"

struct types {
  struct arena *arena;
  struct bytes list;  /* of Hd__Type pointers */
  struct bytes nodes; /* for each type, the node that it was made from, or NULL */
  struct table by_node;
  struct table opaque_by_name;
};

struct types types_begin(struct arena *arena);

/* Each returns an index, having added the type and all that it holds if they are new. */
uint32_t types_add(struct types *types, LLVMValueRef node);
uint32_t types_add_opaque(struct types *types, const char *name);

/* What a pointer type points to, or UINT32_MAX for another type. */
uint32_t types_add_pointee(struct types *types, uint32_t pointer);

const Hd__Type *types_at(const struct types *types, uint32_t index);

/* Adds all that can be reached through pointers, and sets their `pointee`. */
void types_link_pointers(struct types *types);

/* Hands the list over, and frees the rest. */
void types_finish(struct types *types, Hd__Type ***list, size_t *count);
