/* Binding turns a syntax tree into bytecode for one place in the kernel.
 *
 * As in other query engines, the binder resolves names and checks types. It needs the place because
 * `i` may be an int in the kernel, a float in a helper, and out of scope elsewhere. A variable that
 * is out of scope is not an error: the bytecode then gives the status OUT_OF_SCOPE, and records
 * which name was missing. binder.h describes the binder's own parts. */
#pragma once

#include "daemon/worker/expr/bytecode.h"

enum purpose {
  AS_VALUE,
  AS_KEY,  /* a number, a pointer or a text, such that equal values have equal datums */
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

struct bind_options {
  enum purpose purpose;
  const struct type *type; /* for a key: what to convert a number to, or NULL */
  bool padded;             /* unused lanes will be among the threads */
  uint32_t device_point;   /* where on the device it will run, or 0 on the host */

  /* If there are any, the expression is about a summary's rows, and can use only these. */
  const struct field *fields;
  size_t field_count;
};

/* Fails, with a diagnostic in the context's problem, if the expression makes no sense at `place`.
 */
enum readiness bind_bytecode(struct context *context, const struct node *root, struct place place,
                             const struct bind_options *options, struct bytecode *bytecode);
