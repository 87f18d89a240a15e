#include "daemon/worker/device/image_support.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_FORMATS = ORDER_COUNT * CHANNEL_TYPE_COUNT, MAX_LISTED_FORMATS = 1024 };

#define POCL_PLATFORM "Portable Computing Language"

cl_mem_object_type image_object_type(Hd__Image__Type type) {
  static const cl_mem_object_type types[IMAGE_TYPE_COUNT] = {
      [HD__IMAGE__TYPE__IMAGE_1D] = CL_MEM_OBJECT_IMAGE1D,
      [HD__IMAGE__TYPE__IMAGE_1D_BUFFER] = CL_MEM_OBJECT_IMAGE1D_BUFFER,
      [HD__IMAGE__TYPE__IMAGE_1D_ARRAY] = CL_MEM_OBJECT_IMAGE1D_ARRAY,
      [HD__IMAGE__TYPE__IMAGE_2D] = CL_MEM_OBJECT_IMAGE2D,
      [HD__IMAGE__TYPE__IMAGE_2D_ARRAY] = CL_MEM_OBJECT_IMAGE2D_ARRAY,
      [HD__IMAGE__TYPE__IMAGE_3D] = CL_MEM_OBJECT_IMAGE3D,
  };
  return types[type];
}

static Hd__FormatSupport *entry_for(struct arena *arena, Hd__ImageLimits *limits,
                                    cl_image_format format) {
  for (size_t i = 0; i < limits->n_formats; i++)
    if (limits->formats[i]->order == format.image_channel_order &&
        limits->formats[i]->channel_type == format.image_channel_data_type)
      return limits->formats[i];
  Hd__FormatSupport *entry = must(arena_alloc(arena, sizeof *entry));
  hd__format_support__init(entry);
  entry->order = format.image_channel_order;
  entry->channel_type = format.image_channel_data_type;
  return limits->formats[limits->n_formats++] = entry;
}

/* PoCL lists halves of one channel, but reads rubbish from them and writes nothing. */
static bool works(const char *platform, cl_image_format format) {
  uint32_t bytes = image_pixel_bytes(format.image_channel_order, format.image_channel_data_type);
  bool lone_half = format.image_channel_data_type == CL_HALF_FLOAT && bytes == sizeof(cl_half);
  return bytes && !(lone_half && strcmp(platform, POCL_PLATFORM) == 0);
}

bool image_parameter_works(cl_device_id device, cl_kernel kernel, cl_uint index) {
  char type[256];
  if (clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL) ||
      matches(type, "image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t "
                    "image3d_t sampler_t"))
    return true;
  cl_platform_id platform = NULL;
  char name[sizeof POCL_PLATFORM] = "";
  clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  return strcmp(name, POCL_PLATFORM) != 0 ||
         fail_with(HD__STATUS__UNSUPPORTED,
                   "PoCL misreads an image or a sampler that is declared through a typedef, as "
                   "parameter %u is by '%s'\nspell out its type in the kernel's parameters",
                   index, type);
}

void image_formats_list(cl_context context, const char *platform, struct arena *arena,
                        Hd__ImageLimits *limits) {
  limits->formats = must(arena_array(arena, MAX_FORMATS, sizeof(Hd__FormatSupport *)));
  for (Hd__Image__Type type = HD__IMAGE__TYPE__IMAGE_1D; type <= HD__IMAGE__TYPE__IMAGE_3D;
       type++) {
    cl_image_format formats[MAX_LISTED_FORMATS];
    cl_uint count = 0;
    clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, image_object_type(type),
                               MAX_LISTED_FORMATS, formats, &count);
    for (cl_uint i = 0; i < MIN(count, MAX_LISTED_FORMATS); i++)
      if (works(platform, formats[i]))
        entry_for(arena, limits, formats[i])->types |= 1U << type;
  }
}

/* As for buffers, each side must see the other's change, twice. The rows are short and unaligned,
 * which is when a driver is most likely to make a copy. */
static bool try_in_place(const struct device *device) {
  enum { WIDTH = 3 };
  static volatile cl_uint pixels[2 * WIDTH];
  cl_image_desc description = {
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = 2};
  cl_mem image = clCreateImage(device->context, CL_MEM_USE_HOST_PTR,
                               &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &description,
                               (void *)pixels, NULL);
  bool shared = image != NULL;
  for (cl_uint round = 1; round <= 2 && shared; round++) {
    pixels[0] = round;
    pixels[WIDTH] = 0;
    clEnqueueCopyImage(device->queue, image, image, (size_t[]){0, 0, 0}, (size_t[]){0, 1, 0},
                       (size_t[]){1, 1, 1}, 0, NULL, NULL);
    shared = !device_finish(device) && pixels[WIDTH] == round;
  }
  device_release_buffer(image);
  return shared;
}

bool images_work_in_place(const struct device *device) {
  static bool tried;
  static bool in_place;
  if (!tried)
    in_place = try_in_place(device);
  tried = true;
  return in_place;
}
