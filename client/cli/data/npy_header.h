/* The header of a NumPy .npy file, in versions 1 to 3. It is a magic string, a length, and a Python
 * dict that gives the dtype, the shape and the order of the axes. */
#pragma once

#include <stdio.h>

#include "data/array.h"

struct npy_header {
  struct element item;
  struct shape shape;
  bool fortran_order;
};

/* Leaves the stream at the data. Clear `*header` whether or not this succeeds. */
bool npy_header_read(FILE *stream, struct npy_header *header);
void npy_header_clear(struct npy_header *header);

/* A vector's lanes become the last axis. */
void npy_header_write(FILE *stream, const struct element *element, struct shape shape);
