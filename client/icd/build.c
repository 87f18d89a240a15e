/* Building, compiling and linking. All three finish before they return, and then call back.
 *
 * Compiling has the daemon check the source, and keeps it, with the headers that it reached, as the
 * binary. Linking sends the parts of such binaries to the daemon together, where each is compiled
 * with its own options, unless the worker still has it from the first step. */
#include "binary.h"
#include "debugging.h"
#include "program.h"
#include "proto/messages/source.h"

typedef void CL_CALLBACK build_callback(cl_program, void *);

/* What differs between the three calls. */
struct step {
  cl_program_binary_type result;
  cl_int bad_options;
  cl_int failure;
};

/* The arguments of one of the three calls. */
struct request {
  struct step step;
  cl_uint device_count;
  const cl_device_id *devices;
  const char *options;
  build_callback *callback;
  void *context;
  const heddle_header *headers; /* to compile with */
  cl_uint header_count;
  const cl_program *inputs; /* to link */
  cl_uint input_count;
  const struct strings *link_options;
};

static cl_int keep_binary(struct build *build, const heddle_build_options *program,
                          cl_program_binary_type type) {
  struct strings binary = {0};
  cl_int error = binary_write(program, type, &binary);
  strings_free(error ? &binary : &build->binary);
  TRY(error);
  build->binary = binary;
  build->type = type;
  return CL_SUCCESS;
}

static cl_int ask_daemon(cl_context context, struct build *build, const struct step *step,
                         heddle_build_options *program) {
  heddle_program *handle = NULL;
  const heddle_program_info *info = NULL;
  program->devices = build->device->selection;
  program->compile_only = step->result == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  program->instrumented = debugging_instruments();
  heddle_status status = heddle_program_build(connection, program, &handle);
  if (!status)
    status = heddle_program_describe(handle, &info);
  build->log = strdup(status ? heddle_error() : info->log);
  cl_int error =
      status == HEDDLE_BUILD_FAILED ? step->failure : translate(context, status, step->bad_options);
  if (!status)
    error = keep_binary(build, info->snapshot, step->result);
  if (error || program->compile_only) {
    heddle_program_release(handle);
    return error;
  }
  build->handle = handle;
  build->info = info;
  return CL_SUCCESS;
}

/* Makes one program of the parts, of which there is at least one. It names them, and the first gets
 * the link options. */
static cl_int combine(cl_context context, struct build *build, const struct step *step,
                      heddle_build_options **parts, size_t count, const char *const *link_options,
                      size_t link_option_count) {
  cl_int error = CL_SUCCESS;
  for (size_t i = 0; i < count; i++)
    if (!(parts[i]->path = debugging_name_source(parts[i]->source)))
      error = CL_OUT_OF_HOST_MEMORY;
  parts[0]->linked = (const heddle_build_options *const *)parts + 1;
  parts[0]->linked_count = count - 1;
  parts[0]->link_options = link_options;
  parts[0]->link_option_count = link_option_count;
  if (!error)
    error = step->result == CL_PROGRAM_BINARY_TYPE_LIBRARY
                ? keep_binary(build, parts[0], step->result)
                : ask_daemon(context, build, step, parts[0]);
  for (size_t i = 0; i < count; i++)
    free((char *)parts[i]->path);
  return error;
}

static cl_int from_source(cl_program program, struct build *build, const struct request *request) {
  strings_free(&build->binary);
  build->type = CL_PROGRAM_BINARY_TYPE_NONE;
  heddle_build_options part =
      HEDDLE_OPTIONS(heddle_build_options, .source = program->source, .headers = request->headers,
                     .header_count = request->header_count);
  struct strings words = {0};
  cl_int error = options_split(request->options, &words);
  if (!error && !(part.options = strings_list(&words, &part.option_count)))
    error = CL_OUT_OF_HOST_MEMORY;
  if (!error)
    error = combine(program->object.context, build, &request->step,
                    (heddle_build_options *[]){&part}, 1, NULL, 0);
  free((void *)part.options);
  strings_free(&words);
  return error;
}

/* All the parts of the binaries, in order. `link_options` is NULL to take those of the first. */
static cl_int from_binaries(cl_context context, struct build *build, const struct step *step,
                            const struct binary *binaries, size_t count,
                            const struct strings *link_options) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++)
    total += binaries[i].part_count;
  REQUIRE(total, CL_INVALID_BINARY);
  size_t option_count = binaries->link_option_count;
  const char **given = link_options ? strings_list(link_options, &option_count) : NULL;
  heddle_build_options **parts = calloc(total, sizeof(heddle_build_options *));
  cl_int error = CL_OUT_OF_HOST_MEMORY;
  if (parts && (given || !link_options)) {
    for (size_t i = 0, at = 0; i < count; i++)
      for (size_t j = 0; j < binaries[i].part_count; j++)
        parts[at++] = &binaries[i].parts[j];
    error = combine(context, build, step, parts, total, given ? given : binaries->link_options,
                    option_count);
  }
  free(parts);
  free(given);
  return error;
}

/* A binary is built with the options that it holds, whatever the call gives. */
static cl_int from_own_binary(cl_program program, struct build *build,
                              const struct request *request) {
  struct binary binary;
  cl_int error = binary_read(&build->binary, &binary);
  if (!error)
    error = from_binaries(program->object.context, build, &request->step, &binary, 1, NULL);
  binary_free(&binary);
  return error;
}

static cl_int from_inputs(cl_program program, struct build *build, const struct request *request) {
  struct binary *binaries = calloc(request->input_count, sizeof *binaries);
  REQUIRE(binaries, CL_OUT_OF_HOST_MEMORY);
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; !error && i < request->input_count; i++)
    error =
        binary_read(&program_build_for(request->inputs[i], build->device)->binary, &binaries[i]);
  if (!error)
    error = from_binaries(program->object.context, build, &request->step, binaries,
                          request->input_count, request->link_options);
  for (cl_uint i = 0; i < request->input_count; i++)
    binary_free(&binaries[i]);
  free(binaries);
  return error;
}

static cl_int build_one(cl_program program, struct build *build, const struct request *request) {
  const char *options = request->options;
  build_reset(build);
  build->given_options = strdup(options ? options : "");
  REQUIRE(build->given_options, CL_OUT_OF_HOST_MEMORY);
  build->hides_arguments = options && !strstr(options, "-cl-kernel-arg-info");
  cl_int error = request->inputs   ? from_inputs(program, build, request)
                 : program->source ? from_source(program, build, request)
                                   : from_own_binary(program, build, request);
  build->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
  return error;
}

/* How many of the inputs of a link have been compiled for the device. */
static cl_uint inputs_for(const struct request *request, cl_device_id device) {
  cl_uint count = 0;
  for (cl_uint i = 0; i < request->input_count; i++) {
    const struct build *build = program_build_for(request->inputs[i], device);
    count += build && build->type &
                          (CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY);
  }
  return count;
}

static bool is_wanted(const struct request *request, cl_device_id device) {
  if (request->inputs)
    return inputs_for(request, device);
  bool listed = !request->devices;
  for (cl_uint i = 0; !listed && i < request->device_count; i++)
    listed = request->devices[i] == device;
  return listed;
}

/* A device whose build fails does not keep the others from theirs. It gives the first error. */
static cl_int build_all(cl_program program, const struct request *request) {
  REQUIRE(!request->device_count == !request->devices, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < request->device_count; i++)
    REQUIRE(program_build_for(program, request->devices[i]), CL_INVALID_DEVICE);
  REQUIRE(request->callback || !request->context, CL_INVALID_VALUE);
  REQUIRE(!program->kernels, CL_INVALID_OPERATION);
  cl_int first_error = CL_SUCCESS;
  for (cl_uint i = 0; i < program->build_count; i++) {
    struct build *build = &program->builds[i];
    cl_int error =
        is_wanted(request, build->device) ? build_one(program, build, request) : CL_SUCCESS;
    first_error = first_error ? first_error : error;
  }
  if (request->callback)
    request->callback(program, request->context);
  return first_error;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, build_callback *callback, void *context) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  const struct request request = {.step = {CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                                           CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
                                  .device_count = count,
                                  .devices = devices,
                                  .options = options,
                                  .callback = callback,
                                  .context = context};
  return build_all(program, &request);
}

cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, build_callback *callback, void *context) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(!header_count == !headers && !header_count == !header_names, CL_INVALID_VALUE);
  REQUIRE(program->source, CL_INVALID_OPERATION);
  for (cl_uint i = 0; i < header_count; i++)
    REQUIRE(is_a(headers[i], PROGRAM) && headers[i]->source && header_names[i], CL_INVALID_VALUE);
  heddle_header *texts = calloc(header_count + 1, sizeof *texts);
  REQUIRE(texts, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < header_count; i++)
    texts[i] = (heddle_header){header_names[i], headers[i]->source};
  const struct request request = {.step = {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                                           CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
                                  .device_count = count,
                                  .devices = devices,
                                  .options = options,
                                  .callback = callback,
                                  .context = context,
                                  .headers = texts,
                                  .header_count = header_count};
  cl_int error = build_all(program, &request);
  free(texts);
  return error;
}

/* Takes out the words that are for this driver, and leaves those for the device's linker. */
static cl_int read_link_options(const struct strings *words, struct strings *passed,
                                bool *library) {
  bool needs_library = false;
  FOR_EACH_STRING (word, *words) {
    if (strcmp(word, "-create-library") == 0)
      *library = true;
    else if (strcmp(word, "-enable-link-options") == 0)
      needs_library = true;
    else if (link_option_allowed(word))
      TRY(strings_add(passed, word));
    else if (strcmp(word, "-cl-kernel-arg-info") != 0)
      return CL_INVALID_LINKER_OPTIONS;
  }
  return needs_library && !*library ? CL_INVALID_LINKER_OPTIONS : CL_SUCCESS;
}

/* A device for which none of the inputs was compiled is left out. */
static cl_int check_inputs(cl_program program, const struct request *request) {
  REQUIRE(request->input_count && request->inputs, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < request->input_count; i++)
    REQUIRE(is_a(request->inputs[i], PROGRAM), CL_INVALID_PROGRAM);
  bool any = false;
  for (cl_uint i = 0; i < program->build_count; i++) {
    cl_uint count = inputs_for(request, program->builds[i].device);
    REQUIRE(!count || count == request->input_count, CL_INVALID_OPERATION);
    any |= count != 0;
  }
  return any ? CL_SUCCESS : CL_INVALID_OPERATION;
}

static cl_int link_inputs(cl_context context, struct request request, cl_program *made) {
  TRY(program_create(context, request.device_count, request.devices, made));
  TRY(check_inputs(*made, &request));
  struct strings words = {0};
  struct strings passed = {0};
  bool library = false;
  cl_int error = options_split(request.options, &words);
  error = error ? error : read_link_options(&words, &passed, &library);
  request.link_options = &passed;
  if (library)
    request.step.result = CL_PROGRAM_BINARY_TYPE_LIBRARY;
  error = error ? error : build_all(*made, &request);
  strings_free(&passed);
  strings_free(&words);
  return error;
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                         const char *options, cl_uint count, const cl_program *inputs,
                         build_callback *callback, void *data, cl_int *error) {
  const struct request request = {.step = {CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
                                           CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
                                  .device_count = device_count,
                                  .devices = devices,
                                  .options = options,
                                  .callback = callback,
                                  .context = data,
                                  .inputs = inputs,
                                  .input_count = count};
  cl_program made = NULL;
  cl_int status = link_inputs(context, request, &made);
  if (status != CL_LINK_PROGRAM_FAILURE)
    return object_result(status, &made, error);
  /* The caller gets the program for its log. PyOpenCL releases such a one twice. */
  object_leave_tombstone(made);
  if (error)
    *error = status;
  return made;
}
