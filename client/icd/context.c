/* Contexts. One is only a list of devices, since Heddle's buffers and programs work on any of the
 * daemon's devices. */
#include "platform.h"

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

/* `*platform` is left alone unless the properties name one. */
static cl_int read_properties(const cl_context_properties *properties, cl_platform_id *platform,
                              size_t *bytes) {
  bool seen[2] = {false};
  size_t count = 0;
  for (; properties && properties[count]; count += 2) {
    bool is_platform = properties[count] == CL_CONTEXT_PLATFORM;
    REQUIRE(is_platform || properties[count] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY);
    REQUIRE(!seen[is_platform], CL_INVALID_PROPERTY);
    seen[is_platform] = true;
    if (is_platform) {
      memcpy(platform, &properties[count + 1], sizeof(cl_platform_id));
      REQUIRE(is_a(*platform, PLATFORM), CL_INVALID_PLATFORM);
    }
  }
  *bytes = properties ? (count + 1) * sizeof *properties : 0;
  return CL_SUCCESS;
}

static cl_int create(const cl_context_properties *properties, cl_uint count,
                     const cl_device_id *devices, error_callback *on_error, void *error_context,
                     cl_context *made) {
  size_t bytes;
  cl_platform_id platform = NULL;
  TRY(read_properties(properties, &platform, &bytes));
  REQUIRE(devices && count && (on_error || !error_context), CL_INVALID_VALUE);
  cl_context context = *made = object_create(sizeof *context, CONTEXT, NULL, destroy);
  REQUIRE(context, CL_OUT_OF_HOST_MEMORY);
  context->devices = calloc(count, sizeof(cl_device_id));
  context->properties = malloc(bytes + 1);
  REQUIRE(context->devices && context->properties, CL_OUT_OF_HOST_MEMORY);
  for (cl_uint i = 0; i < count; i++) {
    REQUIRE(is_a(devices[i], DEVICE), CL_INVALID_DEVICE);
    REQUIRE(devices[i]->platform == (platform ? platform : devices[0]->platform),
            CL_INVALID_DEVICE);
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

static cl_int create_from_type(const cl_context_properties *properties, cl_device_type type,
                               error_callback *on_error, void *error_context, cl_context *made) {
  cl_uint count;
  size_t bytes;
  cl_platform_id platform = platform_or_default(NULL);
  TRY(read_properties(properties, &platform, &bytes));
  REQUIRE(platform, CL_INVALID_PLATFORM);
  TRY(platform_choose(platform, type, 0, NULL, &count));
  cl_device_id *devices = calloc(count, sizeof(cl_device_id));
  REQUIRE(devices, CL_OUT_OF_HOST_MEMORY);
  platform_choose(platform, type, count, devices, NULL);
  cl_int error = create(properties, count, devices, on_error, error_context, made);
  free(devices);
  return error;
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
                                   error_callback *on_error, void *error_context, cl_int *error) {
  cl_context made = NULL;
  return object_result(create_from_type(properties, type, on_error, error_context, &made), &made,
                       error);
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
