/* The value of an image argument: image:SIZE[:FORMAT[:CONTENTS]], @FILE or buf:LABEL. A file's own
 * shape and type decide the image's size and format. As with buffers, parsing reads no file. */
#pragma once

#include "arguments/buffer_value.h"

struct image_value {
  const heddle_argument_info *argument;
  const char *file; /* these two point into the text, and may be NULL */
  const char *label;
  heddle_image description; /* without either of them */
  struct buffer_value contents;
};

/* Clear `*value` whether or not this succeeds. */
bool image_value_parse(const heddle_argument_info *argument, const char *text,
                       struct image_value *value);
void image_value_clear(struct image_value *value);

/* `seed` decides random contents. */
bool image_value_create(const struct image_value *value, const struct session *session,
                        uint64_t seed, heddle_buffer **image);
