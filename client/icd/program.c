/* Making programs, and asking about them. */
#include "program.h"

#include "binary.h"

void build_reset(struct build *build) {
  heddle_program_release(build->handle);
  free(build->given_options);
  free(build->log);
  *build = (struct build){.device = build->device,
                          .binary = build->binary,
                          .type = build->type,
                          .status = CL_BUILD_NONE};
}

static void destroy(void *object) {
  cl_program program = object;
  for (cl_uint i = 0; i < program->build_count; i++) {
    build_reset(&program->builds[i]);
    strings_free(&program->builds[i].binary);
  }
  free(program->source);
}

cl_int program_create(cl_context context, cl_uint count, const cl_device_id *devices,
                      cl_program *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(!count == !devices, CL_INVALID_VALUE);
  devices = count ? devices : context->devices;
  count = count ? count : context->device_count;
  cl_program program = *made =
      object_create(sizeof *program + count * sizeof *program->builds, PROGRAM, context, destroy);
  REQUIRE(program, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(context_has(context, devices[i]), CL_INVALID_DEVICE);
    if (!program_build_for(program, devices[i]))
      program->builds[program->build_count++] =
          (struct build){.device = devices[i], .status = CL_BUILD_NONE};
  }
  return CL_SUCCESS;
}

struct build *program_build_for(cl_program program, cl_device_id device) {
  for (cl_uint i = 0; i < program->build_count; i++)
    if (program->builds[i].device == device)
      return &program->builds[i];
  return NULL;
}

const struct build *program_executable(cl_program program) {
  for (cl_uint i = 0; i < program->build_count; i++)
    if (program->builds[i].handle)
      return &program->builds[i];
  return NULL;
}

static size_t length_of(const char **strings, const size_t *lengths, cl_uint index) {
  return strnlen(strings[index], lengths && lengths[index] ? lengths[index] : SIZE_MAX / 2);
}

static cl_int create_from_source(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_program *made) {
  TRY(program_create(context, 0, NULL, made));
  REQUIRE(count && strings, CL_INVALID_VALUE);
  size_t total = 0;
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(strings[i], CL_INVALID_VALUE);
    total += length_of(strings, lengths, i);
  }
  char *end = (*made)->source = calloc(total + 1, 1);
  REQUIRE(end, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < count; i++)
    end = mempcpy(end, strings[i], length_of(strings, lengths, i));
  return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *error) {
  cl_program made = NULL;
  return object_result(create_from_source(context, count, strings, lengths, &made), &made, error);
}

static cl_int take_binary(struct build *build, const unsigned char *bytes, size_t length) {
  REQUIRE(length && bytes, CL_INVALID_VALUE);
  struct binary binary;
  cl_int error = binary_read(&(struct strings){(char *)bytes, length}, &binary);
  build->type = binary.type;
  binary_free(&binary);
  TRY(error);
  strings_free(&build->binary);
  return argz_append(&build->binary.text, &build->binary.bytes, (const char *)bytes, length)
             ? CL_OUT_OF_HOST_MEMORY
             : CL_SUCCESS;
}

static cl_int create_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                 const size_t *lengths, const unsigned char **binaries,
                                 cl_int *statuses, cl_program *made) {
  TRY(program_create(context, count, devices, made));
  REQUIRE(count && lengths && binaries, CL_INVALID_VALUE);
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; i < count; i++) {
    cl_int status = take_binary(program_build_for(*made, devices[i]), binaries[i], lengths[i]);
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

/* An answer with an item for each device: the device, its binary's size, or a place for the binary.
 */
static cl_int give_for_each_device(cl_program program, cl_program_info name, struct answer answer) {
  size_t bytes = program->build_count * sizeof(void *);
  REQUIRE(!answer.value || answer.room >= bytes, CL_INVALID_VALUE);
  for (cl_uint i = 0; answer.value && i < program->build_count; i++) {
    const struct build *build = &program->builds[i];
    if (name == CL_PROGRAM_DEVICES)
      ((cl_device_id *)answer.value)[i] = build->device;
    else if (name == CL_PROGRAM_BINARY_SIZES)
      ((size_t *)answer.value)[i] = build->binary.bytes;
    else if (build->binary.bytes && ((void **)answer.value)[i])
      memcpy(((void **)answer.value)[i], build->binary.text, build->binary.bytes);
  }
  if (answer.size)
    *answer.size = bytes;
  return CL_SUCCESS;
}

static cl_int give_kernel_names(const heddle_program_info *info, struct answer answer) {
  struct strings names = {0};
  cl_int error = CL_SUCCESS;
  for (uint32_t i = 0; !error && i < info->kernel_count; i++)
    error = strings_add(&names, info->kernels[i]->name);
  argz_stringify(names.text, names.bytes, ';');
  error = error ? error : give_text(answer, names.text);
  strings_free(&names);
  return error;
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t room, void *value,
                        size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  const struct build *executable = program_executable(program);
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT:
    return GIVE(cl_uint, program->object.references);
  case CL_PROGRAM_CONTEXT:
    return GIVE(cl_context, program->object.context);
  case CL_PROGRAM_NUM_DEVICES:
    return GIVE(cl_uint, program->build_count);
  case CL_PROGRAM_SOURCE:
    return give_text(answer, program->source);
  case CL_PROGRAM_DEVICES:
  case CL_PROGRAM_BINARY_SIZES:
  case CL_PROGRAM_BINARIES:
    return give_for_each_device(program, name, answer);
  case CL_PROGRAM_IL: /* no program is made from an intermediate language */
    return give(answer, "", 0);
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT: /* OpenCL C has neither */
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE);
    return GIVE(cl_bool, CL_FALSE);
  case CL_PROGRAM_NUM_KERNELS:
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE);
    return GIVE(size_t, executable->info->kernel_count);
  case CL_PROGRAM_KERNEL_NAMES:
    REQUIRE(executable, CL_INVALID_PROGRAM_EXECUTABLE);
    return give_kernel_names(executable->info, answer);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t room, void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  const struct build *build = program_build_for(program, device);
  REQUIRE(build, CL_INVALID_DEVICE);
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS:
    return GIVE(cl_build_status, build->status);
  case CL_PROGRAM_BUILD_OPTIONS:
    return give_text(answer, build->given_options);
  case CL_PROGRAM_BUILD_LOG:
    return give_text(answer, build->log);
  case CL_PROGRAM_BINARY_TYPE:
    return GIVE(cl_program_binary_type, build->type);
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
    return GIVE(size_t, build->info ? build->info->variable_bytes : 0);
  default:
    return CL_INVALID_VALUE;
  }
}
