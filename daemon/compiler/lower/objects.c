#include "daemon/compiler/lower/objects.h"

#include "daemon/compiler/lower/constants.h"

#include <inttypes.h>
#include <sys/param.h>

/* An object's number must fit above a pointer's offset: see POINTER_OBJECT_SHIFT. */
enum { MAX_VARIABLES = 1 << 15 };

enum { MAX_SPACE_BYTES = 16 << 20 };

static uint32_t add_object(struct lowering *lowering, Hd__Object__Space space) {
  Hd__Resumable *map = lowering->map;
  Hd__Object *object = must(arena_alloc(lowering->arena, sizeof *object));
  hd__object__init(object);
  object->space = space;
  APPEND(lowering->arena, map->objects, map->n_objects, object);
  if (map->n_objects == MAX_VARIABLES)
    refuse(lowering, "it has more than %d variables", MAX_VARIABLES);
  return (uint32_t)map->n_objects - 1;
}

/* Adds an object at the end of a space, of which `used` counts the bytes. */
static uint32_t add_placed(struct lowering *lowering, Hd__Object__Space space, uint64_t *used,
                           uint64_t size, uint64_t alignment) {
  uint32_t number = add_object(lowering, space);
  Hd__Object *object = object_at(lowering, number);
  object->offset = roundup(*used, alignment);
  if (size > MAX_SPACE_BYTES || object->offset + size > MAX_SPACE_BYTES)
    refuse(lowering,
           "its private, local, constant or program-scope variables take more than %d MiB",
           MAX_SPACE_BYTES >> 20);
  else
    *used = object->offset + (object->size = size);
  return number;
}

uint32_t add_private(struct lowering *lowering, uint64_t size, uint64_t alignment) {
  return add_placed(lowering, HD__OBJECT__SPACE__PRIVATE, &lowering->map->frame_bytes, size,
                    MIN(alignment, FRAME_GRANULE));
}

static uint64_t alignment_of(const struct lowering *lowering, LLVMTypeRef type) {
  return LLVMABIAlignmentOfType(lowering->layout, type);
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define FOR_EACH_GLOBAL(global, lowering)                                                          \
  for (LLVMValueRef global = LLVMGetFirstGlobal((lowering)->module); global;                       \
       global = LLVMGetNextGlobal(global))
// NOLINTEND(bugprone-macro-parentheses)

/* NOWHERE for one that is only declared, and for LLVM's own lists, such as llvm.used. */
static Hd__Object__Space space_of_global(LLVMValueRef global) {
  if (!LLVMGetInitializer(global) || LLVMGetLinkage(global) == LLVMAppendingLinkage)
    return HD__OBJECT__SPACE__NOWHERE;
  if (ir_space(global) == SPACE_LOCAL)
    return HD__OBJECT__SPACE__LOCAL;
  return ir_is_constant(global) ? HD__OBJECT__SPACE__CONSTANT : HD__OBJECT__SPACE__VARIABLE;
}

static bool has_variables(const struct lowering *lowering) {
  FOR_EACH_GLOBAL(global, lowering) {
    if (space_of_global(global) == HD__OBJECT__SPACE__VARIABLE)
      return true;
  }
  return false;
}

void keep_shared_globals(struct lowering *lowering) {
  if (!has_variables(lowering))
    return;
  bool shares = !lowering->signature->avoids_variables;
  FOR_EACH_GLOBAL(global, lowering) {
    Hd__Object__Space space = space_of_global(global);
    if (space != HD__OBJECT__SPACE__CONSTANT && space != HD__OBJECT__SPACE__VARIABLE)
      continue;
    LLVMSetGlobalConstant(global, space == HD__OBJECT__SPACE__CONSTANT);
    LLVMSetLinkage(global, shares ? LLVMExternalLinkage : LLVMInternalLinkage);
  }
}

static void add_globals(struct lowering *lowering, bool local) {
  Hd__Resumable *map = lowering->map;
  FOR_EACH_GLOBAL(global, lowering) {
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    Hd__Object__Space space = space_of_global(global);
    if (!space && LLVMGetFirstUse(global)) {
      lowering->at = LLVMIsAInstruction(LLVMGetUser(LLVMGetFirstUse(global)));
      refuse(lowering, "%s is declared but not defined", ir_name(global));
    }
    if (space && (space == HD__OBJECT__SPACE__LOCAL) == local)
      facts_of(lowering, global)->object = add_placed(
          lowering, space, local ? &map->local_bytes : &map->constants.len, size_of(lowering, type),
          MAX(LLVMGetAlignment(global), alignment_of(lowering, type)));
  }
}

static void list_pointers(struct lowering *lowering, LLVMTypeRef type, uint64_t offset) {
  Hd__Resumable *map = lowering->map;
  size_t before = map->n_kept_pointers;
  if (llvm_is_pointer(type)) {
    APPEND(lowering->arena, map->kept_pointers, map->n_kept_pointers, offset);
  } else if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      list_pointers(lowering, LLVMStructGetTypeAtIndex(type, i),
                    offset + LLVMOffsetOfElement(lowering->layout, type, i));
  } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
    LLVMTypeRef element = LLVMGetElementType(type);
    for (unsigned i = 0; i < LLVMGetArrayLength(type) && (!i || map->n_kept_pointers > before); i++)
      list_pointers(lowering, element, offset + i * size_of(lowering, element));
  }
}

static void add_shared_globals(struct lowering *lowering) {
  Hd__Resumable *map = lowering->map;
  add_globals(lowering, false);
  map->shared_bytes = map->constants.len;
  map->stale_object = add_object(lowering, HD__OBJECT__SPACE__VARIABLE);
  object_at(lowering, map->stale_object)->name = "<stale>";
  FOR_EACH_GLOBAL(global, lowering) {
    if (space_of_global(global) == HD__OBJECT__SPACE__VARIABLE && !lowering->refusal)
      list_pointers(lowering, LLVMGlobalGetValueType(global),
                    object_at(lowering, facts_of(lowering, global)->object)->offset);
  }
}

static uint32_t add_argument(struct lowering *lowering, unsigned index) {
  Hd__Argument__Kind kind = lowering->signature->arguments[index]->kind;
  if (kind == HD__ARGUMENT__KIND__VALUE) {
    LLVMTypeRef type = ir_parameter_type(lowering->kernel, index);
    return add_placed(lowering, HD__OBJECT__SPACE__CONSTANT, &lowering->map->constants.len,
                      size_of(lowering, type), MAX(alignment_of(lowering, type), FRAME_GRANULE));
  }
  bool handle = kind == HD__ARGUMENT__KIND__IMAGE || kind == HD__ARGUMENT__KIND__SAMPLER;
  uint32_t number =
      add_object(lowering, handle                              ? HD__OBJECT__SPACE__NOWHERE
                           : kind == HD__ARGUMENT__KIND__LOCAL ? HD__OBJECT__SPACE__LOCAL
                                                               : HD__OBJECT__SPACE__BUFFER);
  facts_of(lowering, LLVMGetParam(lowering->kernel, index))->target = number;
  return number;
}

static void add_arguments(struct lowering *lowering, bool local) {
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    const Hd__Argument *argument = lowering->signature->arguments[i];
    if ((argument->kind == HD__ARGUMENT__KIND__LOCAL) != local)
      continue;
    Hd__Parameter *parameter = must(arena_alloc(lowering->arena, sizeof *parameter));
    hd__parameter__init(parameter);
    parameter->kind = argument->kind;
    parameter->object = add_argument(lowering, i);
    object_at(lowering, parameter->object)->name = argument->name;
    lowering->map->parameters[i] = parameter;
  }
}

/* Equal samplers are one object, so that a variable which is given either still has one target. */
static void add_samplers(struct lowering *lowering) {
  FOR_EACH_INSTRUCTION (at, lowering) {
    if (builtin_called(at)->lowering != LOWER_SAMPLER)
      continue;
    struct facts *bits = facts_of(lowering, LLVMGetOperand(at, 0));
    if (!bits->target)
      bits->target = add_object(lowering, HD__OBJECT__SPACE__NOWHERE);
    facts_of(lowering, at)->object = bits->target;
  }
}

/* Adds 8 bytes for the runtime, to which no pointer can point, and returns their offset. */
static uint64_t add_unnumbered(struct lowering *lowering) {
  lowering->map->frame_bytes += sizeof(uint64_t);
  return lowering->map->frame_bytes - sizeof(uint64_t);
}

static void add_frame(struct lowering *lowering) {
  lowering->map->frame_bytes = sizeof(uint64_t); /* the pointer that a thread faulted on */
  if (lowering->map->warps)
    text_format(&lowering->preamble, "#define WARP_WORD_AT %" PRIu64 "\n",
                add_unnumbered(lowering));
  for (size_t i = 0; lowering->function_count > 1 && i < lowering->function_count; i++)
    lowering->functions[i]->map->call_at = add_unnumbered(lowering);
  for (unsigned i = 0; i < lowering->map->n_parameters; i++) {
    LLVMValueRef argument = LLVMGetParam(lowering->kernel, i);
    LLVMTypeRef type = ir_parameter_type(lowering->kernel, i);
    if (type != LLVMTypeOf(argument))
      facts_of(lowering, argument)->object =
          add_private(lowering, size_of(lowering, type), FRAME_GRANULE);
  }
  FOR_EACH_INSTRUCTION (at, lowering) {
    if (!LLVMIsAAllocaInst(at))
      continue;
    lowering->at = at;
    if (!LLVMIsAConstantInt(LLVMGetOperand(at, 0)))
      refuse(lowering, "it allocates memory at run time");
    facts_of(lowering, at)->object =
        add_private(lowering, size_of(lowering, LLVMGetAllocatedType(at)), LLVMGetAlignment(at));
  }
}

static void fill_constants(struct lowering *lowering) {
  uint8_t *bytes = must(arena_alloc(lowering->arena, lowering->map->constants.len + 1));
  lowering->map->constants.data = bytes;
  FOR_EACH_GLOBAL(global, lowering) {
    const Hd__Object *object = object_at(lowering, facts_of(lowering, global)->object);
    if (object->space && object->space != HD__OBJECT__SPACE__LOCAL && !lowering->refusal)
      constant_store(lowering, LLVMGetInitializer(global), bytes + object->offset);
  }
}

void find_objects(struct lowering *lowering) {
  Hd__Resumable *map = lowering->map;
  map->n_parameters = lowering->signature->n_arguments;
  map->parameters =
      must(arena_array(lowering->arena, map->n_parameters + 1, sizeof(Hd__Parameter *)));
  add_object(lowering, HD__OBJECT__SPACE__NOWHERE);
  bool shares = has_variables(lowering);
  if (shares)
    add_shared_globals(lowering);
  add_arguments(lowering, false);
  if (!shares)
    add_globals(lowering, false);
  add_samplers(lowering);
  lowering->first_local = (uint32_t)map->n_objects;
  add_arguments(lowering, true);
  add_globals(lowering, true);
  lowering->first_private = (uint32_t)map->n_objects;
  add_frame(lowering);
  lowering->at = NULL;
  fill_constants(lowering);
}
