/* Parses the value of a scalar, vector or struct argument, such as `7`, `1,2,3,4` or `{size: [640,
 * 480], gain: 0.5}`. The argument's reflected type guides the parser, and gives each number its
 * place. */
#pragma once

#include <heddle.h>

/* Writes the type's `size` bytes, laid out as on the device. */
bool value_parse(const heddle_type *type, const char *text, void *value);
