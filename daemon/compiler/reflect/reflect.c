/* Signatures come from debug information and clang's kernel metadata; effects come from a
 * simplified copy of the module. */
#include "daemon/compiler/reflect/reflect.h"

#include "daemon/compiler/ir/ir.h"
#include "daemon/compiler/ir/simplify.h"
#include "daemon/compiler/reflect/attributes.h"
#include "daemon/compiler/reflect/effects.h"
#include "daemon/compiler/reflect/types.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>

enum { DIMENSIONS = 3 };

struct qualified {
  bool is_const, is_volatile, is_restrict;
  struct debug_type bare; /* under all typedefs and qualifiers */
};

static struct qualified peel(struct arena *arena, LLVMValueRef node) {
  struct qualified type = {0};
  for (; node; node = type.bare.base) {
    type.bare = debug_type_read(arena, node);
    if (type.bare.tag == DEBUG_CONST)
      type.is_const = true;
    else if (type.bare.tag == DEBUG_VOLATILE)
      type.is_volatile = true;
    else if (type.bare.tag == DEBUG_RESTRICT)
      type.is_restrict = true;
    else if (type.bare.tag != DEBUG_TYPEDEF)
      break;
  }
  return type;
}

static void describe_buffer(struct types *types, Hd__Argument *argument, LLVMValueRef node,
                            enum address_space space) {
  struct qualified pointer = peel(types->arena, node);
  struct qualified target = peel(types->arena, pointer.bare.base);
  argument->kind = space == SPACE_CONSTANT ? HD__ARGUMENT__KIND__CONSTANT
                   : space == SPACE_LOCAL  ? HD__ARGUMENT__KIND__LOCAL
                                           : HD__ARGUMENT__KIND__GLOBAL;
  argument->type = types_add(types, pointer.bare.base);
  argument->is_const = target.is_const || space == SPACE_CONSTANT;
  argument->is_volatile = target.is_volatile;
  argument->is_restrict = pointer.is_restrict;
}

/* Debug information shows images and samplers as pointers to structs with these names. */
static const char *handle_name(struct arena *arena, LLVMValueRef node) {
  struct debug_type type = peel(arena, node).bare;
  if (type.tag != DEBUG_POINTER || !type.base)
    return "";
  struct debug_type target = debug_type_read(arena, type.base);
  return target.incomplete ? target.name : "";
}

static Hd__Argument *describe_argument(struct types *types, LLVMValueRef function, unsigned index,
                                       LLVMValueRef node) {
  struct arena *arena = types->arena;
  Hd__Argument *argument = must(arena_alloc(arena, sizeof *argument));
  hd__argument__init(argument);
  argument->name = kernel_metadata_text(arena, function, "kernel_arg_name", index);
  const char *handle = handle_name(arena, node);
  enum address_space space =
      (enum address_space)kernel_metadata_number(arena, function, "kernel_arg_addr_space", index);

  if (matches(handle, "opencl_image* opencl_sampler_t")) {
    bool is_image = starts_with(handle, "opencl_image");
    const char *access = kernel_metadata_text(arena, function, "kernel_arg_access_qual", index);
    argument->kind = is_image ? HD__ARGUMENT__KIND__IMAGE : HD__ARGUMENT__KIND__SAMPLER;
    argument->is_const = equal(access, "read_only");
    argument->is_read_write = equal(access, "read_write");
    argument->type = types_add_opaque(
        types, kernel_metadata_text(arena, function, "kernel_arg_base_type", index));
  } else if (space == SPACE_PRIVATE) {
    argument->type = types_add(types, node);
  } else {
    describe_buffer(types, argument, node, space);
  }
  return argument;
}

/* Sums the sizes of local variables by their kernel's name. clang names them "KERNEL.NAME". */
static struct table sum_local_variables(LLVMModuleRef module) {
  struct table sums = {.record_size = sizeof(uint64_t)};
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
       global = LLVMGetNextGlobal(global)) {
    if (ir_space(global) != SPACE_LOCAL || !LLVMGetFirstUse(global))
      continue;
    AUTO_FREE char *kernel = xstrndup(ir_name(global), strcspn(ir_name(global), "."));
    *(uint64_t *)table_at_name(&sums, kernel) +=
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global));
  }
  return sums;
}

static Hd__Kernel *describe_kernel(struct types *types, LLVMValueRef function) {
  struct arena *arena = types->arena;
  Hd__Kernel *kernel = must(arena_alloc(arena, sizeof *kernel));
  hd__kernel__init(kernel);
  kernel->name = must(arena_string(arena, ir_name(function)));
  kernel->attributes = attributes_text(arena, function);

  size_t count = 0;
  LLVMValueRef *nodes = debug_parameter_types(arena, function, &count);
  kernel->n_arguments = LLVMCountParams(function);
  kernel->arguments = must(arena_array(arena, kernel->n_arguments + 1, sizeof(Hd__Argument *)));
  for (unsigned i = 0; i < kernel->n_arguments; i++)
    kernel->arguments[i] = describe_argument(types, function, i, i < count ? nodes[i] : NULL);

  kernel->required_group_size = must(arena_array(arena, DIMENSIONS, sizeof(uint64_t)));
  for (size_t i = 0; i < DIMENSIONS; i++)
    kernel->required_group_size[i] =
        kernel_metadata_number(arena, function, "reqd_work_group_size", i);
  kernel->n_required_group_size = kernel->required_group_size[0] ? DIMENSIONS : 0;
  return kernel;
}

/* Lists the kernels in the order of their definitions. A module lists a function where it is first
 * mentioned, so one that is called before its definition is moved back. */
static LLVMValueRef *list_kernels(struct arena *arena, LLVMModuleRef module, size_t *count) {
  size_t functions = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    functions++;
  LLVMValueRef *kernels = must(arena_array(arena, functions + 1, sizeof(LLVMValueRef)));
  *count = 0;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    if (!ir_is_kernel(function))
      continue;
    if (!LLVMGetSubprogram(function))
      return NULL;
    size_t place = (*count)++;
    for (; place > 0 && debug_defined_before(function, kernels[place - 1]); place--)
      kernels[place] = kernels[place - 1];
    kernels[place] = function;
  }
  return kernels;
}

/* Marks a value, and each function, global and constant from which it can be reached. */
static void mark_users(struct table *marks, LLVMValueRef value) {
  if (table_find(marks, value))
    return;
  table_at(marks, value);
  for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    mark_users(marks, LLVMIsAInstruction(user)
                          ? LLVMGetBasicBlockParent(LLVMGetInstructionParent(user))
                          : user);
  }
}

/* Finds state that the program's arguments do not show. Each device of a split would have its own
 * copy of a program-scope variable. */
static void find_variables(Hd__Reflection *reflection, LLVMModuleRef module) {
  struct table users = {.record_size = sizeof(bool)};
  for (LLVMValueRef variable = LLVMGetFirstGlobal(module); variable;
       variable = LLVMGetNextGlobal(variable)) {
    if (ir_space(variable) != SPACE_GLOBAL || ir_is_constant(variable) ||
        !LLVMGetFirstUse(variable))
      continue;
    reflection->has_variables = true;
    mark_users(&users, variable);
  }
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    Hd__Kernel *kernel = reflection->kernels[i];
    kernel->avoids_variables = !table_find(&users, LLVMGetNamedFunction(module, kernel->name));
  }
  table_free(&users);
}

static bool has_assembly(LLVMModuleRef module) {
  size_t assembly_length;
  LLVMGetModuleInlineAsm(module, &assembly_length);
  return assembly_length > 0;
}

static void add_effects(Hd__Reflection *reflection, LLVMModuleRef module, bool untraced) {
  LLVMModuleRef copy = LLVMCloneModule(module);
  LLVMStripModuleDebugInfo(copy);
  simplify(copy);
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    Hd__Kernel *kernel = reflection->kernels[i];
    kernel->traits = untraced ? HD__TRAIT__UNTRACED : HD__TRAIT__PLAIN;
    effects_trace(LLVMGetNamedFunction(copy, kernel->name), kernel);
  }
  LLVMDisposeModule(copy);
}

Hd__Reflection *reflect_signatures(struct arena *arena, LLVMModuleRef module) {
  drop_uncalled(module);
  size_t count;
  LLVMValueRef *functions = list_kernels(arena, module, &count);
  if (!functions)
    return NULL;
  Hd__Reflection *reflection = must(arena_alloc(arena, sizeof *reflection));
  hd__reflection__init(reflection);
  reflection->n_kernels = count;
  reflection->kernels = must(arena_array(arena, count + 1, sizeof(Hd__Kernel *)));
  struct types types = types_begin(arena);
  struct table local_bytes = sum_local_variables(module);
  for (size_t i = 0; i < count; i++) {
    Hd__Kernel *kernel = reflection->kernels[i] = describe_kernel(&types, functions[i]);
    kernel->local_memory_bytes = *(uint64_t *)table_at_name(&local_bytes, kernel->name);
  }
  table_free(&local_bytes);
  types_finish(&types, &reflection->types, &reflection->n_types);
  find_variables(reflection, module);
  return reflection;
}

Hd__Reflection *reflect(struct arena *arena, LLVMModuleRef module, bool untraced) {
  Hd__Reflection *reflection = reflect_signatures(arena, module);
  if (reflection)
    add_effects(reflection, module, untraced || reflection->has_variables || has_assembly(module));
  return reflection;
}
