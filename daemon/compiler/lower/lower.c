#include "daemon/compiler/lower/lower.h"

#include "daemon/compiler/lower/lowering.h"
#include "daemon/compiler/lower/scopes.h"

#include <llvm-c/DebugInfo.h>

void refuse(struct lowering *lowering, const char *what, ...) {
  if (lowering->refusal)
    return;
  va_list arguments;
  va_start(arguments, what);
  AUTO_FREE char *cause = xvformat(what, arguments);
  va_end(arguments);
  LLVMValueRef place =
      lowering->at && LLVMGetDebugLocLine(lowering->at) ? lowering->at : lowering->kernel;
  unsigned length = 0;
  const char *file = LLVMGetDebugLocFilename(place, &length);
  lowering->refusal =
      spell(lowering, "%.*s:%u: error: %s cannot be made resumable: %s", (int)length, file,
            LLVMGetDebugLocLine(place), lowering->signature->name, cause);
}

void *array_grow(struct arena *arena, void *pointers, size_t count) {
  if (count & (count - 1))
    return pointers;
  void *larger = must(arena_array(arena, count ? 2 * count : 1, sizeof(void *)));
  return count ? memcpy(larger, pointers, count * sizeof(void *)) : larger;
}

static void (*const passes[])(struct lowering *) = {
    mark_points,  inline_calls,   number_instructions, find_objects,    find_cells,
    find_targets, name_variables, write_signature,     write_registers, write_body,
};

Hd__Resumable *lower(struct arena *arena, LLVMModuleRef module, const char *text,
                     const Hd__Kernel *kernel, char **refusal) {
  Hd__Resumable *map = must(arena_alloc(arena, sizeof *map));
  hd__resumable__init(map);
  map->kernel = kernel->name;
  struct lowering lowering = {
      .arena = arena,
      .module = module,
      .layout = LLVMGetModuleDataLayout(module),
      .kernel = LLVMGetNamedFunction(module, kernel->name),
      .signature = kernel,
      .source = text,
      .map = map,
      .facts.record_size = sizeof(struct facts),
      .types = types_begin(arena),
      .scopes.record_size = sizeof(struct known_scope),
  };
  if (LLVMPointerSize(lowering.layout) != sizeof(uint64_t))
    refuse(&lowering, "the device has 32-bit addresses");
  for (size_t i = 0; i < COUNT(passes) && !lowering.refusal; i++) {
    lowering.at = NULL;
    passes[i](&lowering);
  }
  types_link_pointers(&lowering.types);
  types_finish(&lowering.types, &map->types, &map->n_types);
  map->preamble = text_finish(&lowering.preamble, arena);
  map->declarations = text_finish(&lowering.declarations, arena);
  map->body = text_finish(&lowering.body, arena);
  table_free(&lowering.facts);
  table_free(&lowering.scopes);
  *refusal = lowering.refusal;
  return lowering.refusal ? NULL : map;
}
