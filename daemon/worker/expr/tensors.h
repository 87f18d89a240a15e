/* The tensors of kernels/include/heddle/tensor.h: a variable `x` and its `x_shape`. */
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
