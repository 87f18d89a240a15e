#include "daemon/compiler/lower/lower.h"

#include "daemon/compiler/ir/mangling.h"
#include "daemon/compiler/lower/lines.h"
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
      spell(lowering, "%.*s:%u: error: %s", (int)length, file, LLVMGetDebugLocLine(place), cause);
}

const char *plain_name(struct lowering *lowering, const char *symbol) {
  AUTO_FREE char *name = demangle_name(symbol);
  return must(arena_string(lowering->arena, name));
}

void *array_grow(struct arena *arena, void *items, size_t count, size_t size) {
  if (count & (count - 1))
    return items;
  void *larger = must(arena_array(arena, count ? 2 * count : 1, size));
  return count ? memcpy(larger, items, count * size) : larger;
}

static void (*const passes[])(struct lowering *) = {
    require_declarations, mark_points,  inline_calls,   mark_indices,
    number_instructions,  find_objects, find_cells,     find_targets,
    find_unset,           add_epochs,   name_variables, write_signature,
    write_registers,      write_body,   finish_frame,   find_allowances,
};

Hd__Resumable *lower(struct arena *arena, LLVMModuleRef *module, const char *text,
                     const Hd__Kernel *kernel, uint32_t checks, char **refusal) {
  Hd__Resumable *map = must(arena_alloc(arena, sizeof *map));
  hd__resumable__init(map);
  map->kernel = kernel->name;
  llvm_expose_declarations(module);
  struct lowering lowering = {
      .arena = arena,
      .module = *module,
      .layout = LLVMGetModuleDataLayout(*module),
      .kernel = LLVMGetNamedFunction(*module, kernel->name),
      .signature = kernel,
      .source = text,
      .lines = lines_index(text),
      .checks = checks,
      .numbers.record_size = sizeof(uint32_t),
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
  table_free(&lowering.lines);
  table_free(&lowering.numbers);
  *refusal = lowering.refusal;
  return lowering.refusal ? NULL : map;
}
