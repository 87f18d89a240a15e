#include "daemon/compiler/lower/scopes.h"

#include <llvm-c/DebugInfo.h>

/* A point's number must fit in a thread's word. */
enum { MAX_POINTS = 1 << (32 - WORD_POINT_SHIFT) };

static uint32_t file_of(struct lowering *lowering, LLVMMetadataRef scope) {
  Hd__Resumable *map = lowering->map;
  unsigned length = 0;
  const char *name = LLVMDIFileGetFilename(LLVMDIScopeGetFile(scope), &length);
  for (uint32_t i = 0; i < map->n_files; i++)
    if (strlen(map->files[i]) == length && memcmp(map->files[i], name, length) == 0)
      return i;
  APPEND(lowering->arena, map->files, map->n_files, text_slice(lowering->arena, name, length));
  return (uint32_t)map->n_files - 1;
}

static uint32_t add_scope(struct lowering *lowering, Hd__Scope scope) {
  Hd__Resumable *map = lowering->map;
  APPEND(lowering->arena, map->scopes, map->n_scopes,
         must(arena_copy(lowering->arena, &scope, sizeof scope)));
  return (uint32_t)map->n_scopes - 1;
}

/* Scopes are met in the order of the instructions, so the one in hand is a call's first. */
uint32_t scope_of(struct lowering *lowering, LLVMMetadataRef node, LLVMMetadataRef inlined_at) {
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMMetadataKind kind = LLVMGetMetadataKind(node);
  if (kind == LLVMDILexicalBlockFileMetadataKind)
    return scope_of(lowering, debug_block_parent(context, node), inlined_at);
  AUTO_FREE char *key = xformat("%p %p", (void *)node, (void *)inlined_at);
  struct known_scope *known = table_at_name(&lowering->scopes, key);
  if (known->number)
    return known->number;
  Hd__Scope scope = HD__SCOPE__INIT;
  if (kind != LLVMDISubprogramMetadataKind) {
    scope.parent = scope_of(lowering, debug_block_parent(context, node), inlined_at);
    return known->number = add_scope(lowering, scope);
  }
  scope.function = debug_function_name(lowering->arena, context, node);
  if (inlined_at) {
    LLVMMetadataRef caller = LLVMDILocationGetScope(inlined_at);
    scope.parent = scope_of(lowering, caller, LLVMDILocationGetInlinedAt(inlined_at));
    scope.call_file = file_of(lowering, caller);
    scope.call_line = LLVMDILocationGetLine(inlined_at);
    scope.call_order = facts_of(lowering, lowering->at)->order;
  }
  return known->number = add_scope(lowering, scope);
}

void scopes_begin(struct lowering *lowering) {
  LLVMMetadataRef subprogram = LLVMGetSubprogram(lowering->kernel);
  add_scope(lowering, (Hd__Scope)HD__SCOPE__INIT);
  scope_of(lowering, subprogram, NULL);
  file_of(lowering, subprogram);
}

static LLVMMetadataRef nearest_location(LLVMValueRef instruction) {
  for (; instruction; instruction = LLVMGetPreviousInstruction(instruction))
    if (LLVMGetDebugLocLine(instruction))
      return LLVMInstructionGetDebugLoc(instruction);
  return NULL;
}

uint32_t add_point(struct lowering *lowering, Hd__Point__Kind kind) {
  Hd__Resumable *map = lowering->map;
  Hd__Point *point = must(arena_alloc(lowering->arena, sizeof *point));
  hd__point__init(point);
  point->kind = kind;
  LLVMMetadataRef subprogram = LLVMGetSubprogram(lowering->function->value);
  point->function = lowering->function->index;
  point->scope = scope_of(lowering, subprogram, NULL);
  point->depth = 1;
  point->file = file_of(lowering, subprogram);
  point->line = LLVMDISubprogramGetLine(subprogram);
  point->splice = (uint32_t)bytes_length(&lowering->body);
  LLVMMetadataRef location = nearest_location(lowering->at);
  if (location) {
    LLVMMetadataRef call = LLVMDILocationGetInlinedAt(location);
    point->file = file_of(lowering, LLVMDILocationGetScope(location));
    point->line = LLVMDILocationGetLine(location);
    point->scope = scope_of(lowering, LLVMDILocationGetScope(location), call);
    point->order = facts_of(lowering, lowering->at)->order;
    for (; call; call = LLVMDILocationGetInlinedAt(call))
      point->depth++;
  }
  APPEND(lowering->arena, map->points, map->n_points, point);
  if (map->n_points == MAX_POINTS)
    refuse(lowering, "it has more than %d statements and accesses", MAX_POINTS);
  return (uint32_t)map->n_points - 1;
}
