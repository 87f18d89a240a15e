/* Builds Reflection.types from debug information. */
#pragma once

#include "daemon/compiler/metadata.h"
#include "daemon/compiler/table.h"
#include "proto/bytes.h"
#include "proto/program.pb-c.h"

struct types {
  struct arena *arena;
  struct bytes list; /* of Hd__Type pointers */
  struct table by_node;
  struct table opaque_by_name;
};

struct types types_begin(struct arena *arena);

/* Each returns an index, having added the type and all that it holds if they are new. */
uint32_t types_add(struct types *types, LLVMValueRef node);
uint32_t types_add_opaque(struct types *types, const char *name);

/* Hands the list over, and frees the rest. */
void types_finish(struct types *types, Hd__Reflection *reflection);
