#include "map/png.h"

#include <string.h>
#include <sys/param.h>

#include "data/picture.h"
#include "map/font.h"
#include "proto/base/alloc.h"

enum {
  SCALED_SIDE = 512,
  CHANNELS = 3,
  INK = 2, /* pixels for each of the font's */
  ADVANCE = (GLYPH_WIDTH + 1) * INK,
  SWATCH = GLYPH_HEIGHT * INK,
  LINE_HEIGHT = SWATCH + 6,
  MARGIN = 8,
  LABEL_INDENT = MARGIN + SWATCH + ADVANCE,
  MAX_LETTERS = 120
};

static void fill_square(const struct picture *image, size_t left, size_t top, size_t side,
                        const uint8_t rgb[CHANNELS]) {
  for (size_t y = top; y < top + side; y++)
    for (size_t x = left; x < left + side; x++)
      memcpy((uint8_t *)image->samples + (y * image->width + x) * CHANNELS, rgb, CHANNELS);
}

static void draw_text(const struct picture *image, size_t left, size_t top, const char *text) {
  static const uint8_t black[CHANNELS] = {0};
  for (size_t i = 0; i < MAX_LETTERS && text[i]; i++)
    for (unsigned y = 0; y < GLYPH_HEIGHT; y++)
      for (unsigned x = 0; x < GLYPH_WIDTH; x++)
        if (font_pixel(text[i], x, y))
          fill_square(image, left + i * ADVANCE + (size_t)x * INK, top + (size_t)y * INK, INK,
                      black);
}

static size_t legend_width(const heddle_picture *map, const char *title, const char *caption) {
  size_t letters = MAX(strlen(title), strlen(caption));
  for (size_t i = 0; i < map->shade_count; i++) {
    AUTO_FREE char *text = shade_caption(map->legend[i]);
    letters = MAX(letters, strlen(text));
  }
  return LABEL_INDENT + MIN(letters, MAX_LETTERS) * ADVANCE + MARGIN;
}

static void draw_grid(const struct picture *image, const heddle_picture *map,
                      const struct look *looks, size_t zoom) {
  for (size_t y = 0; y < map->height; y++) {
    for (size_t x = 0; x < map->width; x++) {
      uint8_t shade = map->cells[y * map->width + x];
      if (shade != HEDDLE_NO_SHADE)
        fill_square(image, x * zoom, y * zoom, zoom, looks[shade].rgb);
    }
  }
}

void map_write_png(FILE *stream, const heddle_picture *map, const struct look *looks,
                   const char *title, const char *caption) {
  size_t side = MAX(map->width, map->height);
  size_t zoom = side && side < SCALED_SIDE ? SCALED_SIDE / side : 1;
  size_t top = map->height * zoom + MARGIN;
  size_t lines = 1 + map->shade_count + (*caption != '\0');
  size_t text_width = legend_width(map, title, caption);
  struct picture image = {.width = (uint32_t)MAX(map->width * zoom, text_width),
                          .height = (uint32_t)(top + lines * LINE_HEIGHT),
                          .channels = CHANNELS,
                          .sample_bytes = 1};
  AUTO_FREE uint8_t *samples = xalloc(image.height, picture_row_bytes(&image));
  image.samples = memset(samples, UINT8_MAX, image.height * picture_row_bytes(&image));

  draw_grid(&image, map, looks, zoom);
  draw_text(&image, MARGIN, top, title);
  for (size_t i = 0; i < map->shade_count; i++) {
    AUTO_FREE char *text = shade_caption(map->legend[i]);
    top += LINE_HEIGHT;
    fill_square(&image, MARGIN, top, SWATCH, looks[i].rgb);
    draw_text(&image, LABEL_INDENT, top, text);
  }
  draw_text(&image, MARGIN, top + LINE_HEIGHT, caption);
  picture_write_png(stream, &image);
}
