/* Reads and writes NumPy's .npy files, which are a header (npy_header.h) and then the items.
 * Reading converts the type, the byte order and Fortran order to the buffer's. */
#pragma once

#include <stdio.h>

#include "data/npy_header.h"

/* Converts the file's numbers to `element`s, unless one would change beyond float rounding. */
bool npy_read(FILE *stream, const struct element *element, const struct array_sink *sink);

/* The same, once the header has been read. */
bool npy_read_data(FILE *stream, const struct npy_header *header, const struct element *element,
                   const struct array_sink *sink);

void npy_write(FILE *stream, const struct array *array);
