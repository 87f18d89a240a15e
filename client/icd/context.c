/* Contexts. One is only a list of devices, since Heddle's buffers and programs work on any of the
 * daemon's devices. */
#include "objects.h"

bool context_has(cl_context context, cl_device_id device) {
  for (cl_uint i = 0; i < context->device_count; i++)
    if (context->devices[i] == device)
      return true;
  return false;
}

static void destroy(void *object) {
  cl_context context = object;
  free(context->devices);
  free(context->properties);
}

static cl_int check_properties(const cl_context_properties *properties, size_t *bytes) {
  bool seen[2] = {false};
  size_t count = 0;
  for (; properties && properties[count]; count += 2) {
    bool is_platform = properties[count] == CL_CONTEXT_PLATFORM;
    REQUIRE(is_platform || properties[count] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY);
    REQUIRE(!seen[is_platform], CL_INVALID_PROPERTY);
    REQUIRE(!is_platform || properties[count + 1] == (cl_context_properties)&the_platform,
            CL_INVALID_PLATFORM);
    seen[is_platform] = true;
  }
  *bytes = properties ? (count + 1) * sizeof *properties : 0;
  return CL_SUCCESS;
}

static cl_int create(const cl_context_properties *properties, cl_uint count,
                     const cl_device_id *devices, error_callback *on_error, void *error_context,
                     cl_context *made) {
  size_t bytes;
  TRY(check_properties(properties, &bytes));
  REQUIRE(devices && count && (on_error || !error_context), CL_INVALID_VALUE);
  cl_context context = *made = object_create(sizeof *context, CONTEXT, NULL, destroy);
  REQUIRE(context, CL_OUT_OF_HOST_MEMORY);
  context->devices = calloc(count, sizeof(cl_device_id));
  context->properties = malloc(bytes + 1);
  REQUIRE(context->devices && context->properties, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(devices[i], DEVICE), CL_INVALID_DEVICE);
    if (!context_has(context, devices[i]))
      context->devices[context->device_count++] = devices[i];
  }
  if (properties)
    memcpy(context->properties, properties, context->property_bytes = bytes);
  context->on_error = on_error;
  context->error_context = error_context;
  return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices, error_callback *on_error,
                           void *error_context, cl_int *error) {
  cl_context made = NULL;
  return object_result(create(properties, count, devices, on_error, error_context, &made), &made,
                       error);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   error_callback *on_error, void *error_context, cl_int *error) {
  cl_uint count;
  size_t bytes;
  platform_devices(&count);
  cl_context made = NULL;
  cl_device_id *devices = calloc(count + 1, sizeof(cl_device_id));
  cl_int status = devices ? check_properties(properties, &bytes) : CL_OUT_OF_HOST_MEMORY;
  status = status ? status : platform_choose(type, count, devices, &count);
  status = status ? status : create(properties, count, devices, on_error, error_context, &made);
  free(devices);
  return object_result(status, &made, error);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t room, void *value,
                        size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  switch (name) {
  case CL_CONTEXT_REFERENCE_COUNT:
    return GIVE(cl_uint, context->object.references);
  case CL_CONTEXT_NUM_DEVICES:
    return GIVE(cl_uint, context->device_count);
  case CL_CONTEXT_DEVICES:
    return give(answer, context->devices, context->device_count * sizeof(cl_device_id));
  case CL_CONTEXT_PROPERTIES:
    return give(answer, context->properties, context->property_bytes);
  default:
    return CL_INVALID_VALUE;
  }
}

cl_int clSetContextDestructorCallback(cl_context context,
                                      void(CL_CALLBACK *callback)(cl_context, void *), void *data) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  return object_on_destroy(context, (destructor_callback *)callback, data);
}
