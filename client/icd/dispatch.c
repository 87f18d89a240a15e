/* The table through which the loader calls. Every slot is filled: what this driver does not offer
 * gives the error that OpenCL specifies for a device without it. */
#include "objects.h"

static cl_int invalid_operation(void) {
  return CL_INVALID_OPERATION;
}

static cl_int invalid_value(void) {
  return CL_INVALID_VALUE;
}

static cl_int invalid_memory(void) {
  return CL_INVALID_MEM_OBJECT;
}

static void *nothing(void) {
  return NULL;
}

static void *not_made(cl_int status, cl_int *error) {
  return object_result(status, &(void *){NULL}, error);
}

/* For calls that make something, by how many parameters come before the error's. */
static void *refuse_2(void *a, void *b, cl_int *error) {
  (void)a, (void)b;
  return not_made(CL_INVALID_OPERATION, error);
}

static void *refuse_3(void *a, void *b, void *c, cl_int *error) {
  (void)c;
  return refuse_2(a, b, error);
}

static void *refuse_5(void *a, void *b, void *c, void *d, void *e, cl_int *error) {
  (void)d, (void)e;
  return refuse_3(a, b, c, error);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context context, cl_uint count,
                                             const cl_device_id *devices, const char *names,
                                             cl_int *error) {
  (void)count, (void)devices, (void)names;
  return not_made(is_a(context, CONTEXT) ? CL_INVALID_VALUE : CL_INVALID_CONTEXT, error);
}

/* A slot takes a function that ignores its parameters, or their types. */
#define STAND_IN(slot, function) .slot = (__typeof__(dispatch_table.slot))(void (*)(void))(function)
#define OFFERED(function) .function = function
#define REFUSED(slot) STAND_IN(slot, invalid_operation)

// clang-format off
const cl_icd_dispatch dispatch_table = {
    OFFERED(clGetPlatformIDs), OFFERED(clGetPlatformInfo), OFFERED(clGetDeviceIDs),
    OFFERED(clGetDeviceInfo), OFFERED(clCreateContext), OFFERED(clCreateContextFromType),
    OFFERED(clRetainContext), OFFERED(clReleaseContext), OFFERED(clGetContextInfo),
    OFFERED(clCreateCommandQueue), OFFERED(clRetainCommandQueue), OFFERED(clReleaseCommandQueue),
    OFFERED(clGetCommandQueueInfo), OFFERED(clCreateBuffer), OFFERED(clCreateImage2D),
    OFFERED(clCreateImage3D), OFFERED(clRetainMemObject), OFFERED(clReleaseMemObject),
    OFFERED(clGetSupportedImageFormats), OFFERED(clGetMemObjectInfo), OFFERED(clGetImageInfo),
    OFFERED(clCreateSampler), OFFERED(clRetainSampler), OFFERED(clReleaseSampler),
    OFFERED(clGetSamplerInfo), OFFERED(clCreateProgramWithSource),
    OFFERED(clCreateProgramWithBinary), OFFERED(clRetainProgram), OFFERED(clReleaseProgram),
    OFFERED(clBuildProgram), OFFERED(clUnloadCompiler), OFFERED(clGetProgramInfo),
    OFFERED(clGetProgramBuildInfo), OFFERED(clCreateKernel), OFFERED(clCreateKernelsInProgram),
    OFFERED(clRetainKernel), OFFERED(clReleaseKernel), OFFERED(clSetKernelArg),
    OFFERED(clGetKernelInfo), OFFERED(clGetKernelWorkGroupInfo), OFFERED(clWaitForEvents),
    OFFERED(clGetEventInfo), OFFERED(clRetainEvent), OFFERED(clReleaseEvent),
    OFFERED(clGetEventProfilingInfo), OFFERED(clFlush), OFFERED(clFinish),
    OFFERED(clEnqueueReadBuffer), OFFERED(clEnqueueWriteBuffer), OFFERED(clEnqueueCopyBuffer),
    OFFERED(clEnqueueReadImage), OFFERED(clEnqueueWriteImage), OFFERED(clEnqueueCopyImage),
    OFFERED(clEnqueueCopyImageToBuffer), OFFERED(clEnqueueCopyBufferToImage),
    OFFERED(clEnqueueMapBuffer), OFFERED(clEnqueueMapImage), OFFERED(clEnqueueUnmapMemObject),
    OFFERED(clEnqueueNDRangeKernel), OFFERED(clEnqueueTask), OFFERED(clEnqueueMarker),
    OFFERED(clEnqueueWaitForEvents), OFFERED(clEnqueueBarrier),
    OFFERED(clGetExtensionFunctionAddress), OFFERED(clSetEventCallback), OFFERED(clCreateSubBuffer),
    OFFERED(clSetMemObjectDestructorCallback), OFFERED(clCreateUserEvent),
    OFFERED(clSetUserEventStatus), OFFERED(clEnqueueReadBufferRect),
    OFFERED(clEnqueueWriteBufferRect), OFFERED(clEnqueueCopyBufferRect),
    STAND_IN(clRetainDeviceEXT, clRetainDevice), STAND_IN(clReleaseDeviceEXT, clReleaseDevice),
    OFFERED(clRetainDevice), OFFERED(clReleaseDevice), OFFERED(clCreateImage),
    OFFERED(clCreateProgramWithBuiltInKernels), OFFERED(clCompileProgram), OFFERED(clLinkProgram),
    OFFERED(clUnloadPlatformCompiler), OFFERED(clGetKernelArgInfo), OFFERED(clEnqueueFillBuffer),
    OFFERED(clEnqueueFillImage), OFFERED(clEnqueueMigrateMemObjects),
    OFFERED(clEnqueueMarkerWithWaitList), OFFERED(clEnqueueBarrierWithWaitList),
    OFFERED(clGetExtensionFunctionAddressForPlatform), OFFERED(clCreateCommandQueueWithProperties),
    OFFERED(clCreateSamplerWithProperties), OFFERED(clCloneKernel),
    OFFERED(clCreateBufferWithProperties), OFFERED(clCreateImageWithProperties),
    OFFERED(clSetContextDestructorCallback), OFFERED(clGetDeviceAndHostTimer),
    OFFERED(clGetHostTimer), OFFERED(clGetKernelSubGroupInfo),
    STAND_IN(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo),

    REFUSED(clSetCommandQueueProperty), REFUSED(clEnqueueNativeKernel),
    STAND_IN(clCreateFromGLBuffer, refuse_3), STAND_IN(clCreateFromGLTexture2D, refuse_5),
    STAND_IN(clCreateFromGLTexture3D, refuse_5), STAND_IN(clCreateFromGLRenderbuffer, refuse_3),
    REFUSED(clGetGLObjectInfo), REFUSED(clGetGLTextureInfo), REFUSED(clEnqueueAcquireGLObjects),
    REFUSED(clEnqueueReleaseGLObjects), REFUSED(clGetGLContextInfoKHR),
    REFUSED(clGetDeviceIDsFromD3D10KHR), STAND_IN(clCreateFromD3D10BufferKHR, nothing),
    STAND_IN(clCreateFromD3D10Texture2DKHR, nothing),
    STAND_IN(clCreateFromD3D10Texture3DKHR, nothing), REFUSED(clEnqueueAcquireD3D10ObjectsKHR),
    REFUSED(clEnqueueReleaseD3D10ObjectsKHR), STAND_IN(clCreateSubDevicesEXT, invalid_value),
    STAND_IN(clCreateEventFromGLsyncKHR, refuse_2), STAND_IN(clCreateSubDevices, invalid_value),
    STAND_IN(clCreateFromGLTexture, refuse_5), REFUSED(clGetDeviceIDsFromD3D11KHR),
    STAND_IN(clCreateFromD3D11BufferKHR, nothing), STAND_IN(clCreateFromD3D11Texture2DKHR, nothing),
    STAND_IN(clCreateFromD3D11Texture3DKHR, nothing),
    STAND_IN(clCreateFromDX9MediaSurfaceKHR, nothing), REFUSED(clEnqueueAcquireD3D11ObjectsKHR),
    REFUSED(clEnqueueReleaseD3D11ObjectsKHR), REFUSED(clGetDeviceIDsFromDX9MediaAdapterKHR),
    REFUSED(clEnqueueAcquireDX9MediaSurfacesKHR), REFUSED(clEnqueueReleaseDX9MediaSurfacesKHR),
    STAND_IN(clCreateFromEGLImageKHR, refuse_5), REFUSED(clEnqueueAcquireEGLObjectsKHR),
    REFUSED(clEnqueueReleaseEGLObjectsKHR), STAND_IN(clCreateEventFromEGLSyncKHR, refuse_3),
    STAND_IN(clCreatePipe, refuse_5), STAND_IN(clGetPipeInfo, invalid_memory),
    STAND_IN(clSVMAlloc, nothing),
    STAND_IN(clSVMFree, nothing), REFUSED(clEnqueueSVMFree), REFUSED(clEnqueueSVMMemcpy),
    REFUSED(clEnqueueSVMMemFill), REFUSED(clEnqueueSVMMap), REFUSED(clEnqueueSVMUnmap),
    REFUSED(clSetKernelArgSVMPointer), REFUSED(clSetKernelExecInfo),
    STAND_IN(clCreateProgramWithIL, refuse_3), REFUSED(clEnqueueSVMMigrateMem),
    REFUSED(clSetDefaultDeviceCommandQueue),
    REFUSED(clSetProgramReleaseCallback), REFUSED(clSetProgramSpecializationConstant),
};
// clang-format on
