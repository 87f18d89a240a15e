/* A tiny font of capitals, for a picture's legend. */
#pragma once

#include <stdbool.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5 };

/* Whether the pixel is inked. A character that the font lacks is a question mark. */
bool font_pixel(char character, unsigned x, unsigned y);
