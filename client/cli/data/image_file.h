/* Reads a file whose own shape and type decide an image's size and format. */
#pragma once

#include "data/array.h"
#include "data/table_options.h"

/* What a file's pixels are like. */
struct pixel_layout {
  uint64_t extent[3]; /* x first, with 1 on unused axes */
  heddle_scalar scalar;
  heddle_colour_kind colour;
  uint32_t lanes; /* 1 or 4 */
};

/* The reader asks once, and then writes every byte. */
struct pixel_sink {
  bool (*reserve)(void *context, const struct pixel_layout *layout, void **data);
  void *context;
};

/* For an image of `axes` axes that a kernel sees as `colour`s. Pixels of two or three numbers are
 * filled up to four, with what a kernel would read there. */
bool image_file_read(const char *name, const struct table_options *table, uint32_t axes,
                     heddle_colour_kind colour, const struct pixel_sink *sink);
