/* A picture is pixels as a PNG file holds them, with one to four channels of 8 or 16 bits. This
 * module reads and writes such files with libpng, and picture_array.h converts them to and from
 * arrays. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_PICTURE_SIDE = 1000000, MAX_PICTURE_BYTES = 1 << 30 };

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

/* Gives the samples as stored, whatever the file says of gamma; a palette is looked up, and fewer
 * than 8 bits are scaled to 8. `channels` is 0 for the file's own, or a number to expand them to.
 * Clear `*picture` whether or not this succeeds. */
bool picture_read_png(FILE *stream, unsigned channels, struct picture *picture);
void picture_clear(struct picture *picture);

/* A failed write shows in the stream's error flag. */
void picture_write_png(FILE *stream, const struct picture *picture);
