/* Questions about a kernel and its arguments, answered from reflection. */
#include "kernel.h"
#include "program.h"

#include <stdio.h>
#include <sys/param.h>

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info name, size_t room, void *value,
                       size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME:
    return give_text(answer, kernel->info->name);
  case CL_KERNEL_NUM_ARGS:
    return GIVE(cl_uint, kernel->info->argument_count);
  case CL_KERNEL_REFERENCE_COUNT:
    return GIVE(cl_uint, kernel->object.references);
  case CL_KERNEL_CONTEXT:
    return GIVE(cl_context, kernel->object.context);
  case CL_KERNEL_PROGRAM:
    return GIVE(cl_program, kernel->program);
  case CL_KERNEL_ATTRIBUTES:
    return give_text(answer, kernel->info->attributes);
  default:
    return CL_INVALID_VALUE;
  }
}

static cl_ulong local_bytes(const struct device_kernel *kernel) {
  cl_ulong bytes = kernel->info->local_memory_bytes;
  for (uint32_t i = 0; i < kernel->info->argument_count; i++)
    if (kernel->info->arguments[i]->kind == HEDDLE_ARGUMENT_LOCAL)
      bytes += kernel->arguments[i].bytes;
  return bytes;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info name, size_t room, void *value,
                                size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  cl_program program = kernel->program;
  device = !device && program->build_count == 1 ? program->builds->device : device;
  const struct device_kernel *built = kernel_on(kernel, device);
  REQUIRE(device && built, CL_INVALID_DEVICE);
  const heddle_kernel_info *info = built->info;
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE:
    return GIVE(size_t, MIN(info->max_group_size, device->info.max_group_size));
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    return give(answer, info->required_group_size, sizeof info->required_group_size);
  case CL_KERNEL_LOCAL_MEM_SIZE:
    return GIVE(cl_ulong, local_bytes(built));
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    return GIVE(size_t, info->preferred_group_multiple);
  case CL_KERNEL_PRIVATE_MEM_SIZE:
    return GIVE(cl_ulong, info->private_memory_bytes);
  default:
    return CL_INVALID_VALUE;
  }
}

static bool is_pointer(const heddle_argument_info *argument) {
  return argument->kind >= HEDDLE_ARGUMENT_GLOBAL && argument->kind <= HEDDLE_ARGUMENT_LOCAL;
}

/* "unsigned int" is to be written "uint". */
static cl_int give_type_name(const heddle_argument_info *argument, struct answer answer) {
  const char *name = argument->type->name;
  bool is_unsigned = strncmp(name, "unsigned ", strlen("unsigned ")) == 0;
  char *text;
  REQUIRE(asprintf(&text, "%s%s%s", is_unsigned ? "u" : "",
                   name + (is_unsigned ? strlen("unsigned ") : 0),
                   is_pointer(argument) ? "*" : "") >= 0,
          CL_OUT_OF_HOST_MEMORY);
  cl_int error = give_text(answer, text);
  free(text);
  return error;
}

static cl_kernel_arg_type_qualifier qualifiers_of(const heddle_argument_info *argument) {
  if (!is_pointer(argument))
    return CL_KERNEL_ARG_TYPE_NONE;
  return (argument->is_const ? CL_KERNEL_ARG_TYPE_CONST : 0U) |
         (argument->is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0U) |
         (argument->is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0U);
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t room,
                          void *value, size_t *size) {
  static const cl_kernel_arg_address_qualifier spaces[] = {
      [HEDDLE_ARGUMENT_VALUE] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
      [HEDDLE_ARGUMENT_GLOBAL] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
      [HEDDLE_ARGUMENT_CONSTANT] = CL_KERNEL_ARG_ADDRESS_CONSTANT,
      [HEDDLE_ARGUMENT_LOCAL] = CL_KERNEL_ARG_ADDRESS_LOCAL,
      [HEDDLE_ARGUMENT_IMAGE] = CL_KERNEL_ARG_ADDRESS_GLOBAL,
      [HEDDLE_ARGUMENT_SAMPLER] = CL_KERNEL_ARG_ADDRESS_PRIVATE,
  };
  struct answer answer = {room, value, size};
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  REQUIRE(index < kernel->info->argument_count, CL_INVALID_ARG_INDEX);
  REQUIRE(!program_executable(kernel->program)->hides_arguments, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const heddle_argument_info *argument = kernel->info->arguments[index];
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
    return GIVE(cl_uint, spaces[argument->kind]);
  case CL_KERNEL_ARG_ACCESS_QUALIFIER:
    return GIVE(cl_uint, !argument->image          ? CL_KERNEL_ARG_ACCESS_NONE
                         : argument->is_read_write ? CL_KERNEL_ARG_ACCESS_READ_WRITE
                         : argument->is_const      ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                                   : CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  case CL_KERNEL_ARG_TYPE_NAME:
    return give_type_name(argument, answer);
  case CL_KERNEL_ARG_TYPE_QUALIFIER:
    return GIVE(cl_kernel_arg_type_qualifier, qualifiers_of(argument));
  case CL_KERNEL_ARG_NAME:
    return give_text(answer, argument->name);
  default:
    return CL_INVALID_VALUE;
  }
}

enum { MAX_VALUES = 3 };

/* How many values the question comes with at most. */
static size_t inputs_of(cl_kernel_sub_group_info name) {
  switch (name) {
  case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
  case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
    return MAX_VALUES;
  case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
    return 1;
  default:
    return 0;
  }
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                               size_t input_bytes, const void *input, size_t room, void *value,
                               size_t *size) {
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  cl_program program = kernel->program;
  device = !device && program->build_count == 1 ? program->builds->device : device;
  const struct device_kernel *built = kernel_on(kernel, device);
  REQUIRE(device && built, CL_INVALID_DEVICE);

  /* Malformed input goes to the driver as none, since it knows which error comes first. */
  uint64_t inputs[MAX_VALUES];
  size_t input_count = input_bytes / sizeof(size_t);
  if (!input || input_bytes % sizeof(size_t) || input_count > inputs_of(name))
    input_count = 0;
  if (input_count)
    memcpy(inputs, input, input_bytes);
  uint64_t values[MAX_VALUES];
  size_t count = value ? MIN(room / sizeof(size_t), MAX_VALUES) : MAX_VALUES;
  heddle_status status = heddle_kernel_sub_groups(built->handle, device->info.id, name, inputs,
                                                  input_count, values, &count);
  REQUIRE(status != HEDDLE_UNSUPPORTED, CL_INVALID_OPERATION);
  TRY(translate(program->object.context, status, CL_INVALID_VALUE));
  return give((struct answer){room, value, size}, values, count * sizeof(size_t));
}
