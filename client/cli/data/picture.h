/* Pixels as a PNG file holds them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_PICTURE_SIDE = 1000000 };

struct picture {
  uint32_t width; /* 1 to MAX_PICTURE_SIDE, like the height */
  uint32_t height;
  unsigned channels;     /* 1 grey, 2 grey and alpha, 3 RGB, 4 RGBA */
  unsigned sample_bytes; /* 1, or 2 in the host's byte order */
  void *samples;         /* rows from the top, without gaps */
};

static inline size_t picture_row_bytes(const struct picture *picture) {
  return (size_t)picture->width * picture->channels * picture->sample_bytes;
}

/* A failed write shows in the stream's error flag. */
void picture_write_png(FILE *stream, const struct picture *picture);
