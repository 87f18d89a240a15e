#include "client/lib/launch/kernel.h"

#include "client/lib/launch/tensor.h"
#include "client/lib/memory/buffer.h"
#include "proto/base/scalar.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void let_go(struct object *object) {
  heddle_kernel *kernel = (heddle_kernel *)object;
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    object_drop(kernel->bindings[i].buffer);
  object_drop(kernel->program);
}

static void clear(struct object *object) {
  heddle_kernel *kernel = (heddle_kernel *)object;
  for (uint32_t i = 0; i < kernel->binding_count; i++)
    free(kernel->bindings[i].value);
  free(kernel->bindings);
  free(kernel->words);
  bytes_free(&kernel->values);
}

static heddle_status find_kernel(const heddle_program_info *program, const char *name,
                                 const heddle_kernel_info **found) {
  enum { MOST_LISTED = 40 };
  for (uint32_t i = 0; i < program->kernel_count; i++) {
    *found = program->kernels[i];
    if (strcmp((*found)->name, name) == 0)
      return HEDDLE_OK;
  }
  error_set("%s has no kernel '%s'; it has%s", program->path, name,
            program->kernel_count ? ":" : " none");
  for (uint32_t i = 0; i < program->kernel_count && i <= MOST_LISTED; i++)
    error_set("%s%s %s", heddle_error(), i ? "," : "",
              i < MOST_LISTED ? program->kernels[i]->name : "...");
  return HEDDLE_NOT_FOUND;
}

heddle_status heddle_kernel_create(heddle_program *program, const char *name,
                                   heddle_kernel **kernel) {
  static const struct object_class class = {sizeof(heddle_kernel), let_go, clear};
  REQUIRE(program);
  REQUIRE(name);
  REQUIRE(kernel);
  ENTER(program->object.connection);
  const heddle_kernel_info *info;
  heddle_kernel *made;
  TRY(find_kernel(&program->info, name, &info));
  TRY(object_create(entered, &class, &made));
  made->program = object_retain(program);
  made->info = info;
  made->bindings = calloc(info->argument_count + 1, sizeof *made->bindings);
  made->words = calloc(info->argument_count + 1, sizeof *made->words);
  if (!made->bindings || !made->words) {
    object_drop(made);
    return fail_no_memory();
  }
  made->binding_count = info->argument_count;
  *kernel = made;
  return HEDDLE_OK;
}

heddle_status heddle_kernel_describe(heddle_kernel *kernel, const heddle_kernel_info **info) {
  REQUIRE(kernel);
  REQUIRE(info);
  ENTER(kernel->object.connection);
  *info = kernel->info;
  return HEDDLE_OK;
}

void heddle_kernel_release(heddle_kernel *kernel) {
  object_release(kernel);
}

heddle_status kernel_blame(const heddle_kernel *kernel, heddle_status status) {
  return fail(status, "%s\nthe kernel is %s", heddle_error(), kernel->info->signature);
}

heddle_status kernel_find_argument(const heddle_kernel *kernel, const char *name, uint32_t *index) {
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    if (strcmp(kernel->info->arguments[i]->name, name) == 0) {
      *index = i;
      return HEDDLE_OK;
    }
  }
  return kernel_blame(kernel, fail(HEDDLE_NOT_FOUND, "there is no argument '%s'", name));
}

heddle_status heddle_argument_index(heddle_kernel *kernel, const char *name, uint32_t *index) {
  REQUIRE(kernel);
  REQUIRE(name);
  REQUIRE(index);
  return kernel_find_argument(kernel, name, index);
}

static heddle_status check_index(const heddle_kernel *kernel, uint32_t index) {
  if (index >= kernel->info->argument_count)
    return kernel_blame(kernel, fail(HEDDLE_NOT_FOUND, "there is no argument %u", index));
  return HEDDLE_OK;
}

heddle_status kernel_check_kind(const heddle_kernel *kernel, uint32_t index,
                                heddle_argument_kind given) {
  static const char *const kinds[] = {
      [HEDDLE_ARGUMENT_VALUE] = "a value",     [HEDDLE_ARGUMENT_GLOBAL] = "a buffer",
      [HEDDLE_ARGUMENT_CONSTANT] = "a buffer", [HEDDLE_ARGUMENT_LOCAL] = "local memory",
      [HEDDLE_ARGUMENT_IMAGE] = "an image",    [HEDDLE_ARGUMENT_SAMPLER] = "a sampler",
  };
  TRY(check_index(kernel, index));
  const heddle_argument_info *argument = kernel->info->arguments[index];
  if (argument->kind == given ||
      (argument->kind == HEDDLE_ARGUMENT_CONSTANT && given == HEDDLE_ARGUMENT_GLOBAL))
    return HEDDLE_OK;
  bool is_tensor = argument->tensor == HEDDLE_TENSOR_DATA;
  return kernel_blame(kernel, fail(HEDDLE_INVALID, "argument '%s' takes %s, not %s", argument->name,
                                   is_tensor ? "a tensor" : kinds[argument->kind], kinds[given]));
}

heddle_status heddle_set_bytes_at(heddle_kernel *kernel, uint32_t index, const void *value,
                                  size_t bytes) {
  REQUIRE(kernel);
  REQUIRE(value);
  ENTER(kernel->object.connection);
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_VALUE));
  const heddle_argument_info *argument = kernel->info->arguments[index];
  if (argument->type->size ? bytes != argument->type->size : !bytes || bytes > MAX_VALUE_BYTES)
    return kernel_blame(
        kernel, fail(HEDDLE_INVALID, "argument '%s' is a %s of %" PRIu64 " bytes, not of %zu",
                     argument->name, argument->type->name, argument->type->size, bytes));
  TRY(tensor_check_value(kernel, index, value, bytes));
  return kernel_bind_value(kernel, index, value, bytes);
}

heddle_status kernel_bind_value(heddle_kernel *kernel, uint32_t index, const void *value,
                                size_t bytes) {
  struct binding *binding = &kernel->bindings[index];
  void *room = binding->bytes == bytes ? binding->value : realloc(binding->value, bytes);
  if (!room)
    return fail_no_memory();
  *binding = (struct binding){.set = true, .bytes = bytes, .value = memcpy(room, value, bytes)};
  return HEDDLE_OK;
}

void kernel_bind_buffer(heddle_kernel *kernel, uint32_t index, heddle_buffer *buffer) {
  heddle_buffer *replaced = kernel->bindings[index].buffer;
  kernel->bindings[index] = (struct binding){.set = true, .buffer = object_retain(buffer)};
  object_drop(replaced);
}

heddle_status kernel_bind_copy(heddle_kernel *kernel, uint32_t index, struct binding binding) {
  if (binding.value) {
    TRY(tensor_check_value(kernel, index, binding.value, binding.bytes));
    return kernel_bind_value(kernel, index, binding.value, binding.bytes);
  }
  object_retain(binding.buffer);
  kernel->bindings[index] = binding;
  return HEDDLE_OK;
}

heddle_status heddle_set_buffer_at(heddle_kernel *kernel, uint32_t index, heddle_buffer *buffer) {
  REQUIRE(kernel);
  ENTER(kernel->object.connection);
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_GLOBAL));
  if (buffer)
    TRY(object_check(entered, buffer, "buffer"));
  TRY(tensor_check_data(kernel, index, buffer));
  kernel_bind_buffer(kernel, index, buffer);
  return HEDDLE_OK;
}

heddle_status heddle_set_local_at(heddle_kernel *kernel, uint32_t index, uint64_t bytes) {
  REQUIRE(kernel);
  ENTER(kernel->object.connection);
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_LOCAL));
  if (!bytes)
    return kernel_blame(kernel, fail(HEDDLE_INVALID, "argument '%s' needs at least one byte",
                                     kernel->info->arguments[index]->name));
  kernel->bindings[index] = (struct binding){.set = true, .bytes = bytes};
  return HEDDLE_OK;
}

heddle_status heddle_unset_at(heddle_kernel *kernel, uint32_t index) {
  REQUIRE(kernel);
  ENTER(kernel->object.connection);
  TRY(check_index(kernel, index));
  struct binding old = kernel->bindings[index];
  kernel->bindings[index] = (struct binding){0};
  free(old.value);
  object_drop(old.buffer);
  return HEDDLE_OK;
}

heddle_status heddle_set_bytes(heddle_kernel *kernel, const char *name, const void *value,
                               size_t bytes) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_bytes_at(kernel, index, value, bytes);
}

heddle_status heddle_set_buffer(heddle_kernel *kernel, const char *name, heddle_buffer *buffer) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_buffer_at(kernel, index, buffer);
}

heddle_status heddle_set_local(heddle_kernel *kernel, const char *name, uint64_t bytes) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  return heddle_set_local_at(kernel, index, bytes);
}

/* A long double holds every int64_t and every double exactly. */
static heddle_status set_number(heddle_kernel *kernel, const char *name, long double number) {
  uint32_t index;
  TRY(heddle_argument_index(kernel, name, &index));
  TRY(kernel_check_kind(kernel, index, HEDDLE_ARGUMENT_VALUE));
  const heddle_type *type = kernel->info->arguments[index]->type;
  if (type->kind != HEDDLE_TYPE_SCALAR)
    return kernel_blame(kernel, fail(HEDDLE_INVALID,
                                     "argument '%s' is a %s, not a scalar: use heddle_set_bytes()",
                                     name, type->name));
  uint64_t value = 0;
  if (!scalar_traits(type->scalar) || !scalar_store(type->scalar, number, &value))
    return kernel_blame(kernel, fail(HEDDLE_INVALID, "argument '%s' of type %s cannot hold %.19Lg",
                                     name, type->name, number));
  return heddle_set_bytes_at(kernel, index, &value, type->size);
}

heddle_status heddle_set_int(heddle_kernel *kernel, const char *name, int64_t value) {
  return set_number(kernel, name, (long double)value);
}

heddle_status heddle_set_float(heddle_kernel *kernel, const char *name, double value) {
  return set_number(kernel, name, value);
}
