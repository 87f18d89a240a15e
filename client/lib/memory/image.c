#include "client/lib/memory/image.h"

#include "client/lib/memory/buffer.h"
#include "proto/messages/image.h"

#include <inttypes.h>

heddle_status image_export(const heddle_image *given, struct image_message *image) {
  static const char *const axis_names[] = {"first", "second", "third"};
  heddle_image known;
  const heddle_format_info *format;
  TRY(OPTIONS_READ(heddle_image, &known, given));
  TRY(heddle_format_describe(known.format, &format));
  if (!known.type || known.type >= IMAGE_TYPE_COUNT)
    return fail(HEDDLE_INVALID, "%" PRIu64 " is not the type of an image", known.type);
  const struct image_type *type = &image_types[known.type];
  for (unsigned axis = 0; axis < 3; axis++) {
    if (axis < type->axes && !known.extent[axis])
      return fail(HEDDLE_INVALID, "an %s needs at least one pixel on its %s axis", type->name,
                  axis_names[axis]);
    if (axis >= type->axes && known.extent[axis] > 1)
      return fail(HEDDLE_INVALID, "an %s has no %s axis", type->name, axis_names[axis]);
    image->extent[axis] = axis < type->axes ? known.extent[axis] : 1;
  }
  hd__image__init(&image->message);
  image->message.type = (Hd__Image__Type)known.type;
  image->message.order = known.format.order;
  image->message.channel_type = known.format.type;
  image->message.n_extent = 3;
  image->message.extent = image->extent;
  return image_bytes(&image->message) ? HEDDLE_OK
                                      : fail(HEDDLE_LIMIT, "the image is too large for any memory");
}

static heddle_image image_from(const Hd__Image *image) {
  return (heddle_image)HEDDLE_OPTIONS(
      heddle_image, .format = {image->order, image->channel_type}, .type = image->type,
      .extent = {image->extent[0], image->extent[1], image->extent[2]});
}

bool image_import(struct arena *arena, const Hd__Image *image, const heddle_image **imported) {
  *imported = NULL;
  if (!image || !image_bytes(image))
    return true;
  heddle_image *made = arena_alloc(arena, sizeof *made);
  if (made)
    *made = image_from(image);
  *imported = made;
  return made;
}

const heddle_image *image_of(const heddle_buffer *buffer) {
  return buffer->info.layout ? buffer->info.layout->image : NULL;
}

static bool has_format(const heddle_image_limits *limits, const heddle_image *image) {
  for (uint32_t i = 0; i < limits->format_count; i++) {
    const heddle_format_support *entry = limits->formats[i];
    if (entry->format.order == image->format.order && entry->format.type == image->format.type)
      return entry->types >> image->type & 1;
  }
  return false;
}

static uint64_t axis_limit(const heddle_image_limits *limits, uint64_t type, unsigned axis) {
  if (image_types[type].layered && axis + 1 == image_types[type].axes)
    return limits->max_layers;
  if (type == HEDDLE_IMAGE_1D_BUFFER)
    return limits->max_buffer_pixels;
  return type == HEDDLE_IMAGE_3D ? limits->max_3d[axis] : limits->max_2d[axis];
}

heddle_status image_check_device(const heddle_image *image, const heddle_device_info *device) {
  static const char *const measures[] = {"width", "height", "depth"};
  const struct image_type *type = &image_types[image->type];
  const heddle_format_info *format;
  TRY(heddle_format_describe(image->format, &format));
  if (!device->images)
    return fail(HEDDLE_UNSUPPORTED, "device %u has no images", device->id);
  if (!has_format(device->images, image))
    return fail(HEDDLE_UNSUPPORTED, "device %u has no %s of format %s", device->id, type->name,
                format->name);
  for (unsigned axis = 0; axis < type->axes; axis++) {
    uint64_t limit = axis_limit(device->images, image->type, axis);
    if (image->extent[axis] > limit)
      return fail(HEDDLE_LIMIT,
                  "the image's %s is %" PRIu64 ", but an %s on device %u can have at most %" PRIu64,
                  type->layered && axis + 1 == type->axes ? "number of layers" : measures[axis],
                  image->extent[axis], type->name, device->id, limit);
  }
  return HEDDLE_OK;
}

/* A new image's layout, which lets those who know nothing of images see its numbers. */
struct image_layout {
  heddle_image image;
  heddle_layout layout;
  uint64_t bytes;
};

static heddle_status lay_out(const heddle_connection *connection, const heddle_image *description,
                             struct image_layout *made) {
  struct image_message checked;
  const heddle_format_info *format;
  TRY(image_export(description, &checked));
  made->image = image_from(&checked.message);
  made->bytes = image_bytes(&checked.message);
  TRY(heddle_format_describe(made->image.format, &format));
  made->layout = (heddle_layout)HEDDLE_OPTIONS(
      heddle_layout, .type_name = format->name, .element_bytes = format->pixel_bytes,
      .scalar = format->scalar, .lanes = format->lanes, .rank = image_types[made->image.type].axes,
      .image = &made->image);
  for (uint64_t axis = 0; axis < made->layout.rank; axis++)
    made->layout.shape[axis] = made->image.extent[made->layout.rank - 1 - axis];

  heddle_status status = HEDDLE_UNSUPPORTED;
  for (uint32_t id = connection->device_count; id-- > 0 && status;)
    status = image_check_device(&made->image, &connection->devices[id]);
  return status;
}

heddle_status heddle_image_create(heddle_connection *connection, const heddle_image *description,
                                  const void *pixels, heddle_buffer **image) {
  struct image_layout made;
  REQUIRE(connection);
  REQUIRE(description);
  REQUIRE(image);
  TRY(lay_out(connection, description, &made));
  heddle_buffer_options options =
      HEDDLE_OPTIONS(heddle_buffer_options, .data = pixels, .layout = &made.layout);
  return heddle_buffer_create(connection, made.bytes, &options, image);
}

heddle_status heddle_image_view(heddle_buffer *parent, uint64_t offset,
                                const heddle_image *description, heddle_buffer **image) {
  struct image_layout made;
  REQUIRE(parent);
  REQUIRE(description);
  REQUIRE(image);
  TRY(lay_out(parent->object.connection, description, &made));
  return heddle_buffer_slice(parent, offset, made.bytes, &made.layout, image);
}
