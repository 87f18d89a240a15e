/* Maps and fills of a box of pixels. Each turns the box into a region of bytes and makes the public
 * call for buffers. A buffer's layout never changes, so reading it needs no lock. */
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/image.h"
#include "client/lib/memory/image_format.h"

#include <inttypes.h>

static heddle_status resolve(const heddle_buffer *buffer, const heddle_box *box,
                             heddle_region *region, const heddle_format_info **format) {
  static const char names[] = "xyz";
  const heddle_image *image = image_of(buffer);
  if (!image)
    return fail(HEDDLE_INVALID, "the buffer is not an image");
  TRY(heddle_format_describe(image->format, format));
  uint64_t extent[3];
  uint64_t pitches[4] = {(*format)->pixel_bytes};
  uint64_t offset = 0;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t origin = box ? box->origin[axis] : 0;
    extent[axis] = box ? box->extent[axis] : image->extent[axis];
    extent[axis] += axis && !extent[axis];
    if (!extent[axis])
      return fail(HEDDLE_INVALID, "a box needs a width of at least one pixel");
    if (!range_fits(origin, extent[axis], image->extent[axis]))
      return fail(HEDDLE_INVALID,
                  "%" PRIu64 " pixels from %c = %" PRIu64 " run past the image's %" PRIu64,
                  extent[axis], names[axis], origin, image->extent[axis]);
    offset += origin * pitches[axis];
    pitches[axis + 1] = pitches[axis] * image->extent[axis];
  }
  *region =
      (heddle_region){offset, extent[0] * pitches[0], extent[1], extent[2], pitches[1], pitches[2]};
  return HEDDLE_OK;
}

static uint64_t region_bytes(const heddle_region *region) {
  return region->width * region->height * region->depth;
}

static uint64_t region_span(const heddle_region *region) {
  return box_span(region->width, region->height, region->depth, region->row_pitch,
                  region->slice_pitch);
}

heddle_status heddle_image_region(heddle_buffer *image, const heddle_box *box,
                                  heddle_region *region) {
  const heddle_format_info *format;
  REQUIRE(image);
  REQUIRE(region);
  return resolve(image, box, region, &format);
}

heddle_status heddle_enqueue_image_map(heddle_queue *queue, heddle_buffer *image,
                                       const heddle_box *box, heddle_access access, void **host,
                                       const heddle_wait_list *after, heddle_event **done) {
  heddle_region region;
  TRY(heddle_image_region(image, box, &region));
  if (access == HEDDLE_MAP_DISCARD && region_span(&region) != region_bytes(&region))
    access = HEDDLE_MAP_WRITE;
  return heddle_enqueue_map(queue, image, region.offset, region_span(&region), access, host, after,
                            done);
}

/* A fill has no gaps, so a box with them is copied from a buffer that has been filled. */
heddle_status heddle_enqueue_image_fill(heddle_queue *queue, heddle_buffer *image,
                                        const heddle_box *box, const heddle_colour *colour,
                                        const heddle_wait_list *after, heddle_event **done) {
  heddle_region region;
  const heddle_format_info *format;
  uint8_t pixel[MAX_PIXEL_BYTES];
  REQUIRE(queue);
  REQUIRE(image);
  REQUIRE(colour);
  TRY(resolve(image, box, &region, &format));
  format_encode(format, colour, pixel);
  uint64_t bytes = region_bytes(&region);
  if (bytes == region_span(&region))
    return heddle_enqueue_fill(queue, image, region.offset, bytes, pixel, format->pixel_bytes,
                               after, done);

  heddle_buffer *filled;
  heddle_region packed = {.width = region.width, .height = region.height, .depth = region.depth};
  TRY(heddle_buffer_create(image->object.connection, bytes, NULL, &filled));
  heddle_status status =
      heddle_enqueue_fill(queue, filled, 0, bytes, pixel, format->pixel_bytes, NULL, NULL);
  if (!status)
    status = heddle_enqueue_copy(queue, filled, &packed, image, &region, after, done);
  heddle_buffer_release(filled);
  return status;
}
