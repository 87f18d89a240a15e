/* Pixel formats: their names, and how a colour is stored in each. */
#pragma once

#include <heddle.h>

enum { MAX_PIXEL_BYTES = 16 };

void format_encode(const heddle_format_info *info, const heddle_colour *colour,
                   uint8_t pixel[MAX_PIXEL_BYTES]);
