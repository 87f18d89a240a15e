/* Turns the daemon's description of a program's kernels, arguments and types into the public
 * structs. On the wire, types refer to each other by index, and here they get pointers. */
#include "client/lib/launch/program.h"
#include "client/lib/launch/tensor.h"
#include "client/lib/link/result.h"
#include "proto/messages/image.h"

#include <string.h>

static bool import_type(struct arena *arena, const Hd__Type *type, heddle_type *types,
                        size_t index) {
  heddle_member **members = item_pointers(arena, type->n_members, sizeof **members);
  if (!members)
    return false;
  for (size_t i = 0; i < type->n_members; i++) {
    const Hd__Member *member = type->members[i];
    *members[i] = (heddle_member){member->name, &types[member->type], member->offset};
  }
  bool has_members = type->kind == HD__TYPE__KIND__STRUCT || type->kind == HD__TYPE__KIND__UNION;
  types[index] = (heddle_type){
      .kind = (heddle_type_kind)type->kind,
      .scalar = (heddle_scalar)type->scalar,
      .name = type->name,
      .size = type->size,
      .count = has_members ? type->n_members : type->count,
      .element = type->kind == HD__TYPE__KIND__ARRAY ? &types[type->element] : NULL,
      .members = has_members ? (const heddle_member *const *)members : NULL,
  };
  return true;
}

static const char *declaration_of(struct arena *arena, const Hd__Argument *argument,
                                  const heddle_type *type) {
  static const char *const spaces[HD__ARGUMENT__KIND__SAMPLER + 1] = {
      [HD__ARGUMENT__KIND__GLOBAL] = "global",
      [HD__ARGUMENT__KIND__CONSTANT] = "constant",
      [HD__ARGUMENT__KIND__LOCAL] = "local",
  };
  const char *space = spaces[argument->kind];
  if (argument->kind == HD__ARGUMENT__KIND__IMAGE)
    return arena_format(arena, "%s %s %s",
                        argument->is_read_write ? "read_write"
                        : argument->is_const    ? "read_only"
                                                : "write_only",
                        type->name, argument->name);
  if (!space)
    return arena_format(arena, "%s %s", type->name, argument->name);
  bool is_const = argument->is_const && argument->kind != HD__ARGUMENT__KIND__CONSTANT;
  return arena_format(arena, "%s %s%s%s *%s", space, is_const ? "const " : "",
                      argument->is_volatile ? "volatile " : "", type->name, argument->name);
}

static const char *signature_of(struct arena *arena, const heddle_kernel_info *kernel) {
  size_t length = strlen(kernel->name) + sizeof "()";
  for (uint32_t i = 0; i < kernel->argument_count; i++)
    length += strlen(kernel->arguments[i]->declaration) + strlen(", ");
  char *signature = arena_alloc(arena, length);
  if (!signature)
    return NULL;
  char *end = stpcpy(stpcpy(signature, kernel->name), "(");
  for (uint32_t i = 0; i < kernel->argument_count; i++)
    if (kernel->arguments[i]->tensor != HEDDLE_TENSOR_SHAPE)
      end = stpcpy(stpcpy(end, i ? ", " : ""), kernel->arguments[i]->declaration);
  *end = ')';
  return signature;
}

static bool import_image(struct arena *arena, const Hd__Argument *argument,
                         heddle_argument_info *info) {
  heddle_image_parameter *image = arena_alloc(arena, sizeof *image);
  Hd__Image__Type type = image_type_named(info->type->name);
  if (image)
    *image = (heddle_image_parameter){(heddle_image_type)type, image_types[type].axes,
                                      argument->colours};
  info->image = image;
  return image;
}

static bool import_kernel(struct arena *arena, const Hd__Kernel *kernel, const heddle_type *types,
                          heddle_kernel_info *info) {
  heddle_argument_info **arguments = item_pointers(arena, kernel->n_arguments, sizeof **arguments);
  if (!arguments)
    return false;
  for (uint32_t i = 0; i < kernel->n_arguments; i++) {
    const Hd__Argument *argument = kernel->arguments[i];
    *arguments[i] = (heddle_argument_info){
        .name = argument->name,
        .declaration = declaration_of(arena, argument, &types[argument->type]),
        .type = &types[argument->type],
        .kind = (heddle_argument_kind)argument->kind,
        .index = i,
        .may_read = argument->may_read,
        .may_write = argument->may_write,
        .is_const = argument->is_const,
        .is_volatile = argument->is_volatile,
        .is_restrict = argument->is_restrict,
        .is_read_write = argument->is_read_write,
    };
    if (!arguments[i]->declaration || (argument->kind == HD__ARGUMENT__KIND__IMAGE &&
                                       !import_image(arena, argument, arguments[i])))
      return false;
  }
  if (!tensors_recognise(arena, kernel, arguments))
    return false;
  info->name = kernel->name;
  info->arguments = (const heddle_argument_info *const *)arguments;
  info->argument_count = (uint32_t)kernel->n_arguments;
  for (size_t axis = 0; axis < kernel->n_required_group_size; axis++)
    info->required_group_size[axis] = kernel->required_group_size[axis];
  info->max_group_size = kernel->max_group_size;
  info->preferred_group_multiple = kernel->preferred_group_multiple;
  info->local_memory_bytes = kernel->local_memory_bytes;
  info->private_memory_bytes = kernel->private_memory_bytes;
  info->attributes = kernel->attributes;
  info->uses_groups = traits_use_groups(kernel->traits);
  info->uses_global_size = kernel->traits & HD__TRAIT__GLOBAL_SIZE;
  info->loops = kernel->traits & HD__TRAIT__LOOPS;
  info->allows_partial_groups = traits_allow_partial_groups(kernel->traits);
  info->signature = signature_of(arena, info);
  return info->signature;
}

heddle_status reflection_import(struct arena *arena, const Hd__Reflection *reflection,
                                heddle_program_info *info) {
  if (!reflection || !reflection_valid(reflection))
    return fail(HEDDLE_UNSUPPORTED, "the daemon's description of the program is not understood");
  heddle_type *types = arena_array(arena, reflection->n_types, sizeof *types);
  heddle_kernel_info **kernels = item_pointers(arena, reflection->n_kernels, sizeof **kernels);
  if (!types || !kernels)
    return fail_no_memory();
  for (size_t i = 0; i < reflection->n_types; i++)
    if (!import_type(arena, reflection->types[i], types, i))
      return fail_no_memory();
  for (uint32_t i = 0; i < reflection->n_kernels; i++) {
    if (!import_kernel(arena, reflection->kernels[i], types, kernels[i]))
      return fail_no_memory();
    kernels[i]->index = i;
    kernels[i]->reflected = !reflection->from_driver;
  }
  info->kernels = (const heddle_kernel_info *const *)kernels;
  info->kernel_count = (uint32_t)reflection->n_kernels;
  info->variable_bytes = reflection->variable_bytes;
  return HEDDLE_OK;
}
