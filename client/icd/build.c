/* Building, compiling and linking. All three finish before they return, and then call back. The
 * daemon builds only whole programs, so linking joins the parts' texts. */
#include "debugging.h"
#include "program.h"

#include <unistd.h>

typedef void CL_CALLBACK build_callback(cl_program, void *);

/* What the three calls have in common. */
struct request {
  cl_uint device_count;
  const cl_device_id *devices;
  const char *options;
  build_callback *callback;
  void *context;
};

static cl_int begin(cl_program program, const struct request *request) {
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  TRY(check_devices(program->object.context, request->device_count, request->devices));
  REQUIRE(request->callback || !request->context, CL_INVALID_VALUE);
  REQUIRE(!program->kernels, CL_INVALID_OPERATION);
  program_reset(program);
  program->given_options = strdup(request->options ? request->options : "");
  REQUIRE(program->given_options, CL_OUT_OF_HOST_MEMORY);
  program->hides_arguments = request->options && !strstr(request->options, "-cl-kernel-arg-info");
  if (!program->from_source)
    return CL_SUCCESS;
  program->unit.type = CL_PROGRAM_BINARY_TYPE_NONE;
  strings_free(&program->unit.options);
  strings_free(&program->unit.headers);
  return options_split(request->options, &program->unit.options);
}

static cl_int describe_build(cl_program program, cl_device_id device) {
  const struct unit *unit = &program->unit;
  heddle_build_options *build = &program->build;
  size_t option_count = argz_count(unit->options.text, unit->options.bytes);
  size_t header_count = argz_count(unit->headers.text, unit->headers.bytes) / 2;
  char **options = calloc(option_count + 1, sizeof *options);
  heddle_header *headers = calloc(header_count + 1, sizeof *headers);
  *build = (heddle_build_options)HEDDLE_OPTIONS(
      heddle_build_options, .path = debugging_name_source(unit->source), .source = unit->source,
      .options = (const char *const *)options, .option_count = option_count, .headers = headers,
      .header_count = header_count, .devices = device->selection);
  program->directory = getcwd(NULL, 0);
  REQUIRE(options && headers && build->path, CL_OUT_OF_HOST_MEMORY);
  argz_extract(unit->options.text, unit->options.bytes, options);
  FOR_EACH_STRING (string, unit->headers) {
    headers->name = string;
    headers++->text = string += strlen(string) + 1;
  }
  return CL_SUCCESS;
}

/* `errors` are those for bad options and for a source that does not build. */
static cl_int build_unit(cl_program program, const struct request *request,
                         const cl_int errors[2]) {
  cl_context context = program->object.context;
  TRY(describe_build(program, (request->devices ? request->devices : context->devices)[0]));
  heddle_status status = heddle_program_build(connection, &program->build, &program->handle);
  if (!status)
    status = heddle_program_describe(program->handle, &program->info);
  program->log = strdup(status ? heddle_error() : program->info->log);
  return status == HEDDLE_BUILD_FAILED ? errors[1] : translate(context, status, errors[0]);
}

static cl_int end(cl_program program, const struct request *request, cl_int error,
                  cl_program_binary_type type) {
  program->status = error ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
  if (!error)
    program->unit.type = type;
  if (request->callback)
    request->callback(program, request->context);
  return error;
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, build_callback *callback, void *context) {
  const struct request request = {count, devices, options, callback, context};
  TRY(begin(program, &request));
  cl_int error =
      build_unit(program, &request, (cl_int[]){CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE});
  return end(program, &request, error, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

/* A part is checked by building it. Only an error at a place in the source counts: any other is the
 * driver's linker missing what another part will bring. */
cl_int clCompileProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, build_callback *callback, void *context) {
  const struct request request = {count, devices, options, callback, context};
  REQUIRE(is_a(program, PROGRAM), CL_INVALID_PROGRAM);
  REQUIRE(!header_count == !headers && !header_count == !header_names, CL_INVALID_VALUE);
  REQUIRE(program->from_source, CL_INVALID_OPERATION);
  TRY(begin(program, &request));
  for (cl_uint i = 0; i < header_count; i++) {
    REQUIRE(is_a(headers[i], PROGRAM) && headers[i]->from_source && header_names[i],
            CL_INVALID_VALUE);
    TRY(strings_add(&program->unit.headers, header_names[i]));
    TRY(strings_add(&program->unit.headers, headers[i]->unit.source));
  }
  cl_int error = build_unit(program, &request,
                            (cl_int[]){CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE});
  if (error == CL_COMPILE_PROGRAM_FAILURE && program->log && !strstr(program->log, " error: ")) {
    *program->log = '\0';
    error = CL_SUCCESS;
  }
  heddle_program_release(program->handle);
  program->handle = NULL;
  return end(program, &request, error, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
}

static cl_int read_link_options(cl_program program, const struct strings *words, bool *library) {
  static const char *const passed[] = {"-cl-denorms-are-zero",          "-cl-no-signed-zeros",
                                       "-cl-unsafe-math-optimizations", "-cl-finite-math-only",
                                       "-cl-fast-relaxed-math",         "-cl-kernel-arg-info"};
  bool needs_library = false;
  FOR_EACH_STRING (word, *words) {
    size_t i = 0;
    while (i < COUNT_OF(passed) && strcmp(word, passed[i]) != 0)
      i++;
    if (strcmp(word, "-create-library") == 0)
      *library = true;
    else if (strcmp(word, "-enable-link-options") == 0)
      needs_library = true;
    else
      TRY(i < COUNT_OF(passed) ? strings_add(&program->unit.options, word)
                               : CL_INVALID_LINKER_OPTIONS);
  }
  return needs_library && !*library ? CL_INVALID_LINKER_OPTIONS : CL_SUCCESS;
}

static cl_int link_parts(cl_context context, const struct request *request, cl_uint count,
                         const cl_program *parts, cl_program *made) {
  TRY(program_create(context, made));
  TRY(begin(*made, request));
  REQUIRE(count && parts, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(parts[i], PROGRAM), CL_INVALID_PROGRAM);
    REQUIRE(parts[i]->unit.type &
                (CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT | CL_PROGRAM_BINARY_TYPE_LIBRARY),
            CL_INVALID_OPERATION);
    TRY(unit_append(&(*made)->unit, &parts[i]->unit));
  }
  struct strings words = {0};
  bool library = false;
  cl_int error = options_split(request->options, &words);
  error = error ? error : read_link_options(*made, &words, &library);
  strings_free(&words);
  TRY(error);
  if (library)
    return end(*made, request, CL_SUCCESS, CL_PROGRAM_BINARY_TYPE_LIBRARY);
  error =
      build_unit(*made, request, (cl_int[]){CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE});
  return end(*made, request, error, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
}

cl_program clLinkProgram(cl_context context, cl_uint device_count, const cl_device_id *devices,
                         const char *options, cl_uint count, const cl_program *parts,
                         build_callback *callback, void *data, cl_int *error) {
  const struct request request = {device_count, devices, options, callback, data};
  cl_program made = NULL;
  cl_int status = link_parts(context, &request, count, parts, &made);
  if (status != CL_LINK_PROGRAM_FAILURE)
    return object_result(status, &made, error);
  /* The program wants the log. */
  if (error)
    *error = status;
  return made;
}
