#include "kernel.h"

#include "program.h"

#include <stdio.h>
#include <utlist.h>

/* Held while an argument is set to a memory object or parted from it, since the object may go on
 * another thread. */
static pthread_mutex_t memory_arguments_lock = PTHREAD_MUTEX_INITIALIZER;

static cl_uint device_count(cl_kernel kernel) {
  return kernel->program->build_count;
}

static void detach_memory(struct argument *argument) {
  if (argument->memory)
    DL_DELETE(argument->memory->arguments, argument);
  argument->memory = NULL;
}

static void unset(struct argument *argument) {
  cl_kernel kernel = argument->kernel;
  for (cl_uint i = 0; i < device_count(kernel); i++)
    if (kernel->on[i].handle)
      heddle_unset_at(kernel->on[i].handle, (uint32_t)(argument - kernel->arguments));
  detach_memory(argument);
  argument->set = false;
}

void kernels_forget(cl_mem memory) {
  pthread_mutex_lock(&memory_arguments_lock);
  while (memory->arguments) {
    memory->arguments->released = true;
    unset(memory->arguments);
  }
  pthread_mutex_unlock(&memory_arguments_lock);
}

static void destroy(void *object) {
  cl_kernel kernel = object;
  pthread_mutex_lock(&memory_arguments_lock);
  for (uint32_t i = 0; kernel->arguments && i < kernel->info->argument_count; i++) {
    detach_memory(&kernel->arguments[i]);
    free(kernel->arguments[i].value);
  }
  pthread_mutex_unlock(&memory_arguments_lock);
  free(kernel->arguments);
  for (cl_uint i = 0; i < device_count(kernel); i++)
    heddle_kernel_release(kernel->on[i].handle);
  kernel->program->kernels--;
  object_release(kernel->program);
}

static bool has_kernel(const struct build *build, const char *name) {
  for (uint32_t i = 0; build->handle && i < build->info->kernel_count; i++)
    if (strcmp(build->info->kernels[i]->name, name) == 0)
      return true;
  return false;
}

/* Whether the same calls of clSetKernelArg() suit both. */
static bool same_parameters(const heddle_kernel_info *a, const heddle_kernel_info *b) {
  bool same = a->argument_count == b->argument_count;
  for (uint32_t i = 0; same && i < a->argument_count; i++)
    same = a->arguments[i]->kind == b->arguments[i]->kind &&
           (a->arguments[i]->kind != HEDDLE_ARGUMENT_VALUE ||
            a->arguments[i]->type->size == b->arguments[i]->type->size);
  return same;
}

static cl_int create_on(cl_kernel kernel, const struct build *build, const char *name,
                        struct device_kernel *built) {
  cl_context context = kernel->object.context;
  built->build = build;
  TRY(translate(context, heddle_kernel_create(build->handle, name, &built->handle),
                CL_INVALID_KERNEL_NAME));
  TRY(translate(context, heddle_kernel_describe(built->handle, &built->info), CL_INVALID_VALUE));
  kernel->info = kernel->info ? kernel->info : built->info;
  return same_parameters(kernel->info, built->info) ? CL_SUCCESS : CL_INVALID_KERNEL_DEFINITION;
}

static cl_int create(cl_program program, const char *name, cl_kernel *made) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(program_executable(program), CL_INVALID_PROGRAM_EXECUTABLE);
  REQUIRE(name, CL_INVALID_VALUE);
  cl_kernel kernel = *made =
      object_create(sizeof *kernel + program->build_count * sizeof *kernel->on, KERNEL,
                    program->object.context, destroy);
  REQUIRE(kernel, CL_OUT_OF_HOST_MEMORY);
  kernel->program = object_retain(program);
  program->kernels++;
  for (cl_uint i = 0; i < program->build_count; i++)
    if (has_kernel(&program->builds[i], name))
      TRY(create_on(kernel, &program->builds[i], name, &kernel->on[i]));
  /* If no build has the kernel, this fails with a message that lists those that there are. */
  if (!kernel->info)
    TRY(create_on(kernel, program_executable(program), name, kernel->on));
  kernel->arguments = calloc(kernel->info->argument_count + 1, sizeof *kernel->arguments);
  REQUIRE(kernel->arguments, CL_OUT_OF_HOST_MEMORY);
  for (uint32_t i = 0; i < kernel->info->argument_count; i++)
    kernel->arguments[i].kernel = kernel;
  for (cl_uint i = 0; i < program->build_count; i++)
    kernel->on[i].arguments = kernel->arguments;
  return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *error) {
  cl_kernel made = NULL;
  return object_result(create(program, name, &made), &made, error);
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  const struct build *build = program_executable(program);
  REQUIRE(build, CL_INVALID_PROGRAM_EXECUTABLE);
  REQUIRE(!kernels || room >= build->info->kernel_count, CL_INVALID_VALUE);
  for (uint32_t i = 0; kernels && i < build->info->kernel_count; i++) {
    cl_int error;
    kernels[i] = clCreateKernel(program, build->info->kernels[i]->name, &error);
    while (error && i)
      object_release(kernels[--i]);
    TRY(error);
  }
  if (count)
    *count = build->info->kernel_count;
  return CL_SUCCESS;
}

static heddle_status pass_on(const struct device_kernel *kernel, cl_uint index,
                             const struct argument *given) {
  heddle_buffer *buffer = given->memory ? given->memory->handle : NULL;
  switch (kernel->info->arguments[index]->kind) {
  case HEDDLE_ARGUMENT_VALUE:
    return heddle_set_bytes_at(kernel->handle, index, given->value, given->bytes);
  case HEDDLE_ARGUMENT_LOCAL:
    return heddle_set_local_at(kernel->handle, index, given->bytes);
  case HEDDLE_ARGUMENT_IMAGE:
    return heddle_set_image_at(kernel->handle, index, buffer);
  case HEDDLE_ARGUMENT_SAMPLER:
    return heddle_set_sampler_at(kernel->handle, index, &given->sampler);
  default:
    return heddle_set_buffer_at(kernel->handle, index, buffer);
  }
}

static heddle_status store(cl_kernel kernel, cl_uint index, const struct argument *given) {
  struct argument *argument = &kernel->arguments[index];
  heddle_status status = HEDDLE_OK;
  for (cl_uint i = 0; !status && i < device_count(kernel); i++)
    if (kernel->on[i].handle)
      status = pass_on(&kernel->on[i], index, given);
  if (status)
    return status;
  if (given->value) {
    void *copy = realloc(argument->value, given->bytes);
    if (!copy)
      return HEDDLE_NO_MEMORY;
    argument->value = memcpy(copy, given->value, given->bytes);
  }
  detach_memory(argument);
  if ((argument->memory = given->memory))
    DL_APPEND(argument->memory->arguments, argument);
  argument->bytes = given->bytes;
  argument->sampler = given->sampler;
  argument->set = true;
  argument->released = false;
  return HEDDLE_OK;
}

/* Keeps a copy of a value. A refusal leaves the argument as it was. */
static cl_int set(cl_kernel kernel, cl_uint index, const struct argument *given) {
  heddle_argument_kind kind = kernel->info->arguments[index]->kind;
  bool sized = kind == HEDDLE_ARGUMENT_VALUE || kind == HEDDLE_ARGUMENT_LOCAL;
  if (!sized)
    pthread_mutex_lock(&memory_arguments_lock);
  heddle_status status = store(kernel, index, given);
  if (!sized)
    pthread_mutex_unlock(&memory_arguments_lock);
  return translate(kernel->object.context, status,
                   sized ? CL_INVALID_ARG_SIZE : CL_INVALID_ARG_VALUE);
}

static cl_int check_memory(const heddle_argument_info *info, cl_mem memory) {
  if (info->kind != HEDDLE_ARGUMENT_IMAGE)
    return !memory || is_buffer(memory) ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
  REQUIRE(is_image(memory), CL_INVALID_MEM_OBJECT);
  REQUIRE(!(memory->flags & (info->is_const ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY)),
          CL_INVALID_ARG_VALUE);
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
    return set(kernel, index, &argument);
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
    TRY(check_memory(info, handle));
    argument.memory = handle;
  }
  return set(kernel, index, &argument);
}

static cl_int duplicate(cl_kernel original, cl_kernel *made) {
  REQUIRE(is_a(original, KERNEL), CL_INVALID_KERNEL);
  TRY(create(original->program, original->info->name, made));
  for (cl_uint i = 0; i < original->info->argument_count; i++)
    if (original->arguments[i].set)
      TRY(set(*made, i, &original->arguments[i]));
  return CL_SUCCESS;
}

cl_kernel clCloneKernel(cl_kernel original, cl_int *error) {
  cl_kernel made = NULL;
  return object_result(duplicate(original, &made), &made, error);
}

const struct device_kernel *kernel_on(cl_kernel kernel, cl_device_id device) {
  for (cl_uint i = 0; i < device_count(kernel); i++)
    if (kernel->on[i].handle && kernel->on[i].build->device == device)
      return &kernel->on[i];
  return NULL;
}

cl_int kernel_for_launch(cl_kernel kernel, cl_device_id device,
                         const struct device_kernel **built) {
  static atomic_bool warned;
  *built = kernel_on(kernel, device);
  REQUIRE(*built, CL_INVALID_PROGRAM_EXECUTABLE);
  for (uint32_t i = 0; i < kernel->info->argument_count; i++) {
    if (kernel->arguments[i].released && !atomic_exchange(&warned, true))
      fprintf(stderr, "heddle: %s is not launched: its argument '%s' was set, and then released\n",
              kernel->info->name, kernel->info->arguments[i]->name);
    REQUIRE(kernel->arguments[i].set, CL_INVALID_KERNEL_ARGS);
  }
  return CL_SUCCESS;
}
