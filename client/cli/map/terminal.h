/* Draws a map (see palette.h) on stdout. In colour, a character holds two of its cells, one above
 * the other. Otherwise each is its shade's character. */
#pragma once

#include "map/palette.h"

struct canvas {
  bool coloured;
  bool true_colour; /* else the 256 colours of xterm */
  uint32_t width;   /* in cells */
  uint32_t height;
};

/* What stdout can show, with room left for a legend. */
struct canvas canvas_measure(void);

void map_draw(const struct canvas *canvas, const heddle_picture *picture, const struct look *looks);
void map_draw_legend(const struct canvas *canvas, const heddle_picture *picture,
                     const struct look *looks);
