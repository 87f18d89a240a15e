/* Chooses how a map looks. `heddle map` gets a picture from the daemon, in which each cell has one
 * of a few shades. This module gives each shade a colour, a character for terminals without colour,
 * and a caption. */
#pragma once

#include <heddle.h>

struct look {
  uint8_t rgb[3];
  char symbol;
};

/* A look for each shade of the legend, to be freed. */
struct look *palette_choose(const heddle_picture *picture);

/* These return text to be freed: "#1f77b4", "stopped: 64 threads". */
char *look_hex(const struct look *look);
char *shade_caption(const heddle_shade *shade);

/* What a cell stands for, to be freed; "" if the picture is the grid itself. */
char *picture_caption(const heddle_picture *picture, const heddle_grid *grid);
