/* Support for the tensors of kernels/include/heddle/tensor.h.
 *
 * To a kernel, a tensor `x` is two parameters: the data `x` and its `x_shape`. That header's
 * macros, such as tensor_at(), are gone by the time that the kernel is compiled, so the parser
 * expands calls of them itself, to the same arithmetic on the shape's members. */
#pragma once

#include "daemon/worker/expr/syntax.h"

/* The members of a heddle_tensor_shape, each a ulong. */
enum { TENSOR_AXES = 4, TENSOR_OFFSET = TENSOR_AXES, TENSOR_MEMBERS };

/* Whether it is the second half of a tensor parameter. */
bool tensor_is_shape(const struct symbols *symbols, const Hd__Variable *variable);

/* The shape that goes with `data`, or NULL if that is no tensor. */
const Hd__Variable *tensor_shape_of(const struct symbols *symbols, const Hd__Variable *data);

/* Expands a call of one of the header's macros, and gives any other call back. */
const struct node *tensor_expand(struct context *context, const struct node *call);
