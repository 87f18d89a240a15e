#include "daemon/worker/device/signatures.h"

#include "proto/base/alloc.h"
#include "proto/base/scalar.h"
#include "proto/messages/rules.h"

#include <stdlib.h>
#include <string.h>

struct reader {
  const struct device *device;
  struct arena *arena;
  Hd__Reflection *reflection;
};

/* Gives built-in scalars and vectors their layout; any other type stays opaque. */
static void recognise(Hd__Type *type) {
  size_t letters = strcspn(type->name, "0123456789");
  char *end;
  uint64_t lanes = strtoul(type->name + letters, &end, 10);
  bool vector = lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16;
  unsigned scalar = scalar_named(type->name, letters);
  if (*end || (type->name[letters] && !vector) || !scalar || scalar == HD__SCALAR__BOOL)
    return;
  type->kind = vector ? HD__TYPE__KIND__VECTOR : HD__TYPE__KIND__SCALAR;
  type->scalar = scalar;
  type->count = vector ? lanes : 1;
  type->size = scalar_traits(scalar)->bytes * (lanes == 3 ? 4 : type->count);
}

static char *argument_text(struct reader *reader, cl_kernel kernel, cl_uint index,
                           cl_kernel_arg_info what) {
  size_t size = 0;
  clGetKernelArgInfo(kernel, index, what, 0, NULL, &size);
  char *text = must(arena_alloc(reader->arena, size + 1));
  clGetKernelArgInfo(kernel, index, what, size, text, NULL);
  return text;
}

static uint64_t argument_number(cl_kernel kernel, cl_uint index, cl_kernel_arg_info what) {
  uint64_t value = 0;
  clGetKernelArgInfo(kernel, index, what, sizeof value, &value, NULL);
  return value;
}

static Hd__Argument__Kind kind_of(cl_kernel kernel, cl_uint index, const char *type_name) {
  if (strcmp(type_name, "sampler_t") == 0)
    return HD__ARGUMENT__KIND__SAMPLER;
  uint64_t access = argument_number(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  if (access && access != CL_KERNEL_ARG_ACCESS_NONE)
    return HD__ARGUMENT__KIND__IMAGE;
  switch (argument_number(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
  case CL_KERNEL_ARG_ADDRESS_GLOBAL:
    return HD__ARGUMENT__KIND__GLOBAL;
  case CL_KERNEL_ARG_ADDRESS_CONSTANT:
    return HD__ARGUMENT__KIND__CONSTANT;
  case CL_KERNEL_ARG_ADDRESS_LOCAL:
    return HD__ARGUMENT__KIND__LOCAL;
  default:
    return HD__ARGUMENT__KIND__VALUE;
  }
}

static Hd__Argument *read_argument(struct reader *reader, cl_kernel kernel, cl_uint index) {
  Hd__Type *type = must(arena_alloc(reader->arena, sizeof *type));
  hd__type__init(type);
  type->name = argument_text(reader, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  type->name[strcspn(type->name, "*")] = '\0';
  recognise(type);

  Hd__Argument *argument = must(arena_alloc(reader->arena, sizeof *argument));
  hd__argument__init(argument);
  uint64_t qualifiers = argument_number(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
  argument->name = argument_text(reader, kernel, index, CL_KERNEL_ARG_NAME);
  argument->kind = kind_of(kernel, index, type->name);
  argument->type = (uint32_t)reader->reflection->n_types;
  argument->is_const = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
  argument->is_volatile = (qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE) != 0;
  argument->is_restrict = (qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0;
  argument->may_read = argument_is_buffer(argument);
  argument->may_write = argument->kind == HD__ARGUMENT__KIND__GLOBAL;
  if (argument->kind == HD__ARGUMENT__KIND__IMAGE) {
    uint64_t access = argument_number(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    argument->is_const = access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
    argument->is_read_write = access == CL_KERNEL_ARG_ACCESS_READ_WRITE;
    argument->may_read = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    argument->may_write = !argument->is_const;
  }
  argument->write_unit = 1;
  reader->reflection->types[reader->reflection->n_types++] = type;
  return argument;
}

static uint64_t group_number(const struct reader *reader, cl_kernel kernel,
                             cl_kernel_work_group_info what) {
  uint64_t value = 0;
  clGetKernelWorkGroupInfo(kernel, reader->device->id, what, sizeof value, &value, NULL);
  return value;
}

static cl_uint argument_count(cl_kernel kernel) {
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  return count;
}

static char *kernel_text(const struct reader *reader, cl_kernel kernel, cl_kernel_info what) {
  size_t size = 0;
  clGetKernelInfo(kernel, what, 0, NULL, &size);
  char *text = must(arena_alloc(reader->arena, size + 1));
  if (size)
    clGetKernelInfo(kernel, what, size, text, NULL);
  return text;
}

static Hd__Kernel *read_kernel(struct reader *reader, cl_kernel handle) {
  Hd__Kernel *kernel = must(arena_alloc(reader->arena, sizeof *kernel));
  hd__kernel__init(kernel);
  kernel->name = kernel_text(reader, handle, CL_KERNEL_FUNCTION_NAME);
  kernel->attributes = kernel_text(reader, handle, CL_KERNEL_ATTRIBUTES);

  kernel->n_arguments = argument_count(handle);
  kernel->arguments = must(arena_array(reader->arena, kernel->n_arguments, sizeof(Hd__Argument *)));
  for (cl_uint i = 0; i < kernel->n_arguments; i++)
    kernel->arguments[i] = read_argument(reader, handle, i);

  kernel->required_group_size = must(arena_array(reader->arena, 3, sizeof(size_t)));
  clGetKernelWorkGroupInfo(handle, reader->device->id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                           3 * sizeof(size_t), kernel->required_group_size, NULL);
  kernel->n_required_group_size = kernel->required_group_size[0] ? 3 : 0;
  kernel->traits = HD__TRAIT__UNTRACED | HD__TRAIT__LOOPS | HD__TRAIT__PRINTF;
  kernel->max_group_size = group_number(reader, handle, CL_KERNEL_WORK_GROUP_SIZE);
  kernel->preferred_group_multiple =
      group_number(reader, handle, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  kernel->local_memory_bytes = group_number(reader, handle, CL_KERNEL_LOCAL_MEM_SIZE);
  kernel->private_memory_bytes = group_number(reader, handle, CL_KERNEL_PRIVATE_MEM_SIZE);
  return kernel;
}

Hd__Reflection *signatures_read(const struct device *device, cl_program program,
                                struct arena *arena) {
  cl_uint count = 0;
  clCreateKernelsInProgram(program, 0, NULL, &count);
  cl_kernel *handles = must(arena_array(arena, count, sizeof(cl_kernel)));
  if (count && clCreateKernelsInProgram(program, count, handles, NULL) != CL_SUCCESS)
    count = 0;
  size_t arguments = 0;
  for (cl_uint i = 0; i < count; i++)
    arguments += argument_count(handles[i]);

  Hd__Reflection *reflection = must(arena_alloc(arena, sizeof *reflection));
  hd__reflection__init(reflection);
  reflection->from_driver = true;
  clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                        sizeof reflection->variable_bytes, &reflection->variable_bytes, NULL);
  reflection->has_variables = reflection->variable_bytes != 0;
  reflection->types = must(arena_array(arena, arguments, sizeof(Hd__Type *)));
  reflection->kernels = must(arena_array(arena, count, sizeof(Hd__Kernel *)));
  struct reader reader = {device, arena, reflection};
  for (cl_uint i = 0; i < count; i++) {
    reflection->kernels[reflection->n_kernels++] = read_kernel(&reader, handles[i]);
    clReleaseKernel(handles[i]);
  }
  return reflection;
}
