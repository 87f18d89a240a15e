/* Values as they are typed: `7`, `1,2,3,4`, `{size: [640, 480], gain: 0.5}`. */
#pragma once

#include <heddle.h>

/* Writes the type's `size` bytes, laid out as on the device. */
bool value_parse(const heddle_type *type, const char *text, void *value);
