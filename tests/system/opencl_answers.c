/* Prints what a driver answers, so that a test can compare Heddle's answers with the real ones.
 *
 *   opencl_answers queries   a line "OBJECT NAME BYTES", in hex, for each query that is answered
 *   opencl_answers calls     a line "CALL: RESULT" for each of some calls of OpenCL 3.0 */
#include <CL/cl.h>
#include <stdio.h>
#include <string.h>

enum { MOST = 16 };

static unsigned char value[1 << 16];
static size_t size;

static void print_value(void) {
  for (size_t i = 0; i < size; i++)
    printf("%02x", value[i]);
  putchar('\n');
}

static void queries(void) {
  cl_platform_id platforms[MOST];
  cl_uint platform_count = 0;
  clGetPlatformIDs(MOST, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count; p++) {
    cl_device_id devices[MOST];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
    for (cl_uint name = 0; name < 0x10000; name++) {
      if (!clGetPlatformInfo(platforms[p], name, sizeof value, value, &size)) {
        printf("%u %x ", p, name);
        print_value();
      }
      for (cl_uint d = 0; d < count; d++) {
        if (clGetDeviceInfo(devices[d], name, sizeof value, value, &size))
          continue;
        printf("%u.%u %x ", p, d, name);
        if (name == CL_DEVICE_PLATFORM)
          puts(memcmp(value, &platforms[p], size) ? "00" : "01");
        else
          print_value();
      }
    }
  }
}

static void show(const char *call, cl_int error) {
  printf("%s: %d ", call, error);
  size = error ? 0 : size;
  print_value();
}

#define ASK(call, object, name)                                                                    \
  show(#object " " #name, call(object, name, sizeof value, value, &size))
#define SHOW(error) (size = 0, show(#error, error))

static void memory_objects(cl_context context) {
  const cl_mem_properties none[] = {0};
  cl_int error;
  cl_mem plain = clCreateBuffer(context, 0, 64, NULL, NULL);
  cl_mem listed = clCreateBufferWithProperties(context, none, 0, 64, NULL, NULL);
  cl_mem image = clCreateImageWithProperties(
      context, none, 0, &(cl_image_format){CL_RGBA, CL_FLOAT},
      &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4}, NULL, NULL);
  ASK(clGetMemObjectInfo, plain, CL_MEM_PROPERTIES);
  ASK(clGetMemObjectInfo, plain, CL_MEM_USES_SVM_POINTER);
  ASK(clGetMemObjectInfo, listed, CL_MEM_PROPERTIES);
  ASK(clGetMemObjectInfo, image, CL_MEM_PROPERTIES);
  ASK(clGetPipeInfo, plain, CL_PIPE_PACKET_SIZE);
  clCreateBufferWithProperties(context, (cl_mem_properties[]){77, 1, 0}, 0, 64, NULL, &error);
  show("an unknown property", error);
  clReleaseMemObject(plain);
  clReleaseMemObject(listed);
  clReleaseMemObject(image);
}

static void samplers(cl_context context) {
  cl_int error;
  const cl_sampler_properties linear[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  const cl_sampler_properties twice[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR,
                                         CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
  cl_sampler sampler = clCreateSamplerWithProperties(context, linear, NULL);
  ASK(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES);
  ASK(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE);
  clCreateSamplerWithProperties(context, twice, &error);
  show("a repeated property", error);
  clReleaseSampler(sampler);
}

static void calls(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_ulong time;
  clGetPlatformIDs(1, &platform, NULL);
  SHOW(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
  SHOW(clGetHostTimer(device, &time));
  SHOW(clGetDeviceAndHostTimer(device, &time, &time));
  cl_context context = clCreateContextFromType(
      (cl_context_properties[]){CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0},
      CL_DEVICE_TYPE_DEFAULT, NULL, NULL, NULL);
  ASK(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES);
  memory_objects(context);
  samplers(context);
  clReleaseContext(context);
}

int main(int argc, char **argv) {
  if (argc == 2 && strcmp(argv[1], "calls") == 0)
    calls();
  else
    queries();
}
