/* A NumPy dtype as a tree of records, arrays and scalars, which says where the numbers lie within
 * one item of an array. It describes the items of .npy files, and also kernels' structs (fields.h).
 * element.h flattens it. */
#pragma once

#include <heddle.h>

#include "data/literal.h"

enum { MAX_ITEM_NUMBERS = 1 << 20, MAX_ITEM_BYTES = 1 << 24 };

enum dtype_kind { DTYPE_PADDING, DTYPE_SCALAR, DTYPE_ARRAY, DTYPE_RECORD };

struct dtype {
  enum dtype_kind kind;
  heddle_scalar scalar;
  bool big_endian;
  bool is_complex; /* of an array: its two numbers are one value */
  uint64_t bytes;
  uint64_t numbers;    /* all the scalars within */
  uint64_t count;      /* an array's items, or a record's fields */
  struct dtype *parts; /* an array's one item type, or a record's fields without the padding */
  char *name;          /* of a field */
  uint64_t offset;     /* of a field */
};

/* From a "descr". A complex number is an array of two, and one of PyOpenCL's vectors is an array
 * of its lanes. Clear `*dtype` even if this fails. */
bool dtype_parse(const struct literal *descr, struct dtype *dtype);

struct dtype dtype_scalar(heddle_scalar scalar);

/* Turns `*dtype` into an array of what it was. */
bool dtype_repeat(struct dtype *dtype, uint64_t count);
void dtype_clear(struct dtype *dtype);
