#include "daemon/worker/device/driver_build.h"

#include "proto/base/alloc.h"

#include <uthash.h>

/* Each holds its text and the driver's form of it, which for a large library is megabytes. */
enum { MAX_KEPT_PARTS = 64 };

struct kept_part {
  char *input; /* its options and its text */
  cl_program handle;
  UT_hash_handle hh;
};

static struct kept_part *kept_parts; /* by input, oldest first */

static cl_int create(const struct device *device, const char *text, const char *ending,
                     cl_program *program) {
  cl_int error;
  *program =
      clCreateProgramWithSource(device->context, 2, (const char *[]){text, ending}, NULL, &error);
  return error;
}

static void keep_part(const char *input, cl_program handle) {
  struct kept_part *part = kept_parts;
  if (HASH_COUNT(kept_parts) == MAX_KEPT_PARTS) {
    HASH_DEL(kept_parts, part);
    clReleaseProgram(part->handle);
    free(part->input);
    free(part);
  }
  part = xalloc(1, sizeof *part);
  part->input = xstrdup(input);
  part->handle = handle;
  clRetainProgram(handle);
  HASH_ADD_STR(kept_parts, input, part);
}

static cl_int compile_part(const struct device *device, const Hd__Load *load, size_t index,
                           const char *ending, cl_program *part) {
  const Hd__Linking *linking = load->linking;
  const char *text = index ? linking->sources[index - 1] : load->source;
  ending = index ? "\n" : ending;
  AUTO_FREE char *options = xformat("%s %s", linking->options[index], load->options);
  AUTO_FREE char *input = xformat("%s\n%s%s", options, text, ending);
  const struct kept_part *kept;
  HASH_FIND_STR(kept_parts, input, kept);
  if (kept) {
    *part = kept->handle;
    return clRetainProgram(*part);
  }
  cl_int error = create(device, text, ending, part);
  if (!error)
    error = clCompileProgram(*part, 1, &device->id, options, 0, NULL, NULL, NULL, NULL);
  if (!error && linking->compile_only)
    keep_part(input, *part);
  return error;
}

/* A link option only allows the linker to relax its arithmetic, so a driver that takes none, as
 * PoCL does, can do without. */
static cl_int link_parts(const struct device *device, const char *options, const cl_program *parts,
                         size_t count, cl_program *program) {
  cl_int error;
  *program = clLinkProgram(device->context, 1, &device->id, options, (cl_uint)count, parts, NULL,
                           NULL, &error);
  if (error == CL_INVALID_LINKER_OPTIONS && !*program && *options)
    return link_parts(device, "", parts, count, program);
  return error;
}

static cl_int compile_and_link(const struct device *device, const Hd__Load *load,
                               const char *ending, cl_program *program) {
  const Hd__Linking *linking = load->linking;
  AUTO_FREE cl_program *parts = xalloc(linking->n_sources + 1, sizeof(cl_program));
  size_t count = 0;
  cl_int error = CL_SUCCESS;
  for (; !error && count <= linking->n_sources; count++)
    error = compile_part(device, load, count, ending, &parts[count]);
  if (error || linking->compile_only)
    *program = parts[--count];
  else
    error = link_parts(device, linking->link_options, parts, count, program);
  while (count)
    clReleaseProgram(parts[--count]);
  return error;
}

cl_int driver_build(const struct device *device, const Hd__Load *load, const char *ending,
                    cl_program *program) {
  if (load->linking)
    return compile_and_link(device, load, ending, program);
  cl_int error = create(device, load->source, ending, program);
  return error ? error : clBuildProgram(*program, 1, &device->id, load->options, NULL, NULL);
}

char *driver_log(const struct device *device, cl_program program, struct arena *arena) {
  size_t size = 0;
  clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = must(arena_alloc(arena, size + 1));
  clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return log;
}
