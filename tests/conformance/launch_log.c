/* An OpenCL layer that appends the name of each launched kernel to the file $HEDDLE_LAUNCH_LOG.
 *
 * The ICD loader puts it between a program and any driver when OPENCL_LAYERS names it. That shows
 * what a program really runs on its device, natively and through Heddle alike. The file appears as
 * soon as the layer is loaded, which tells an idle program from a loader without layers. */
#include "build_times.h"

#include <CL/cl_layer.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#pragma GCC visibility push(default)

static cl_icd_dispatch below;
static int log_file;

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *after, cl_event *event) {
  char name[1024] = "";
  cl_int error = below.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                              count, after, event);
  if (!error && !below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL))
    dprintf(log_file, "%s\n", name);
  return error;
}

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void *param_value,
                      size_t *param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION || (param_value && param_value_size < sizeof version))
    return CL_INVALID_VALUE;
  if (param_value)
    memcpy(param_value, &version, sizeof version);
  if (param_value_size_ret)
    *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                   cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret) {
  /* The loader passes on the calls whose entries are null. */
  static cl_icd_dispatch layer = {.clEnqueueNDRangeKernel = launch};
  const char *path = getenv("HEDDLE_LAUNCH_LOG");
  log_file = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;
  if (log_file < 0)
    return CL_INVALID_VALUE;
  memcpy(&below, target_dispatch, MIN(sizeof below, num_entries * sizeof(void *)));
  build_times_insert(&layer, &below);
  *num_entries_ret = sizeof layer / sizeof(void *);
  *layer_dispatch_ret = &layer;
  return CL_SUCCESS;
}

/* Newer loaders take a layer only with these two, which older headers lack. */
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 const cl_properties *properties);
cl_int clDeinitLayer(void);

cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                 cl_uint *num_entries_ret,
                                 const cl_icd_dispatch **layer_dispatch_ret,
                                 const cl_properties *properties) {
  (void)properties;
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

cl_int clDeinitLayer(void) {
  return CL_SUCCESS;
}
