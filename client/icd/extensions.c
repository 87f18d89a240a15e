/* The functions of extensions, which a program looks up by name. */
#include "objects.h"

/* cl_nv_create_buffer. Its flags ask for pinned memory, or memory on the host: a hint, since Heddle
 * moves a buffer to wherever it is needed. */
static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield placement,
                               size_t bytes, void *host, cl_int *error) {
  (void)placement;
  return clCreateBuffer(context, flags, bytes, host, error);
}

static const struct {
  const char *name;
  void *function;
} functions[] = {
    {"clIcdGetPlatformIDsKHR", (void *)clIcdGetPlatformIDsKHR},
    {"clGetPlatformInfo", (void *)clGetPlatformInfo}, /* Debian's loader asks for it here */
    {"clCreateBufferNV", (void *)create_buffer_nv},
    {"clCreateCommandQueueWithPropertiesKHR", (void *)clCreateCommandQueueWithProperties},
    {"clGetKernelSubGroupInfoKHR", (void *)clGetKernelSubGroupInfo},
};

void *clGetExtensionFunctionAddress(const char *name) {
  for (size_t i = 0; name && i < COUNT(functions); i++)
    if (strcmp(name, functions[i].name) == 0)
      return functions[i].function;
  return NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
  return is_a(platform, PLATFORM) ? clGetExtensionFunctionAddress(name) : NULL;
}
