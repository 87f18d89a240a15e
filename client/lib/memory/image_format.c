#include "client/lib/memory/image_format.h"

#include "client/lib/link/error.h"
#include "proto/messages/image.h"

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

static_assert((int)HEDDLE_ORDER_RGBX + 1 == FIRST_ORDER + ORDER_COUNT, "every order is named");
static_assert((int)HEDDLE_CHANNEL_FLOAT + 1 == FIRST_CHANNEL_TYPE + CHANNEL_TYPE_COUNT,
              "every channel type is named");

static const struct {
  const char *name;
  const char *channels;
} orders[ORDER_COUNT] = {{"r", "r"},         {"a", "a"},         {"rg", "rg"},     {"ra", "ra"},
                         {"rgb", "rgb"},     {"rgba", "rgba"},   {"bgra", "bgra"}, {"argb", "argb"},
                         {"intensity", "r"}, {"luminance", "r"}, {"rx", "r"},      {"rgx", "rg"},
                         {"rgbx", "rgb"}};

static const struct channel_type {
  const char *name;
  heddle_scalar scalar;
  heddle_colour_kind colour;
  uint8_t bits[3]; /* of a packed type's red, green and blue; else the first counts for all */
  bool is_signed;
} types[CHANNEL_TYPE_COUNT] = {
    {"8snorm", HEDDLE_CHAR, HEDDLE_COLOUR_FLOAT, {8}, true},
    {"16snorm", HEDDLE_SHORT, HEDDLE_COLOUR_FLOAT, {16}, true},
    {"8", HEDDLE_UCHAR, HEDDLE_COLOUR_FLOAT, {8}, false},
    {"16", HEDDLE_USHORT, HEDDLE_COLOUR_FLOAT, {16}, false},
    {"565", HEDDLE_USHORT, HEDDLE_COLOUR_FLOAT, {5, 6, 5}, false},
    {"555", HEDDLE_USHORT, HEDDLE_COLOUR_FLOAT, {5, 5, 5}, false},
    {"101010", HEDDLE_UINT, HEDDLE_COLOUR_FLOAT, {10, 10, 10}, false},
    {"8i", HEDDLE_CHAR, HEDDLE_COLOUR_INT, {8}, true},
    {"16i", HEDDLE_SHORT, HEDDLE_COLOUR_INT, {16}, true},
    {"32i", HEDDLE_INT, HEDDLE_COLOUR_INT, {32}, true},
    {"8ui", HEDDLE_UCHAR, HEDDLE_COLOUR_UINT, {8}, false},
    {"16ui", HEDDLE_USHORT, HEDDLE_COLOUR_UINT, {16}, false},
    {"32ui", HEDDLE_UINT, HEDDLE_COLOUR_UINT, {32}, false},
    {"16f", HEDDLE_HALF, HEDDLE_COLOUR_FLOAT, {16}, true},
    {"32f", HEDDLE_FLOAT, HEDDLE_COLOUR_FLOAT, {32}, true},
};

/* A pair that makes no format has no `pixel_bytes`. */
static struct format {
  heddle_format_info info;
  char name[sizeof "luminance16snorm"];
} formats[ORDER_COUNT * CHANNEL_TYPE_COUNT];
static pthread_once_t formats_once = PTHREAD_ONCE_INIT;

static void list_formats(void) {
  struct format *format = formats;
  for (uint32_t order = 0; order < ORDER_COUNT; order++) {
    for (uint32_t type = 0; type < CHANNEL_TYPE_COUNT; type++, format++) {
      (void)snprintf(format->name, sizeof format->name, "%s%s", orders[order].name,
                     types[type].name);
      format->info = (heddle_format_info){
          .format = {FIRST_ORDER + order, FIRST_CHANNEL_TYPE + type},
          .name = format->name,
          .channels = orders[order].channels,
          .scalar = types[type].scalar,
          .lanes = types[type].bits[1] ? 1 : (uint32_t)strlen(orders[order].channels),
          .pixel_bytes = image_pixel_bytes(FIRST_ORDER + order, FIRST_CHANNEL_TYPE + type),
          .colour = types[type].colour};
    }
  }
}

heddle_status heddle_format_describe(heddle_image_format format, const heddle_format_info **info) {
  REQUIRE(info);
  pthread_once(&formats_once, list_formats);
  if (!image_pixel_bytes(format.order, format.type))
    return fail(HEDDLE_INVALID, "channel order %#x with channel type %#x is not an image format",
                format.order, format.type);
  size_t row = format.order - FIRST_ORDER;
  *info = &formats[row * CHANNEL_TYPE_COUNT + (format.type - FIRST_CHANNEL_TYPE)].info;
  return HEDDLE_OK;
}

heddle_status heddle_format_find(const char *name, const heddle_format_info **info) {
  REQUIRE(name);
  REQUIRE(info);
  pthread_once(&formats_once, list_formats);
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (formats[i].info.pixel_bytes && strcasecmp(formats[i].name, name) == 0) {
      *info = &formats[i].info;
      return HEDDLE_OK;
    }
  }
  return fail(HEDDLE_NOT_FOUND,
              "'%.40s' is not an image format\n"
              "give r, rg, rgba or bgra, then 8, 16, 16f, 32f, 8i, 16i, 32i, 8ui, 16ui or 32ui",
              name);
}

/* In the low `bits` of the result. */
static uint32_t encode_channel(const struct channel_type *type, unsigned bits,
                               const heddle_colour *colour, size_t index) {
  int64_t highest = (INT64_C(1) << (bits - type->is_signed)) - 1;
  float real = colour->f[index];
  if (type->scalar == HEDDLE_FLOAT)
    return colour->ui[index];
  if (type->scalar == HEDDLE_HALF) {
    uint16_t half;
    memcpy(&half, &(_Float16){(_Float16)real}, sizeof half);
    return half;
  }
  int64_t lowest = type->is_signed ? -highest - 1 : 0;
  if (type->colour == HEDDLE_COLOUR_UINT)
    return (uint32_t)MIN(colour->ui[index], highest);
  if (type->colour == HEDDLE_COLOUR_INT)
    return (uint32_t)MAX(MIN(colour->i[index], highest), lowest);
  float scaled = isnan(real) ? 0 : real * (float)highest;
  return (uint32_t)lrintf(fminf(fmaxf(scaled, (float)lowest), (float)highest));
}

void format_encode(const heddle_format_info *info, const heddle_colour *colour,
                   uint8_t pixel[MAX_PIXEL_BYTES]) {
  static const char rgba[] = "rgba";
  const struct channel_type *type = &types[info->format.type - FIRST_CHANNEL_TYPE];
  size_t lane_bytes = info->pixel_bytes / info->lanes;
  for (size_t lane = 0; lane < info->lanes; lane++) {
    size_t index = (size_t)(strchr(rgba, info->channels[lane]) - rgba);
    uint32_t word = encode_channel(type, type->bits[0], colour, index);
    for (size_t next = 1; next < 3 && type->bits[next]; next++)
      word = word << type->bits[next] | encode_channel(type, type->bits[next], colour, next);
    memcpy(pixel + lane * lane_bytes, &word, lane_bytes);
  }
}
