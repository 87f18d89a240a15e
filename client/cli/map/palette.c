#include "map/palette.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"

/* States and truth values keep their looks from map to map. */
static const struct {
  const char *label;
  struct look look;
} named_looks[] = {
    {"active", {{60, 170, 90}, 'a'}},     {"divergent", {{240, 150, 30}, 'd'}},
    {"blocked", {{60, 110, 220}, 'b'}},   {"faulted", {{225, 30, 40}, 'X'}},
    {"not-started", {{60, 60, 70}, '.'}}, {"completed", {{170, 175, 180}, '='}},
    {"false", {{55, 70, 110}, '.'}},      {"true", {{250, 200, 50}, '#'}},
};

static const struct look no_value = {{110, 110, 110}, '-'};
static const struct look not_finite = {{255, 0, 200}, '?'};

static char symbol_of(size_t rank) {
  static const char symbols[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return symbols[rank % (sizeof symbols - 1)];
}

/* Each hue is a golden angle from the last, so that no two come close for long. */
static struct look category_look(size_t rank) {
  struct look look = {.symbol = symbol_of(rank)};
  double hue = 0.6 + 0.381966 * (double)rank;
  double lightness = rank % 2 ? 165 : 125;
  for (size_t channel = 0; channel < 3; channel++)
    look.rgb[channel] = (uint8_t)(lightness + 88 * cos(2 * M_PI * (hue - (double)channel / 3)));
  return look;
}

/* From dark to light, so that the order shows without telling hues apart. */
static struct look band_look(size_t rank, size_t bands) {
  static const double stops[][3] = {{45, 20, 100}, {30, 110, 160}, {70, 190, 120}, {250, 240, 80}};
  size_t last = COUNT(stops) - 1;
  double position = bands > 1 ? (double)(rank * last) / (double)(bands - 1) : 0;
  size_t below = position < (double)last ? (size_t)position : last - 1;
  double beyond = position - (double)below;
  struct look look = {.symbol = symbol_of(rank)};
  for (size_t channel = 0; channel < 3; channel++)
    look.rgb[channel] =
        (uint8_t)lround(stops[below][channel] * (1 - beyond) + stops[below + 1][channel] * beyond);
  return look;
}

static const struct look *named_look(const char *label) {
  for (size_t i = 0; i < COUNT(named_looks); i++)
    if (strcmp(named_looks[i].label, label) == 0)
      return &named_looks[i].look;
  return NULL;
}

static bool is_digit(const char *label) {
  return *label >= '0' && *label <= '9' && !label[1];
}

struct look *palette_choose(const heddle_picture *picture) {
  size_t bands = 0;
  bool all_named = true;
  bool all_digits = true;
  for (size_t i = 0; i < picture->shade_count; i++) {
    const heddle_shade *shade = picture->legend[i];
    bands += shade->kind == HEDDLE_SHADE_SCALE;
    all_named &= shade->kind != HEDDLE_SHADE_CATEGORY || named_look(shade->label);
    all_digits &= shade->kind != HEDDLE_SHADE_CATEGORY || is_digit(shade->label);
  }
  struct look *looks = xalloc(picture->shade_count, sizeof *looks);
  for (size_t i = 0, band = 0, category = bands; i < picture->shade_count; i++) {
    const heddle_shade *shade = picture->legend[i];
    const struct look *named = all_named ? named_look(shade->label) : NULL;
    if (shade->kind == HEDDLE_SHADE_SCALE)
      looks[i] = band_look(band++, bands);
    else if (shade->kind == HEDDLE_SHADE_CATEGORY)
      looks[i] = named ? *named : category_look(category++);
    else
      looks[i] = shade->kind == HEDDLE_SHADE_NOT_FINITE ? not_finite : no_value;
    if (all_digits && shade->kind == HEDDLE_SHADE_CATEGORY)
      looks[i].symbol = *shade->label;
  }
  return looks;
}

char *look_hex(const struct look *look) {
  return xformat("#%02x%02x%02x", look->rgb[0], look->rgb[1], look->rgb[2]);
}

char *shade_caption(const heddle_shade *shade) {
  return xformat("%s: %" PRIu64 " thread%s", shade->label, shade->threads,
                 text_plural(shade->threads));
}

char *picture_caption(const heddle_picture *picture, const heddle_grid *grid) {
  char *caption = NULL;
  AUTO_FREE char *cell = xformat("a cell is %" PRIu64 "x%" PRIu64 " threads", picture->cell_width,
                                 picture->cell_height);
  AUTO_FREE char *wrapping = xformat("the grid wraps after %" PRIu64, picture->row_threads);
  if (picture->cell_width * picture->cell_height > 1)
    text_join(&caption, "; ", cell);
  if (picture->row_threads < grid->global[0])
    text_join(&caption, "; ", wrapping);
  if (grid->global[2] > 1)
    text_join(&caption, "; ", "planes lie below each other");
  return caption ? caption : xstrdup("");
}
