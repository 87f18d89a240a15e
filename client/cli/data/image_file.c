#include "data/image_file.h"

#include <string.h>

#include "data/data_file.h"
#include "data/npy.h"
#include "data/picture_array.h"
#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { RGBA = 4 };

struct reader {
  uint32_t axes;
  const struct pixel_sink *sink;
  struct pixel_layout layout;
  struct element number; /* one channel */
  uint64_t channels;     /* in the file */
  unsigned char *data;
};

/* The file's own type if an image can have it, and else the widest of the kernel's kind. */
static bool choose_scalar(struct reader *reader, heddle_scalar in_file) {
  const struct scalar_traits *traits = scalar_traits(in_file);
  heddle_colour_kind colour = reader->layout.colour;
  heddle_scalar widest = colour == HEDDLE_COLOUR_FLOAT ? HEDDLE_FLOAT
                         : colour == HEDDLE_COLOUR_INT ? HEDDLE_INT
                                                       : HEDDLE_UINT;
  bool narrow =
      traits->bytes <= 2 && (traits->kind == SCALAR_SIGNED || traits->kind == SCALAR_UNSIGNED);
  bool fits = colour == HEDDLE_COLOUR_FLOAT || traits->kind == scalar_traits(widest)->kind;
  reader->layout.scalar = narrow && fits ? in_file : widest;
  heddle_layout layout = HEDDLE_OPTIONS(heddle_layout, .scalar = reader->layout.scalar,
                                        .type_name = scalar_traits(reader->layout.scalar)->name);
  return element_from_layout(&layout, &reader->number);
}

static bool reserve(void *context, const struct shape *shape, uint64_t bytes, void **data) {
  static const char *const forms[] = {"width", "height x width", "depth x height x width"};
  struct reader *reader = context;
  (void)bytes;
  reader->channels = shape->rank > reader->axes ? shape->axes[reader->axes] : 1;
  if (shape->rank < reader->axes || shape->rank > reader->axes + 1 || reader->channels > RGBA) {
    AUTO_FREE char *axes = count_list_format(shape->axes, shape->rank, "x");
    return REFUSE("its shape is %s, but this image needs %s, and then 1 to 4 channels or none",
                  axes, forms[reader->axes - 1]);
  }
  for (uint32_t axis = 0; axis < 3; axis++)
    reader->layout.extent[axis] = axis < reader->axes ? shape->axes[reader->axes - 1 - axis] : 1;
  reader->layout.lanes = reader->channels > 1 ? RGBA : 1;
  if (!reader->sink->reserve(reader->sink->context, &reader->layout, data))
    return false;
  reader->data = *data;
  return true;
}

/* Spreads out the pixels, which lie packed at the front. */
static void fill_up(const struct reader *reader) {
  const struct pixel_layout *layout = &reader->layout;
  const struct scalar_traits *traits = scalar_traits(layout->scalar);
  bool scaled = layout->colour == HEDDLE_COLOUR_FLOAT && traits->kind != SCALAR_REAL;
  uint64_t opaque =
      scaled ? (UINT64_C(1) << (8 * traits->bytes - (traits->kind == SCALAR_SIGNED))) - 1 : 1;
  size_t given = reader->channels * traits->bytes;
  size_t whole = RGBA * traits->bytes;
  unsigned char pixel[RGBA * LARGEST_SCALAR_BYTES] = {0};
  scalar_store_wrapped(layout->scalar, opaque, pixel + whole - traits->bytes);
  for (uint64_t i = layout->extent[0] * layout->extent[1] * layout->extent[2]; i-- > 0;) {
    memcpy(pixel, reader->data + i * given, given);
    memcpy(reader->data + i * whole, pixel, whole);
  }
}

static bool read_png(FILE *stream, struct reader *reader, const struct array_sink *sink) {
  AUTO(picture_clear) struct picture picture = {0};
  if (reader->axes != 2)
    return REFUSE("a PNG file has 2 axes, and this image has %u; use a .npy file", reader->axes);
  return picture_read_png(stream, RGBA, &picture) &&
         choose_scalar(reader, picture.sample_bytes == 1 ? HEDDLE_UCHAR : HEDDLE_USHORT) &&
         picture_store(&picture, &reader->number, sink);
}

static bool read_npy(FILE *stream, struct reader *reader, const struct array_sink *sink) {
  AUTO(npy_header_clear) struct npy_header header = {0};
  return npy_header_read(stream, &header) && choose_scalar(reader, header.item.columns[0].scalar) &&
         npy_read_data(stream, &header, &reader->number, sink);
}

static bool read_pixels(FILE *stream, const struct data_file *file, void *context) {
  struct reader *reader = context;
  struct array_sink sink = {reserve, reader};
  if (file->format == DATA_PNG)
    return read_png(stream, reader, &sink);
  if (file->format == DATA_NPY)
    return read_npy(stream, reader, &sink);
  if (file->format == DATA_BIN)
    return REFUSE("raw bytes have no size or format; give them, as in image:640x480:rgba8:@%s",
                  file->path);
  return choose_scalar(reader, HEDDLE_DOUBLE) &&
         data_file_parse(stream, file, &reader->number, &sink);
}

bool image_file_read(const char *name, const struct table_options *table, uint32_t axes,
                     heddle_colour_kind colour, const struct pixel_sink *sink) {
  struct reader reader = {.axes = axes, .sink = sink, .layout.colour = colour};
  bool read = data_file_open(name, table, read_pixels, &reader);
  if (read && reader.channels != reader.layout.lanes)
    fill_up(&reader);
  element_clear(&reader.number);
  return read;
}
