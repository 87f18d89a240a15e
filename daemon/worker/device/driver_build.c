#include "daemon/worker/device/driver_build.h"

#include "proto/base/alloc.h"

static cl_int create(const struct device *device, const char *text, const char *ending,
                     cl_program *program) {
  cl_int error;
  *program =
      clCreateProgramWithSource(device->context, 2, (const char *[]){text, ending}, NULL, &error);
  return error;
}

static cl_int compile_part(const struct device *device, const Hd__Load *load, size_t index,
                           const char *ending, cl_program *part) {
  const Hd__Linking *linking = load->linking;
  AUTO_FREE char *options = xformat("%s %s", linking->options[index], load->options);
  cl_int error = index ? create(device, linking->sources[index - 1], "\n", part)
                       : create(device, load->source, ending, part);
  return error ? error
               : clCompileProgram(*part, 1, &device->id, options, 0, NULL, NULL, NULL, NULL);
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
