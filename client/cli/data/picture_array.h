/* Converts between pictures (picture.h) and arrays (array.h), so that a PNG file can fill a buffer,
 * and a buffer or an image can be saved as one. */
#pragma once

#include "data/array.h"
#include "data/picture.h"

/* The samples keep their values. Rows come first, then columns, then channels if there are several
 * and the element does not hold them all. */
bool picture_store(const struct picture *picture, const struct element *element,
                   const struct array_sink *sink);

bool picture_read_array(FILE *stream, const struct element *element, const struct array_sink *sink);

/* Whether the array's shape and type make a picture. Its data is not looked at. `format` is that of
 * an image, or NULL for a plain buffer. */
bool picture_suits(const struct array *array, const heddle_format_info *format);

/* An image's floats run from 0 to 1. Other numbers keep their values, and are refused unless they
 * are whole and fit 16 bits. Clear `*picture` whether or not this succeeds. */
bool picture_from_array(const struct array *array, const heddle_format_info *format,
                        struct picture *picture);
