/* Draws a map (see palette.h) as a PNG file, with the grid at the top left and the legend below
 * it. */
#pragma once

#include <stdio.h>

#include "map/palette.h"

/* The most cells on a side. A smaller grid is scaled up by a whole factor. */
enum { MAP_PNG_CELLS = 1024 };

/* `title` heads the legend, and `caption` ends it. A failure shows in the stream's error flag. */
void map_write_png(FILE *stream, const heddle_picture *map, const struct look *looks,
                   const char *title, const char *caption);
