/* NumPy's .npy files. */
#pragma once

#include <stdio.h>

#include "data/array.h"

/* Converts the file's numbers to `element`s, unless one would change beyond float rounding. */
bool npy_read(FILE *stream, const struct element *element, const struct array_sink *sink);
void npy_write(FILE *stream, const struct array *array);
