#include "daemon/compiler/lower/variables.h"

#include "daemon/compiler/lower/objects.h"
#include "daemon/compiler/lower/scopes.h"
#include "daemon/compiler/lower/targets.h"

#include <llvm-c/DebugInfo.h>

static Hd__Variable *add_variable(struct lowering *lowering, char *name, uint32_t type,
                                  uint32_t object) {
  Hd__Resumable *map = lowering->map;
  Hd__Variable *variable = must(arena_alloc(lowering->arena, sizeof *variable));
  hd__variable__init(variable);
  variable->name = name;
  variable->type = type;
  variable->object = object;
  APPEND(lowering->arena, map->variables, map->n_variables, variable);

  /* A helper's result may be built in its caller's variable, whose name comes first. */
  Hd__Object *home = object_at(lowering, object);
  while (types_at(&lowering->types, type)->kind == HD__TYPE__KIND__ARRAY)
    type = types_at(&lowering->types, type)->element;
  if (!home->element) {
    home->name = name;
    home->element = type + 1;
  }
  return variable;
}

static void add_arguments(struct lowering *lowering) {
  size_t count = 0;
  LLVMValueRef *nodes = debug_parameter_types(lowering->arena, lowering->kernel, &count);
  for (size_t i = 0; i < lowering->map->n_parameters && i < count; i++) {
    const Hd__Parameter *parameter = lowering->map->parameters[i];
    Hd__Object *object = object_at(lowering, parameter->object);
    bool handle = object->space == HD__OBJECT__SPACE__NOWHERE;
    bool pointer = !handle && parameter->kind != HD__ARGUMENT__KIND__VALUE;
    uint32_t type = handle
                        ? types_add_opaque(&lowering->types,
                                           kernel_metadata_text(lowering->arena, lowering->kernel,
                                                                "kernel_arg_base_type", i))
                        : types_add(&lowering->types, nodes[i]);
    if (pointer)
      object->element = types_add_pointee(&lowering->types, type) + 1;
    Hd__Variable *variable = add_variable(lowering, object->name, type, parameter->object);
    variable->is_address = handle || pointer;
    variable->is_parameter = true;
  }
}

/* A function's constants and static variables are in scope in each inlined call of it. */
static void add_globals(struct lowering *lowering) {
  for (LLVMValueRef global = LLVMGetFirstGlobal(lowering->module); global;
       global = LLVMGetNextGlobal(global)) {
    uint32_t object = facts_of(lowering, global)->object;
    struct debug_variable read;
    if (!object || !debug_global_read(lowering->arena, global, &read) || !*read.name)
      continue;
    uint32_t type = types_add(&lowering->types, read.type);
    for (uint32_t scope = 0; scope < lowering->map->n_scopes; scope++)
      if (*read.function ? equal(read.function, lowering->map->scopes[scope]->function) : !scope)
        add_variable(lowering, read.name, type, object)->scope = scope;
  }
}

/* Adds an object for a variable that lies within another, as a result may that is built in place.
 */
static uint32_t part_of(struct lowering *lowering, uint32_t outer, uint64_t offset, uint64_t size) {
  uint32_t part = add_private(lowering, 0, 1);
  object_at(lowering, part)->offset = object_at(lowering, outer)->offset + offset;
  object_at(lowering, part)->size = size;
  return part;
}

static void add_declared(struct lowering *lowering, LLVMValueRef declaration) {
  LLVMValueRef address = debug_declared_address(declaration);
  struct debug_variable read = debug_variable_read(lowering->arena, LLVMGetOperand(declaration, 1));
  uint32_t object;
  uint64_t offset;
  if (!address || !*read.name || !known_address(lowering, address, &object, &offset) ||
      object < lowering->first_private)
    return;
  uint32_t type = types_add(&lowering->types, read.type);
  uint64_t size = types_at(&lowering->types, type)->size;
  if (offset + size > object_at(lowering, object)->size)
    return;
  Hd__Variable *variable = add_variable(lowering, read.name, type,
                                        offset ? part_of(lowering, object, offset, size) : object);
  variable->scope = scope_of(lowering, read.scope,
                             LLVMDILocationGetInlinedAt(LLVMInstructionGetDebugLoc(declaration)));
  variable->order = facts_of(lowering, declaration)->order;
  variable->is_parameter = debug_is_parameter(LLVMGetOperand(declaration, 1));
}

void name_variables(struct lowering *lowering) {
  scopes_begin(lowering);
  add_arguments(lowering);
  FOR_EACH_INSTRUCTION (at, lowering) {
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(at);
    lowering->at = at;
    if (location && !LLVMIsAAllocaInst(at))
      scope_of(lowering, LLVMDILocationGetScope(location), LLVMDILocationGetInlinedAt(location));
    if (llvm_is_declaration(at))
      add_declared(lowering, at);
  }
  add_globals(lowering);
}
