/* A value of one thread: what a variable holds or an expression gives, before any of it is text.
 *
 * A number, a pointer or a text is held here. An array or a struct is only its address, so a value
 * is cheap to make however large it is, and memory is read only for the pieces that are asked for.
 * There are two ways to ask:
 *
 * - Its parts are what it consists of: lanes, elements or members, just as they are declared. Its
 *   tree (tree.h) shows these.
 * - Its children are what a user can go on to, each by an expression of its own. They are the same,
 *   except that an anonymous member gives way to its own members, and that a pointer has children:
 *   the elements from there to the end of its object.
 *
 * So `struct { int tag; union { float f; uint u; }; } s` has two parts, and three children:
 * `s.tag`, `s.f` and `s.u`. A value is valid until the debuggee runs or changes, and for as long as
 * its type.
 */
#pragma once

#include "daemon/worker/expr/evaluate.h"
#include "daemon/worker/expr/memory.h"

struct value {
  const struct symbols *symbols;
  struct reader reader;
  const struct type *type;
  enum status status;       /* the rest counts only with HAS_VALUE */
  datum lanes[MAX_LANES];   /* of a number, a pointer or a text */
  struct address address;   /* of an array or a struct */
  const char *tensor_shape; /* "1x2x3x4 at 5" for a tensor (tensor.h), and otherwise NULL */
};

/* A variable, as the first thread of the batch has it. */
struct value value_of_variable(const struct batch *thread, const Hd__Variable *variable);

/* What an evaluator gave for the thread at an index of a batch. */
struct value value_of_result(const struct batch *batch, size_t index, const struct type *type,
                             const struct results *results);

/* Whether it is a vector, an array or a struct that can be read. An empty one counts. */
bool value_is_compound(const struct value *value);

/* These need a compound value, and an index below the count. */
uint64_t value_part_count(const struct value *value);
struct value value_part(const struct value *value, uint64_t index);

/* 0 for a value without any, such as a scalar, a null pointer or an error. */
uint64_t value_child_count(const struct value *value);

/* Whether its children are told apart by index, rather than by name. */
bool value_is_indexed(const struct value *value);

/* Unless the value is indexed, this sets `name` to a member's name, or to a lane's: "x", "s7". */
struct value value_child(const struct value *value, uint64_t index, const char **name);
