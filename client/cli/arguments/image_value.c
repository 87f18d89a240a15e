#include "arguments/image_value.h"

#include <inttypes.h>
#include <string.h>

#include "data/image_file.h"
#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/quantity.h"

/* Where the driver alone knows the type, the usual one is tried. */
static heddle_image_type type_of(const heddle_argument_info *argument) {
  return argument->image->type ? argument->image->type : HEDDLE_IMAGE_2D;
}

static uint32_t axes_of(const heddle_argument_info *argument) {
  return argument->image->type ? argument->image->axes : 2;
}

static heddle_colour_kind colour_of(const heddle_argument_info *argument) {
  uint32_t colours = argument->image->colours;
  if (!colours || colours & HEDDLE_COLOUR_FLOAT)
    return HEDDLE_COLOUR_FLOAT;
  return colours & HEDDLE_COLOUR_UINT ? HEDDLE_COLOUR_UINT : HEDDLE_COLOUR_INT;
}

/* What follows the bits in the names of those formats, and "image" in those of the functions. */
static const char *suffix_of(heddle_colour_kind colour) {
  return colour == HEDDLE_COLOUR_FLOAT ? "f" : colour == HEDDLE_COLOUR_INT ? "i" : "ui";
}

static char *usual_format(const heddle_argument_info *argument) {
  heddle_colour_kind colour = colour_of(argument);
  return xformat("rgba8%s", colour == HEDDLE_COLOUR_FLOAT ? "" : suffix_of(colour));
}

/* OpenCL leaves the result undefined, and says nothing. */
static bool check_colour(const heddle_argument_info *argument, const heddle_format_info *format) {
  if (!argument->image->colours || argument->image->colours & format->colour)
    return true;
  const char *suffix = suffix_of(colour_of(argument));
  AUTO_FREE char *usual = usual_format(argument);
  return REFUSE("the kernel calls %s_image%s on it, which cannot take format %s\n"
                "use one such as %s or rgba32%s",
                argument->may_write ? "write" : "read", suffix, format->name, usual, suffix);
}

static bool parse_size(const heddle_argument_info *argument, const char *text,
                       heddle_image *image) {
  static const char *const forms[] = {[HEDDLE_IMAGE_1D] = "WIDTH",
                                      [HEDDLE_IMAGE_1D_BUFFER] = "WIDTH",
                                      [HEDDLE_IMAGE_1D_ARRAY] = "WIDTHxLAYERS",
                                      [HEDDLE_IMAGE_2D] = "WIDTHxHEIGHT",
                                      [HEDDLE_IMAGE_2D_ARRAY] = "WIDTHxHEIGHTxLAYERS",
                                      [HEDDLE_IMAGE_3D] = "WIDTHxHEIGHTxDEPTH"};
  size_t axes = 0;
  if (!count_list_parse(text, "x,", COUNT(image->extent), image->extent, &axes) ||
      axes != axes_of(argument))
    return REFUSE("the size of an %s is %s, not '%.40s'", argument->type->name,
                  image->type < COUNT(forms) ? forms[image->type] : "different", text);
  return true;
}

static bool parse_contents(const heddle_format_info *format, const char *text,
                           struct buffer_value *contents) {
  heddle_type pixel = {.kind = format->lanes > 1 ? HEDDLE_TYPE_VECTOR : HEDDLE_TYPE_SCALAR,
                       .scalar = format->scalar,
                       .name = format->name,
                       .size = format->pixel_bytes,
                       .count = format->lanes};
  return buffer_value_parse(&pixel, text, contents) &&
         (!contents->slice_bytes || REFUSE("slice: is only for a pointer argument"));
}

static bool parse_new(const char *text, struct image_value *value) {
  const heddle_argument_info *argument = value->argument;
  const char *size_end = strchrnul(text, ':');
  const char *format_end = *size_end ? strchrnul(size_end + 1, ':') : size_end;
  AUTO_FREE char *size = xstrndup(text, (size_t)(size_end - text));
  AUTO_FREE char *name = *size_end ? xstrndup(size_end + 1, (size_t)(format_end - size_end - 1))
                                   : usual_format(argument);
  const heddle_format_info *format = NULL;
  value->description = (heddle_image)HEDDLE_OPTIONS(heddle_image, .type = type_of(argument));
  if (!parse_size(argument, size, &value->description) ||
      !library_ok(heddle_format_find(name, &format)) || !check_colour(argument, format))
    return false;
  value->description.format = format->format;
  return !*format_end || parse_contents(format, format_end + 1, &value->contents);
}

bool image_value_parse(const heddle_argument_info *argument, const char *text,
                       struct image_value *value) {
  *value = (struct image_value){
      .argument = argument, .file = text_after(text, "@"), .label = text_after(text, "buf:")};
  const char *rest = text_after(text, "image:");
  if (rest)
    return parse_new(rest, value);
  return value->file || value->label ||
         REFUSE("'%.60s' is not an image\n"
                "give @FILE, buf:LABEL, or a new one such as image:640x480:rgba8",
                text);
}

void image_value_clear(struct image_value *value) {
  buffer_value_clear(&value->contents);
}

/* A new image, which is written through its own pages. */
struct target {
  const struct session *session;
  heddle_image_type type;
  heddle_buffer *image;
  void *mapping;
};

static bool create_mapped(void *context, const struct pixel_layout *layout, void **data) {
  struct target *target = context;
  const struct scalar_traits *traits = scalar_traits(layout->scalar);
  const char *suffix = suffix_of(layout->colour);
  if (layout->colour == HEDDLE_COLOUR_FLOAT && traits->kind != SCALAR_REAL)
    suffix = traits->kind == SCALAR_SIGNED ? "snorm" : "";
  AUTO_FREE char *name =
      xformat("%s%zu%s", layout->lanes > 1 ? "rgba" : "r", 8 * traits->bytes, suffix);
  const heddle_format_info *format = NULL;
  const heddle_buffer_info *info = NULL;
  if (!library_ok(heddle_format_find(name, &format)))
    return false;
  heddle_image image = HEDDLE_OPTIONS(heddle_image, .type = target->type, .format = format->format);
  memcpy(image.extent, layout->extent, sizeof image.extent);
  if (!library_ok(heddle_image_create(target->session->connection, &image, NULL, &target->image)) ||
      !library_ok(heddle_buffer_describe(target->image, &info)) ||
      !library_ok(heddle_map(target->session->queue, target->image, 0, info->bytes,
                             HEDDLE_MAP_DISCARD, &target->mapping)))
    return false;
  *data = target->mapping;
  return true;
}

static bool read_file(const struct image_value *value, const struct session *session,
                      heddle_buffer **image) {
  const heddle_argument_info *argument = value->argument;
  struct target target = {.session = session, .type = type_of(argument)};
  if (!image_file_read(value->file, &value->contents.table, axes_of(argument), colour_of(argument),
                       &(struct pixel_sink){create_mapped, &target}))
    return false;
  *image = target.image;
  return library_ok(heddle_unmap(session->queue, target.image, target.mapping));
}

static bool open_kept(const struct image_value *value, const struct session *session,
                      heddle_buffer **image) {
  const heddle_buffer_info *info = NULL;
  const heddle_format_info *format = NULL;
  if (!library_ok(heddle_kept_open(session->connection, value->label, image)) ||
      !library_ok(heddle_buffer_describe(*image, &info)))
    return false;
  if (!info->layout || !info->layout->image)
    return REFUSE("buffer '%s' is not an image\n"
                  "give it a size and a format, as in image:640x480:rgba8:buf:%s",
                  value->label, value->label);
  return library_ok(heddle_format_describe(info->layout->image->format, &format)) &&
         check_colour(value->argument, format);
}

/* Contents with as many axes as the image must have its shape, and not just its size. */
static bool check_contents(const struct image_value *value, const heddle_buffer_info *info) {
  const heddle_layout *layout = info->layout;
  uint32_t axes = axes_of(value->argument);
  struct shape wanted = {.rank = axes};
  uint64_t bytes = 0;
  for (uint32_t axis = 0; axis < axes; axis++)
    wanted.axes[axis] = value->description.extent[axes - 1 - axis];
  if (!shape_bytes(&wanted, value->contents.element.dtype.bytes, &bytes))
    return false;
  bool comparable = layout && layout->rank == axes && axes > 1 &&
                    layout->element_bytes == value->contents.element.dtype.bytes;
  if (comparable && memcmp(layout->shape, wanted.axes, axes * sizeof *wanted.axes) != 0) {
    AUTO_FREE char *given = count_list_format(layout->shape, axes, "x");
    AUTO_FREE char *needed = count_list_format(wanted.axes, axes, "x");
    return REFUSE("its contents have the shape %s, not %s; a shape ends with the width", given,
                  needed);
  }
  return info->bytes == bytes ||
         REFUSE("it takes %" PRIu64 " bytes, but its contents have %" PRIu64, bytes, info->bytes);
}

bool image_value_create(const struct image_value *value, const struct session *session,
                        uint64_t seed, heddle_buffer **image) {
  if (value->file)
    return read_file(value, session, image);
  if (value->label)
    return open_kept(value, session, image);
  if (value->contents.source == BUFFER_NULL)
    return library_ok(heddle_image_create(session->connection, &value->description, NULL, image));
  heddle_buffer *contents = NULL;
  const heddle_buffer_info *info = NULL;
  return buffer_value_create(&value->contents, session, value->argument->name, seed, &contents) &&
         library_ok(heddle_buffer_describe(contents, &info)) && check_contents(value, info) &&
         library_ok(heddle_image_view(contents, 0, &value->description, image));
}
