#include "daemon/worker/device/driver_build.h"

#include "proto/base/alloc.h"

static cl_int create(const struct opencl *cl, const char *text, const char *ending,
                     cl_program *program) {
  cl_int error;
  *program =
      clCreateProgramWithSource(cl->context, 2, (const char *[]){text, ending}, NULL, &error);
  return error;
}

static cl_int compile_part(const struct opencl *cl, const Hd__Load *load, size_t index,
                           const char *ending, cl_program *part) {
  const Hd__Linking *linking = load->linking;
  AUTO_FREE char *options = xformat("%s %s", linking->options[index], load->options);
  cl_int error = index ? create(cl, linking->sources[index - 1], "\n", part)
                       : create(cl, load->source, ending, part);
  return error ? error
               : clCompileProgram(*part, 1, &cl->device, options, 0, NULL, NULL, NULL, NULL);
}

/* A link option only allows the linker to relax its arithmetic, so a driver that takes none, as
 * PoCL does, can do without. */
static cl_int link_parts(const struct opencl *cl, const char *options, const cl_program *parts,
                         size_t count, cl_program *program) {
  cl_int error;
  *program = clLinkProgram(cl->context, 1, &cl->device, options, (cl_uint)count, parts, NULL, NULL,
                           &error);
  if (error == CL_INVALID_LINKER_OPTIONS && !*program && *options)
    return link_parts(cl, "", parts, count, program);
  return error;
}

static cl_int compile_and_link(const struct opencl *cl, const Hd__Load *load, const char *ending,
                               cl_program *program) {
  const Hd__Linking *linking = load->linking;
  AUTO_FREE cl_program *parts = xalloc(linking->n_sources + 1, sizeof(cl_program));
  size_t count = 0;
  cl_int error = CL_SUCCESS;
  for (; !error && count <= linking->n_sources; count++)
    error = compile_part(cl, load, count, ending, &parts[count]);
  if (error || linking->compile_only)
    *program = parts[--count];
  else
    error = link_parts(cl, linking->link_options, parts, count, program);
  while (count)
    clReleaseProgram(parts[--count]);
  return error;
}

cl_int driver_build(const struct opencl *cl, const Hd__Load *load, const char *ending,
                    cl_program *program) {
  if (load->linking)
    return compile_and_link(cl, load, ending, program);
  cl_int error = create(cl, load->source, ending, program);
  return error ? error : clBuildProgram(*program, 1, &cl->device, load->options, NULL, NULL);
}
