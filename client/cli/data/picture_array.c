#include "data/picture_array.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "data/scalar.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

enum { MAX_CHANNELS = 4 };

static heddle_scalar sample_scalar(const struct picture *picture) {
  return picture->sample_bytes == 1 ? HEDDLE_UCHAR : HEDDLE_USHORT;
}

static size_t sample_count(const struct picture *picture) {
  return (size_t)picture->width * picture->height * picture->channels;
}

static bool holds_samples(const struct element *element, const struct picture *picture) {
  return !element_is_struct(element) && !element_has_padding(element) &&
         element->columns[0].scalar == sample_scalar(picture);
}

/* Where the array's `index`th number is, in bytes. */
static size_t place_of(const struct element *element, size_t index, heddle_scalar *scalar) {
  const struct column *column = &element->columns[index % element->column_count];
  *scalar = column->scalar;
  return index / element->column_count * element->dtype.bytes + column->offset;
}

static bool blame_pixel(const struct picture *picture, size_t sample) {
  size_t pixel = sample / picture->channels;
  return FAILED_IN("pixel (%zu, %zu)", pixel % picture->width, pixel / picture->width);
}

bool picture_store(const struct picture *picture, const struct element *element,
                   const struct array_sink *sink) {
  struct shape shape = {picture->channels > 1 ? 3 : 2,
                        {picture->height, picture->width, picture->channels}};
  uint64_t bytes = 0;
  void *data = NULL;
  if (element->untyped && picture->sample_bytes > 1)
    shape = (struct shape){1, {picture_row_bytes(picture) * picture->height}};
  if (!shape_group(&shape, element) || !shape_bytes(&shape, element->dtype.bytes, &bytes) ||
      !sink->reserve(sink->context, &shape, bytes, &data))
    return false;
  if (element->untyped || holds_samples(element, picture)) {
    memcpy(data, picture->samples, bytes);
    return true;
  }
  if (element_has_padding(element))
    memset(data, 0, bytes);
  for (size_t i = 0; i < sample_count(picture); i++) {
    heddle_scalar scalar;
    unsigned char *target = (unsigned char *)data + place_of(element, i, &scalar);
    unsigned sample = picture->sample_bytes == 1 ? ((const uint8_t *)picture->samples)[i]
                                                 : ((const uint16_t *)picture->samples)[i];
    if (!scalar_convert(scalar, sample, target))
      return blame_pixel(picture, i);
  }
  return true;
}

bool picture_read_array(FILE *stream, const struct element *element,
                        const struct array_sink *sink) {
  size_t numbers = element->column_count;
  AUTO(picture_clear) struct picture picture = {0};
  return picture_read_png(stream, numbers > 1 && numbers <= MAX_CHANNELS ? (unsigned)numbers : 0,
                          &picture) &&
         picture_store(&picture, element, sink);
}

/* Sets the width, the height and the array's numbers for each pixel. */
static bool measure(const struct array *array, const heddle_format_info *format,
                    struct picture *picture) {
  struct shape shape = array->shape;
  uint64_t channels = array->element->column_count;
  if (!format && channels == 1 && shape.rank == 3)
    channels = shape.axes[--shape.rank];
  if (format && shape.rank == 1)
    shape = (struct shape){2, {1, shape.axes[0]}};
  if (shape.rank != 2 || channels > MAX_CHANNELS) {
    AUTO_FREE char *axes = count_list_format(array->shape.axes, array->shape.rank, "x");
    return REFUSE(
        "a PNG file holds rows of pixels, of 1 to 4 numbers each; this is %s of %s\n%s", axes,
        array->element->type_name,
        format ? "write a .npy file"
               : "give the buffer a shape such as 480x640 or 480x640x3, or write a .npy file");
  }
  if (shape.axes[0] > MAX_PICTURE_SIDE || shape.axes[1] > MAX_PICTURE_SIDE ||
      shape.axes[0] * shape.axes[1] * channels > MAX_PICTURE_BYTES)
    return REFUSE("%" PRIu64 "x%" PRIu64 " pixels are too many for a PNG file; write a .npy file",
                  shape.axes[1], shape.axes[0]);
  *picture = (struct picture){(uint32_t)shape.axes[1], (uint32_t)shape.axes[0], (unsigned)channels,
                              1, NULL};
  return true;
}

bool picture_suits(const struct array *array, const heddle_format_info *format) {
  struct picture picture;
  bool signed_fractions = format && format->colour == HEDDLE_COLOUR_FLOAT &&
                          scalar_traits(format->scalar)->kind == SCALAR_SIGNED;
  if (format && (signed_fractions || strlen(format->channels) != format->lanes))
    return REFUSE("a PNG file cannot hold pixels of format %s; write a .npy file", format->name);
  return measure(array, format, &picture);
}

/* Which of the picture's channels each of a pixel's numbers goes to. Red and green get a blue. */
static void order_channels(const heddle_format_info *format, struct picture *picture,
                           unsigned places[MAX_CHANNELS]) {
  static const char rgba[] = "rgba";
  for (unsigned lane = 0; format && format->lanes == MAX_CHANNELS && lane < MAX_CHANNELS; lane++)
    places[lane] = (unsigned)(strchr(rgba, format->channels[lane]) - rgba);
  if (format && strcmp(format->channels, "rg") == 0)
    picture->channels = 3;
}

/* Rewrites 16-bit samples as 8-bit ones, if none is lost. */
static void narrow(struct picture *picture) {
  const uint16_t *wide = picture->samples;
  size_t count = sample_count(picture);
  for (size_t i = 0; i < count; i++)
    if (wide[i] > UINT8_MAX)
      return;
  for (size_t i = 0; i < count; i++)
    ((uint8_t *)picture->samples)[i] = (uint8_t)wide[i];
  picture->sample_bytes = 1;
}

bool picture_from_array(const struct array *array, const heddle_format_info *format,
                        struct picture *picture) {
  const struct element *element = array->element;
  unsigned places[MAX_CHANNELS] = {0, 1, 2, 3};
  if (!picture_suits(array, format) || !measure(array, format, picture))
    return false;
  size_t lanes = picture->channels;
  size_t count = sample_count(picture);
  order_channels(format, picture, places);
  bool fractions = format && scalar_traits(format->scalar)->kind == SCALAR_REAL;
  bool as_stored = picture->channels == lanes && places[0] == 0;
  picture->sample_bytes = as_stored && element->columns[0].scalar == HEDDLE_UCHAR ? 1 : 2;
  if (as_stored && holds_samples(element, picture)) {
    picture->samples = xresize(NULL, count, picture->sample_bytes);
    memcpy(picture->samples, array->data, count * picture->sample_bytes);
    return true;
  }

  picture->sample_bytes = 2;
  uint16_t *samples = picture->samples = xalloc(sample_count(picture), sizeof *samples);
  size_t clamped = 0;
  for (size_t i = 0; i < count; i++) {
    heddle_scalar scalar;
    const unsigned char *source = array->data + place_of(element, i, &scalar);
    long double value = scalar_load(scalar, source);
    size_t sample = i / lanes * picture->channels + places[i % lanes];
    clamped += fractions && !(value >= 0 && value <= 1);
    if (fractions)
      value = rint(fmin(fmax((double)value, 0), 1) * UINT16_MAX);
    if (!scalar_convert(HEDDLE_USHORT, value, &samples[sample]))
      return blame_pixel(picture, sample) ||
             FAILED_WITH_HINT("a PNG file holds whole numbers up to 65535; write a .npy file, or "
                              "use a float image, which runs from 0 to 1");
  }
  if (clamped)
    note("a PNG file runs from 0 to 1, so %zu of the image's numbers were clamped; a .npy file "
         "keeps them",
         clamped);
  if (!fractions && element->columns[0].scalar != HEDDLE_USHORT)
    narrow(picture);
  return true;
}
