/* Making images, and asking about them. */
#include "memory.h"

static const struct image_kind {
  cl_mem_object_type object;
  heddle_image_type type;
  unsigned axes; /* without an array's layers */
  bool layered;
} kinds[] = {
    {CL_MEM_OBJECT_IMAGE1D, HEDDLE_IMAGE_1D, 1, false},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, HEDDLE_IMAGE_1D_BUFFER, 1, false},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, HEDDLE_IMAGE_1D_ARRAY, 1, true},
    {CL_MEM_OBJECT_IMAGE2D, HEDDLE_IMAGE_2D, 2, false},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, HEDDLE_IMAGE_2D_ARRAY, 2, true},
    {CL_MEM_OBJECT_IMAGE3D, HEDDLE_IMAGE_3D, 3, false},
};

static const struct image_kind *kind_of(cl_mem_object_type object) {
  for (size_t i = 0; i < COUNT(kinds); i++)
    if (kinds[i].object == object)
      return &kinds[i];
  return NULL;
}

static bool supported_by_all(cl_context context, heddle_image_format format,
                             heddle_image_type type) {
  cl_uint supporters = 0;
  for (cl_uint i = 0; i < context->device_count; i++) {
    const heddle_image_limits *limits = context->devices[i]->info.images;
    for (uint32_t j = 0; limits && j < limits->format_count; j++)
      supporters += limits->formats[j]->format.order == format.order &&
                    limits->formats[j]->format.type == format.type &&
                    limits->formats[j]->types >> type & 1;
  }
  return supporters == context->device_count;
}

cl_int clGetSupportedImageFormats(cl_context context, cl_mem_flags flags, cl_mem_object_type object,
                                  cl_uint room, cl_image_format *formats, cl_uint *count) {
  const struct image_kind *kind = kind_of(object);
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(kind && (room || !formats) && flags < 2 * CL_MEM_KERNEL_READ_AND_WRITE, CL_INVALID_VALUE);
  const heddle_image_limits *limits = context->devices[0]->info.images;
  for (cl_uint i = 0; flags & CL_MEM_KERNEL_READ_AND_WRITE && i < context->device_count; i++)
    if (!device_number(context->devices[i], CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS))
      limits = NULL;
  cl_uint found = 0;
  for (uint32_t i = 0; limits && i < limits->format_count; i++) {
    heddle_image_format format = limits->formats[i]->format;
    if (!supported_by_all(context, format, kind->type))
      continue;
    if (formats && found < room)
      formats[found] = (cl_image_format){format.order, format.type};
    found++;
  }
  if (count)
    *count = found;
  return CL_SUCCESS;
}

cl_int image_host_region(cl_mem image, const heddle_region *region, size_t row_pitch,
                         size_t slice_pitch, heddle_region *host_region) {
  const struct image_kind *kind = kind_of(image->type);
  row_pitch = row_pitch ? row_pitch : region->width;
  REQUIRE(row_pitch >= region->width, CL_INVALID_VALUE);
  if (kind->axes == 1 && kind->layered && slice_pitch)
    row_pitch = slice_pitch;
  if (kind->axes + kind->layered < 3 || !slice_pitch)
    slice_pitch = row_pitch * region->height;
  REQUIRE(row_pitch >= region->width && slice_pitch / region->height >= row_pitch,
          CL_INVALID_VALUE);
  *host_region =
      (heddle_region){0, region->width, region->height, region->depth, row_pitch, slice_pitch};
  return CL_SUCCESS;
}

static cl_int describe(cl_mem image, const cl_image_format *format, const cl_image_desc *given,
                       heddle_image *description) {
  const heddle_format_info *info;
  const struct image_kind *kind = kind_of(given->image_type);
  *description =
      (heddle_image)HEDDLE_OPTIONS(heddle_image, .extent = {1, 1, 1}, .type = kind->type);
  REQUIRE(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  description->format =
      (heddle_image_format){format->image_channel_order, format->image_channel_data_type};
  REQUIRE(heddle_format_describe(description->format, &info) == HEDDLE_OK,
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  REQUIRE(supported_by_all(image->object.context, description->format, kind->type),
          CL_IMAGE_FORMAT_NOT_SUPPORTED);
  const size_t sizes[] = {given->image_width, given->image_height, given->image_depth};
  image->bytes = image->pixel_bytes = info->pixel_bytes;
  for (unsigned axis = 0; axis < 3; axis++) {
    if (axis < kind->axes + kind->layered)
      description->extent[axis] = axis < kind->axes ? sizes[axis] : given->image_array_size;
    image->extent[axis] = description->extent[axis];
    REQUIRE(image->extent[axis] &&
                !__builtin_mul_overflow(image->bytes, image->extent[axis], &image->bytes),
            CL_INVALID_IMAGE_SIZE);
  }
  image->type = kind->object;
  image->format = *format;

  heddle_region all = {
      0, image->extent[0] * image->pixel_bytes, image->extent[1], image->extent[2], 0, 0};
  REQUIRE(!image_host_region(image, &all, given->image_row_pitch, given->image_slice_pitch, &all) &&
              all.row_pitch % image->pixel_bytes == 0,
          CL_INVALID_IMAGE_DESCRIPTOR);
  image->host_row_pitch = all.row_pitch;
  image->host_slice_pitch = all.slice_pitch;
  memory_lay_out_host(image, all.width, all.height, all.row_pitch, all.slice_pitch);
  return CL_SUCCESS;
}

static heddle_status create_with_pixels(cl_mem image, const heddle_image *description,
                                        const uint8_t *host) {
  size_t row_bytes = image->extent[0] * image->pixel_bytes;
  if (!host || image->host_slice_pitch * image->extent[2] == image->bytes)
    return heddle_image_create(connection, description, host, &image->handle);
  uint8_t *packed = malloc(image->bytes);
  if (!packed)
    return HEDDLE_NO_MEMORY;
  for (size_t z = 0; z < image->extent[2]; z++)
    for (size_t y = 0; y < image->extent[1]; y++)
      memcpy(packed + (z * image->extent[1] + y) * row_bytes,
             host + z * image->host_slice_pitch + y * image->host_row_pitch, row_bytes);
  heddle_status status = heddle_image_create(connection, description, packed, &image->handle);
  free(packed);
  return status;
}

static cl_int create(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *given, void *host, cl_mem *made) {
  REQUIRE(is_a(context, CONTEXT), CL_INVALID_CONTEXT);
  REQUIRE(given && kind_of(given->image_type), CL_INVALID_IMAGE_DESCRIPTOR);
  cl_mem parent = given->buffer;
  REQUIRE(given->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? is_buffer(parent) : !parent,
          CL_INVALID_IMAGE_DESCRIPTOR);
  TRY(memory_create(context, flags, host, parent, made));
  REQUIRE(!given->num_mip_levels && !given->num_samples &&
              (host || (!given->image_row_pitch && !given->image_slice_pitch)),
          CL_INVALID_IMAGE_DESCRIPTOR);
  heddle_image description;
  TRY(describe(*made, format, given, &description));
  heddle_status status = parent
                             ? heddle_image_view(parent->handle, 0, &description, &(*made)->handle)
                             : create_with_pixels(*made, &description, host);
  REQUIRE(status != HEDDLE_LIMIT, CL_INVALID_IMAGE_SIZE);
  return translate(context, status, CL_INVALID_IMAGE_SIZE);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *description, void *host, cl_int *error) {
  return clCreateImageWithProperties(context, NULL, flags, format, description, host, error);
}

cl_mem clCreateImageWithProperties(cl_context context, const cl_mem_properties *properties,
                                   cl_mem_flags flags, const cl_image_format *format,
                                   const cl_image_desc *description, void *host, cl_int *error) {
  cl_mem made = NULL;
  cl_int status = create(context, flags, format, description, host, &made);
  return object_result(status ? status : memory_set_properties(made, properties), &made, error);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t row_pitch, void *host, cl_int *error) {
  const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                     .image_width = width,
                                     .image_height = height,
                                     .image_row_pitch = row_pitch};
  return clCreateImage(context, flags, format, &description, host, error);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void *host, cl_int *error) {
  const cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE3D,
                                     .image_width = width,
                                     .image_height = height,
                                     .image_depth = depth,
                                     .image_row_pitch = row_pitch,
                                     .image_slice_pitch = slice_pitch};
  return clCreateImage(context, flags, format, &description, host, error);
}

cl_int clGetImageInfo(cl_mem image, cl_image_info name, size_t room, void *value, size_t *size) {
  struct answer answer = {room, value, size};
  REQUIRE(is_image(image), CL_INVALID_MEM_OBJECT);
  const struct image_kind *kind = kind_of(image->type);
  size_t slice_pitch = kind->axes == 1 ? image->host_row_pitch : image->host_slice_pitch;
  switch (name) {
  case CL_IMAGE_FORMAT:
    return give(answer, &image->format, sizeof image->format);
  case CL_IMAGE_ELEMENT_SIZE:
    return GIVE(size_t, image->pixel_bytes);
  case CL_IMAGE_ROW_PITCH:
    return GIVE(size_t, image->host_row_pitch);
  case CL_IMAGE_SLICE_PITCH:
    return GIVE(size_t, kind->layered || kind->axes == 3 ? slice_pitch : 0);
  case CL_IMAGE_WIDTH:
  case CL_IMAGE_HEIGHT:
  case CL_IMAGE_DEPTH:
    return GIVE(size_t,
                name - CL_IMAGE_WIDTH < kind->axes ? image->extent[name - CL_IMAGE_WIDTH] : 0);
  case CL_IMAGE_ARRAY_SIZE:
    return GIVE(size_t, kind->layered ? image->extent[kind->axes] : 0);
  case CL_IMAGE_BUFFER:
    return GIVE(cl_mem, image->parent);
  case CL_IMAGE_NUM_MIP_LEVELS:
  case CL_IMAGE_NUM_SAMPLES:
    return GIVE(cl_uint, 0);
  default:
    return CL_INVALID_VALUE;
  }
}
