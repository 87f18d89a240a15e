/* libpng reports an error by jumping out, so all that needs freeing lives outside decode(). */
#include "data/picture.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "data/stream.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

enum { SIGNATURE_BYTES = 8 };

static void on_error(png_structp png, png_const_charp message) {
  failure_set(STATUS_BAD_INPUT, "the PNG file is damaged: %s", message);
  png_longjmp(png, 1);
}

/* Once it has every row, libpng only warns of zlib's checksum. */
static void on_warning(png_structp png, png_const_charp message) {
  if (strstr(message, "incorrect data check"))
    on_error(png, message);
}

static void read_bytes(png_structp png, png_bytep data, size_t bytes) {
  if (!stream_read(png_get_io_ptr(png), data, bytes))
    png_longjmp(png, 1);
}

static bool read_signature(FILE *stream) {
  unsigned char signature[SIGNATURE_BYTES] = {0};
  size_t length = fread(signature, 1, sizeof signature, stream);
  if (ferror(stream))
    return REFUSE("%s", strerror(errno));
  if (length == 0)
    return REFUSE("the file is empty");
  if (png_sig_cmp(signature, 0, length) == 0)
    return true;
  if (memcmp(signature + 1, "PNG", 3) == 0)
    return REFUSE("the PNG file is damaged, as by a transfer that changed its line ends");
  return REFUSE("it is not a PNG file%s",
                memcmp(signature, "\xff\xd8\xff", 3) == 0 ? ", but a JPEG; convert it" : "");
}

static bool choose_channels(png_structp png, png_infop info, unsigned wanted) {
  static const char *const names[] = {"grey", "grey with alpha", "RGB", "RGBA"};
  int type = png_get_color_type(png, info);
  bool colour = type & PNG_COLOR_MASK_COLOR;
  bool alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
  png_set_expand(png);
  if (!wanted)
    return true;
  if ((colour && wanted < 3) || (alpha && wanted % 2))
    return REFUSE("its pixels are %s, which %u numbers cannot hold", names[2 * colour + alpha],
                  wanted);
  if (wanted >= 3)
    png_set_gray_to_rgb(png);
  if (wanted % 2 == 0)
    png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
  return true;
}

static bool read_pixels(png_structp png, png_infop info, unsigned channels,
                        struct picture *picture) {
  png_set_sig_bytes(png, SIGNATURE_BYTES);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  /* Gamma, profiles and texts are never unpacked. */
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_read_info(png, info);
  picture->width = png_get_image_width(png, info);
  picture->height = png_get_image_height(png, info);
  if (picture->width > MAX_PICTURE_SIDE || picture->height > MAX_PICTURE_SIDE)
    return REFUSE("it has %ux%u pixels; a side may have at most %d", picture->width,
                  picture->height, MAX_PICTURE_SIDE);
  if (!choose_channels(png, info, channels))
    return false;
  png_set_swap(png);
  int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);

  picture->channels = png_get_channels(png, info);
  picture->sample_bytes = png_get_bit_depth(png, info) / 8U;
  size_t row_bytes = picture_row_bytes(picture);
  if (row_bytes * picture->height > MAX_PICTURE_BYTES)
    return REFUSE("its %ux%u pixels take more than 1 GiB; use a .npy file", picture->width,
                  picture->height);
  picture->samples = xalloc(picture->height, row_bytes);
  for (int pass = 0; pass < passes; pass++)
    for (size_t y = 0; y < picture->height; y++)
      png_read_row(png, (png_bytep)picture->samples + y * row_bytes, NULL);
  png_read_end(png, NULL);
  return true;
}

static bool decode(png_structp png, png_infop info, unsigned channels, struct picture *picture) {
  if (setjmp(png_jmpbuf(png)))
    return false;
  return read_pixels(png, info, channels, picture);
}

bool picture_read_png(FILE *stream, unsigned channels, struct picture *picture) {
  *picture = (struct picture){0};
  if (!read_signature(stream))
    return false;
  png_structp png = must(png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning));
  png_infop info = must(png_create_info_struct(png));
  png_set_read_fn(png, stream, read_bytes);
  bool read = decode(png, info, channels, picture);
  png_destroy_read_struct(&png, &info, NULL);
  return read;
}

void picture_clear(struct picture *picture) {
  free(picture->samples);
  picture->samples = NULL;
}
