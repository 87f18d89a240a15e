#include "map/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "support/escape.h"

#define UPPER_HALF "\u2580"
#define FULL_BLOCK "\u2588"
#define PLAIN "\033[0m"

enum { FOREGROUND = 38, BACKGROUND = 48 };
enum { UNBOUNDED_WIDTH = 128, UNBOUNDED_HEIGHT = 64, LEGEND_LINES = 8, MAX_ZOOM = 4 };

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

struct canvas canvas_measure(void) {
  struct canvas canvas = {.width = UNBOUNDED_WIDTH, .height = UNBOUNDED_HEIGHT};
  canvas.coloured =
      isatty(STDOUT_FILENO) && !*variable("NO_COLOR") && strcmp(variable("TERM"), "dumb") != 0;
  canvas.true_colour = strcmp(variable("COLORTERM"), "truecolor") == 0 ||
                       strcmp(variable("COLORTERM"), "24bit") == 0;
  struct winsize size = {0};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col && size.ws_row) {
    canvas.width = size.ws_col;
    canvas.height = (uint32_t)MAX(size.ws_row - LEGEND_LINES, LEGEND_LINES);
    canvas.height *= canvas.coloured ? 2 : 1;
  }
  return canvas;
}

/* The levels of xterm's colour cube are 0, 95, 135, 175, 215 and 255. */
static int cube_level(int value) {
  return value < 48 ? 0 : MAX((value - 35) / 40, 1);
}

static void set_colour(const struct canvas *canvas, int layer, const struct look *look) {
  const uint8_t *rgb = look->rgb;
  if (canvas->true_colour)
    printf("\033[%d;2;%d;%d;%dm", layer, rgb[0], rgb[1], rgb[2]);
  else
    printf("\033[%d;5;%dm", layer,
           16 + 36 * cube_level(rgb[0]) + 6 * cube_level(rgb[1]) + cube_level(rgb[2]));
}

/* NULL past the grid. */
static const struct look *look_at(const heddle_picture *picture, const struct look *looks, size_t x,
                                  size_t y) {
  uint8_t shade = y < picture->height ? picture->cells[y * picture->width + x] : HEDDLE_NO_SHADE;
  return shade == HEDDLE_NO_SHADE ? NULL : &looks[shade];
}

/* The grid ends at its bottom right, so a cell past it has none of the grid below. */
static void draw_halves(const struct canvas *canvas, const heddle_picture *picture,
                        const struct look *looks) {
  size_t zoom = MIN(canvas->width / picture->width, canvas->height / picture->height);
  zoom = MAX(1, MIN(zoom, MAX_ZOOM));
  for (size_t y = 0; y < picture->height * zoom; y += 2) {
    const struct look *shown[2] = {NULL, NULL};
    for (size_t x = 0; x < picture->width * zoom; x++) {
      const struct look *upper = look_at(picture, looks, x / zoom, y / zoom);
      const struct look *lower = look_at(picture, looks, x / zoom, (y + 1) / zoom);
      if (upper != shown[0] || lower != shown[1]) {
        fputs(PLAIN, stdout);
        if (upper)
          set_colour(canvas, FOREGROUND, upper);
        if (lower)
          set_colour(canvas, BACKGROUND, lower);
      }
      shown[0] = upper;
      shown[1] = lower;
      fputs(upper ? UPPER_HALF : " ", stdout);
    }
    puts(PLAIN);
  }
}

static void draw_symbols(const heddle_picture *picture, const struct look *looks) {
  for (size_t y = 0; y < picture->height; y++) {
    for (size_t x = 0; x < picture->width; x++) {
      const struct look *look = look_at(picture, looks, x, y);
      putchar(look ? look->symbol : ' ');
    }
    putchar('\n');
  }
}

void map_draw(const struct canvas *canvas, const heddle_picture *picture,
              const struct look *looks) {
  if (canvas->coloured && picture->width && picture->height)
    draw_halves(canvas, picture, looks);
  else
    draw_symbols(picture, looks);
}

void map_draw_legend(const struct canvas *canvas, const heddle_picture *picture,
                     const struct look *looks) {
  for (size_t i = 0; i < picture->shade_count; i++) {
    AUTO_FREE char *caption = shade_caption(picture->legend[i]);
    if (canvas->coloured) {
      set_colour(canvas, FOREGROUND, &looks[i]);
      fputs(FULL_BLOCK FULL_BLOCK PLAIN, stdout);
    } else {
      putchar(looks[i].symbol);
    }
    text_write_line(stdout, "  %s", caption);
  }
}
