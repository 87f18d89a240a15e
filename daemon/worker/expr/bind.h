/* Checking an expression's types at one place in the kernel, and lowering it to a routine. */
#pragma once

#include "daemon/worker/expr/bytecode.h"

enum purpose {
  AS_VALUE,
  AS_KEY,  /* a number, a pointer or a text, such that equal values have equal cells */
  AS_TEST, /* 0 or 1 */
  AS_ASSIGNMENT,
};

/* A key or an aggregate in a summary's records: its status, and then its lanes. */
struct field {
  const struct node *node;
  const struct type *type;
  uint32_t word;
  bool descending; /* where records are sorted by it */
};

struct binding {
  enum purpose purpose;
  const struct type *type; /* for a key: what to convert a number to, or NULL */
  bool padded;             /* unused lanes will be among the threads */
  uint32_t device_point;   /* where on the device it will run, or 0 on the host */

  /* If there are any, the expression is about a summary's rows, and can use only these. */
  const struct field *fields;
  size_t field_count;
};

enum readiness bind_routine(struct context *context, const struct node *root, struct place place,
                            const struct binding *binding, struct routine *routine);
