/* A font of capitals, three pixels by five, in which the legend of a map's PNG file is written. */
#pragma once

#include <stdbool.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5 };

/* Whether the pixel is inked. A character that the font lacks is a question mark. */
bool font_pixel(char character, unsigned x, unsigned y);
