/* Reading, writing, copying and filling images: a box of pixels is a region of bytes. */
#include "memory.h"

cl_int image_box(cl_mem image, const size_t *origin, const size_t *extent, heddle_box *box,
                 heddle_region *region) {
  REQUIRE(is_image(image), CL_INVALID_MEM_OBJECT);
  REQUIRE(origin && extent, CL_INVALID_VALUE);
  for (int axis = 0; axis < 3; axis++) {
    /* A 0 on an axis that the image lacks is a mistake for 1. */
    REQUIRE(extent[axis] || !axis || image->extent[axis] > 1, CL_INVALID_VALUE);
    box->origin[axis] = origin[axis];
    box->extent[axis] = extent[axis];
  }
  *region = *RANGE(0, 0);
  if (!extent[0] || !extent[1] || !extent[2])
    return CL_SUCCESS;
  return translate(image->object.context, heddle_image_region(image->handle, box, region),
                   CL_INVALID_VALUE);
}

static cl_int transfer(cl_command_queue queue, cl_command_type type, cl_mem image,
                       const size_t *origin, const size_t *extent, const size_t pitches[2],
                       void *host, struct ordering ordering) {
  heddle_box box;
  heddle_region region;
  heddle_region host_region;
  TRY(image_box(image, origin, extent, &box, &region));
  TRY(image_host_region(image, &region, pitches[0], pitches[1], &host_region));
  return memory_transfer(queue, type, image, &region, host, &host_region, ordering);
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                          const size_t *origin, const size_t *extent, size_t row_pitch,
                          size_t slice_pitch, void *host, ORDERING_PARAMETERS) {
  return transfer(queue, CL_COMMAND_READ_IMAGE, image, origin, extent,
                  (size_t[]){row_pitch, slice_pitch}, host, ORDERING(blocking));
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                           const size_t *origin, const size_t *extent, size_t row_pitch,
                           size_t slice_pitch, const void *host, ORDERING_PARAMETERS) {
  return transfer(queue, CL_COMMAND_WRITE_IMAGE, image, origin, extent,
                  (size_t[]){row_pitch, slice_pitch}, (void *)host, ORDERING(blocking));
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target,
                          const size_t *source_origin, const size_t *target_origin,
                          const size_t *extent, ORDERING_PARAMETERS) {
  heddle_box box;
  heddle_region from;
  heddle_region to;
  TRY(image_box(source, source_origin, extent, &box, &from));
  TRY(image_box(target, target_origin, extent, &box, &to));
  REQUIRE(memcmp(&source->format, &target->format, sizeof source->format) == 0,
          CL_IMAGE_FORMAT_MISMATCH);
  return memory_copy(queue, CL_COMMAND_COPY_IMAGE, source, &from, target, &to, ORDERING(false));
}

/* regions[0] is the box in the image, and regions[1] its bytes without gaps in the buffer. */
static cl_int pair_regions(cl_mem image, const size_t *origin, const size_t *extent, cl_mem buffer,
                           size_t offset, heddle_region regions[2]) {
  heddle_box box;
  REQUIRE(is_buffer(buffer), CL_INVALID_MEM_OBJECT);
  TRY(image_box(image, origin, extent, &box, &regions[0]));
  TRY(image_host_region(image, &regions[0], 0, 0, &regions[1]));
  regions[1].offset = offset;
  return CL_SUCCESS;
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                  const size_t *origin, const size_t *extent, size_t offset,
                                  ORDERING_PARAMETERS) {
  heddle_region regions[2];
  TRY(pair_regions(image, origin, extent, buffer, offset, regions));
  return memory_copy(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, image, &regions[0], buffer,
                     &regions[1], ORDERING(false));
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t *origin, const size_t *extent,
                                  ORDERING_PARAMETERS) {
  heddle_region regions[2];
  TRY(pair_regions(image, origin, extent, buffer, offset, regions));
  return memory_copy(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, buffer, &regions[1], image,
                     &regions[0], ORDERING(false));
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void *colour,
                          const size_t *origin, const size_t *extent, ORDERING_PARAMETERS) {
  heddle_box box;
  heddle_region region;
  TRY(image_box(image, origin, extent, &box, &region));
  BEGIN_COMMAND(CL_COMMAND_FILL_IMAGE, ORDERING(false), image, NULL);
  if (!region.width)
    return command_end_empty(&command);
  TRY(command_use(&command, image, &region, USE_OVERWRITE));
  return command_end(&command,
                     heddle_enqueue_image_fill(command.handle, image->handle, &box, colour,
                                               &command.after, command.done),
                     CL_INVALID_VALUE);
}
