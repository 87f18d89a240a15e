/* Kernels and their arguments. */
#include "objects.h"

static void destroy(void *object) {
  cl_kernel kernel = object;
  for (uint32_t i = 0; kernel->arguments && i < kernel->info->argument_count; i++)
    free(kernel->arguments[i].value);
  free(kernel->arguments);
  heddle_kernel_release(kernel->handle);
  kernel->program->kernels--;
  object_release(kernel->program);
}

static cl_int create(cl_program program, const char *name, cl_kernel *made) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(program->handle, CL_INVALID_PROGRAM_EXECUTABLE);
  REQUIRE(name, CL_INVALID_VALUE);
  cl_context context = program->object.context;
  cl_kernel kernel = *made = object_create(sizeof *kernel, KERNEL, context, destroy);
  REQUIRE(kernel, CL_OUT_OF_HOST_MEMORY);
  kernel->program = object_retain(program);
  program->kernels++;
  TRY(translate(context, heddle_kernel_create(program->handle, name, &kernel->handle),
                CL_INVALID_KERNEL_NAME));
  TRY(translate(context, heddle_kernel_describe(kernel->handle, &kernel->info), CL_INVALID_VALUE));
  kernel->arguments = calloc(kernel->info->argument_count + 1, sizeof *kernel->arguments);
  return kernel->arguments ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
  cl_kernel made = NULL;
  return object_result(create(program, name, &made), &made, error);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(program->handle, CL_INVALID_PROGRAM_EXECUTABLE);
  REQUIRE(!kernels || room >= program->info->kernel_count, CL_INVALID_VALUE);
  for (uint32_t i = 0; kernels && i < program->info->kernel_count; i++) {
    cl_int error;
    kernels[i] = clCreateKernel(program, program->info->kernels[i]->name, &error);
    while (error && i)
      object_release(kernels[--i]);
    TRY(error);
  }
  if (count)
    *count = program->info->kernel_count;
  return CL_SUCCESS;
}

static heddle_status pass_on(cl_kernel kernel, cl_uint index, const struct argument *argument) {
  switch (kernel->info->arguments[index]->kind) {
  case HEDDLE_ARGUMENT_VALUE:
    return heddle_set_bytes_at(kernel->handle, index, argument->value, argument->bytes);
  case HEDDLE_ARGUMENT_LOCAL:
    return heddle_set_local_at(kernel->handle, index, argument->bytes);
  case HEDDLE_ARGUMENT_IMAGE:
    return heddle_set_image_at(kernel->handle, index, argument->buffer);
  case HEDDLE_ARGUMENT_SAMPLER:
    return heddle_set_sampler_at(kernel->handle, index, &argument->sampler);
  default:
    return heddle_set_buffer_at(kernel->handle, index, argument->buffer);
  }
}

/* Keeps a copy of its value. */
static cl_int set(cl_kernel kernel, cl_uint index, struct argument argument) {
  heddle_argument_kind kind = kernel->info->arguments[index]->kind;
  bool sized = kind == HEDDLE_ARGUMENT_VALUE || kind == HEDDLE_ARGUMENT_LOCAL;
  TRY(translate(kernel->object.context, pass_on(kernel, index, &argument),
                sized ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE));
  if (argument.value) {
    void *copy = realloc(kernel->arguments[index].value, argument.bytes);
    REQUIRE(copy, CL_OUT_OF_HOST_MEMORY);
    argument.value = memcpy(copy, argument.value, argument.bytes);
  }
  argument.set = true;
  kernel->arguments[index] = argument;
  return CL_SUCCESS;
}

static cl_int read_memory(const heddle_argument_info *info, cl_mem memory,
                          struct argument *argument) {
  if (info->kind == HEDDLE_ARGUMENT_IMAGE) {
    REQUIRE(is_image(memory), CL_INVALID_MEM_OBJECT);
    REQUIRE(!(memory->flags & (info->is_const ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)),
            CL_INVALID_ARG_VALUE);
  } else {
    REQUIRE(!memory || is_buffer(memory), CL_INVALID_MEM_OBJECT);
    argument->buffer_flags = memory ? memory->flags : 0;
  }
  argument->buffer = memory ? memory->handle : NULL;
  return CL_SUCCESS;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
  REQUIRE(is_a(kernel, KERNEL), CL_INVALID_KERNEL);
  REQUIRE(index < kernel->info->argument_count, CL_INVALID_ARG_INDEX);
  const heddle_argument_info *info = kernel->info->arguments[index];
  struct argument argument = {.bytes = bytes};
  if (info->kind == HEDDLE_ARGUMENT_VALUE || info->kind == HEDDLE_ARGUMENT_LOCAL) {
    REQUIRE(!value == (info->kind == HEDDLE_ARGUMENT_LOCAL), CL_INVALID_ARG_VALUE);
    REQUIRE(bytes, CL_INVALID_ARG_SIZE);
    argument.value = (void *)value;
    return set(kernel, index, argument);
  }
  void *handle = NULL;
  REQUIRE(value || info->kind == HEDDLE_ARGUMENT_GLOBAL || info->kind == HEDDLE_ARGUMENT_CONSTANT,
          CL_INVALID_ARG_VALUE);
  REQUIRE(bytes == sizeof handle, CL_INVALID_ARG_SIZE);
  if (value)
    memcpy(&handle, value, sizeof handle);
  if (info->kind == HEDDLE_ARGUMENT_SAMPLER) {
    REQUIRE(is_a(handle, SAMPLER), CL_INVALID_SAMPLER);
    argument.sampler = ((cl_sampler)handle)->value;
  } else {
    TRY(read_memory(info, handle, &argument));
  }
  return set(kernel, index, argument);
}

static cl_int duplicate(cl_kernel original, cl_kernel *made) {
  REQUIRE(is_a(original, KERNEL), CL_INVALID_KERNEL);
  TRY(create(original->program, original->info->name, made));
  for (cl_uint i = 0; i < original->info->argument_count; i++)
    if (original->arguments[i].set)
      TRY(set(*made, i, original->arguments[i]));
  return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *error) {
  cl_kernel made = NULL;
  return object_result(duplicate(original, &made), &made, error);
}
