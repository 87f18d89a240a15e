/* Writes a picture as a PNG file, with libpng. */
#include "data/picture.h"

#include <png.h>

#include "proto/base/alloc.h"

/* Higher levels take much longer, for little gain. */
enum { COMPRESSION_LEVEL = 3 };

/* A valid picture and writes that never fail leave only one cause. */
static void on_png_error(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
  out_of_memory();
}

static void write_bytes(png_structp png, png_bytep data, size_t bytes) {
  fwrite(data, 1, bytes, png_get_io_ptr(png));
}

void picture_write_png(FILE *stream, const struct picture *picture) {
  static const int colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                     PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  png_structp png = must(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_png_error, NULL));
  png_infop info = must(png_create_info_struct(png));
  png_set_write_fn(png, stream, write_bytes, NULL);
  png_set_compression_level(png, COMPRESSION_LEVEL);
  png_set_IHDR(png, info, picture->width, picture->height, 8 * (int)picture->sample_bytes,
               colour_types[picture->channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  for (size_t y = 0; y < picture->height && !ferror(stream); y++)
    png_write_row(png, (png_const_bytep)picture->samples + y * picture_row_bytes(picture));
  if (!ferror(stream))
    png_write_end(png, NULL);
  png_destroy_write_struct(&png, &info);
}
