/* Pixel formats. A format is one of OpenCL's channel orders with one of its channel types, and is
 * named after both, as in "rgba8" or "r32f". This module holds the table behind
 * heddle_format_describe(), and encodes colours for fills. */
#pragma once

#include <heddle.h>

enum { MAX_PIXEL_BYTES = 16 };

/* Stores a colour as one pixel, scaling, rounding and clamping it as the format requires. */
void format_encode(const heddle_format_info *info, const heddle_colour *colour,
                   uint8_t pixel[MAX_PIXEL_BYTES]);
