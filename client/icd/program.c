/* Making programs, and asking about them. A program is for all of its context's devices. */
#include "program.h"

void program_reset(cl_program program) {
  heddle_program_release(program->handle);
  free(program->given_options);
  free(program->log);
  free(program->directory);
  program->directory = NULL;
  free((void *)program->build.path);
  free((void *)program->build.options);
  free((void *)program->build.headers);
  program->build = (heddle_build_options){0};
  program->handle = NULL;
  program->given_options = program->log = NULL;
  program->status = CL_BUILD_NONE;
}

static void destroy(void *object) {
  program_reset(object);
  unit_free(&((cl_program)object)->unit);
}

cl_int program_create(cl_context context, cl_program *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  *made = object_create(sizeof **made, PROGRAM, context, destroy);
  REQUIRE(*made, CL_OUT_OF_HOST_MEMORY);
  (*made)->status = CL_BUILD_NONE;
  return CL_SUCCESS;
}

cl_int check_devices(cl_context context, cl_uint count, const cl_device_id *devices) {
  REQUIRE(!count == !devices, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++)
    REQUIRE(context_has(context, devices[i]), CL_INVALID_DEVICE);
  return CL_SUCCESS;
}

cl_uint device_index(cl_context context, cl_device_id device) {
  cl_uint index = 0;
  while (context->devices[index] != device)
    index++;
  return index;
}

static size_t length_of(const char **strings, const size_t *lengths, cl_uint index) {
  return strnlen(strings[index], lengths && lengths[index] ? lengths[index] : SIZE_MAX / 2);
}

static cl_int create_from_source(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_program *made) {
  TRY(program_create(context, made));
  REQUIRE(count && strings, CL_INVALID_VALUE);
  size_t total = 0;
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(strings[i], CL_INVALID_VALUE);
    total += length_of(strings, lengths, i);
  }
  char *end = (*made)->unit.source = calloc(total + 1, 1);
  REQUIRE(end, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < count; i++)
    end = mempcpy(end, strings[i], length_of(strings, lengths, i));
  (*made)->from_source = true;
  return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
  cl_program made = NULL;
  return object_result(create_from_source(context, count, strings, lengths, &made), &made, error);
}

/* Every device has the same binary. */
static cl_int create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                 const size_t *lengths, const unsigned char **binaries,
                                 cl_int *statuses, cl_program *made) {
  TRY(program_create(context, made));
  REQUIRE(count && lengths && binaries, CL_INVALID_VALUE);
  TRY(check_devices(context, count, devices));
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; i < count; i++) {
    unit_free(&(*made)->unit);
    cl_int status = lengths[i] && binaries[i] ? unit_unpack(binaries[i], lengths[i], &(*made)->unit)
                                              : CL_INVALID_VALUE;
    error = error ? error : status;
    if (statuses)
      statuses[i] = status;
  }
  return error;
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *error) {
  cl_program made = NULL;
  return object_result(
      create_from_binary(context, count, devices, lengths, binaries, statuses, &made), &made,
      error);
}

/* For each device, the binary's size, or its bytes where the program has given room for them. */
static cl_int give_binaries(cl_program program, bool sizes, struct answer answer) {
  size_t count = program->object.context->device_count;
  REQUIRE(!answer.value || answer.room >= count * sizeof(size_t), CL_INVALID_VALUE);
  struct strings binary = {0};
  cl_int error = program->unit.type ? unit_pack(&program->unit, &binary) : CL_SUCCESS;
  for (size_t i = 0; answer.value && !error && i < count; i++) {
    if (sizes)
      ((size_t *)answer.value)[i] = binary.bytes;
    else if (binary.bytes && ((void **)answer.value)[i])
      memcpy(((void **)answer.value)[i], binary.text, binary.bytes);
  }
  if (answer.size)
    *answer.size = count * sizeof(size_t);
  strings_free(&binary);
  return error;
}

static cl_int give_kernel_names(cl_program program, struct answer answer) {
  struct strings names = {0};
  cl_int error = CL_SUCCESS;
  for (uint32_t i = 0; !error && i < program->info->kernel_count; i++)
    error = strings_add(&names, program->info->kernels[i]->name);
  argz_stringify(names.text, names.bytes, ';');
  error = error ? error : give_text(answer, names.text);
  strings_free(&names);
  return error;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  cl_context context = program->object.context;
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT:
    return GIVE(cl_uint, program->object.references);
  case CL_PROGRAM_CONTEXT:
    return GIVE(cl_context, context);
  case CL_PROGRAM_NUM_DEVICES:
    return GIVE(cl_uint, context->device_count);
  case CL_PROGRAM_DEVICES:
    return clGetContextInfo(context, CL_CONTEXT_DEVICES, room, value, size);
  case CL_PROGRAM_SOURCE:
    return give_text(answer, program->from_source ? program->unit.source : "");
  case CL_PROGRAM_BINARY_SIZES:
  case CL_PROGRAM_BINARIES:
    return give_binaries(program, name == CL_PROGRAM_BINARY_SIZES, answer);
  case CL_PROGRAM_NUM_KERNELS:
    REQUIRE(program->handle, CL_INVALID_PROGRAM_EXECUTABLE);
    return GIVE(size_t, program->info->kernel_count);
  case CL_PROGRAM_KERNEL_NAMES:
    REQUIRE(program->handle, CL_INVALID_PROGRAM_EXECUTABLE);
    return give_kernel_names(program, answer);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(context_has(program->object.context, device), CL_INVALID_DEVICE);
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS:
    return GIVE(cl_build_status, program->status);
  case CL_PROGRAM_BUILD_OPTIONS:
    return give_text(answer, program->given_options);
  case CL_PROGRAM_BUILD_LOG:
    return give_text(answer, program->log);
  case CL_PROGRAM_BINARY_TYPE:
    return GIVE(cl_program_binary_type, program->unit.type);
  default:
    return CL_INVALID_VALUE;
  }
}
