/* What the binder's files share.
 *
 * The binder walks the syntax tree once, from the leaves up. Each node becomes an operand: a type,
 * a register for each lane, and a register for the status, which says whether those lanes count.
 * Vectors exist only here, since the instructions that are emitted work on scalars. For example,
 * with `v` a float2, `v * 2` becomes an operand with two lanes, each the result of one OP_MULTIPLY.
 *
 * Any of these functions may throw (see diagnostic.h), so none of them may hold memory outside the
 * arena while it calls another. */
#pragma once

#include "daemon/worker/expr/bind.h"

struct binder {
  struct context *context;
  const struct symbols *symbols;
  const struct bind_options *options;
  struct place place;
  const struct node *missing;
  bool may_be_absent; /* some status so far may be ABSENT */
  struct builder builder;
};

/* A pointer, and the address of what is stored, take two registers. */
enum { OBJECT, OFFSET };

struct operand {
  const struct type *type;
  reg status;
  reg lanes[MAX_LANES];
  bool is_weak;                    /* a real literal without a suffix: next to a float, it is one */
  bool is_stored;                  /* it has not been read, and `lanes` has its address */
  uint8_t stored_lanes[MAX_LANES]; /* of a stored number: which lane in memory each is */
};

#define REFUSE(binder, node, ...) THROW((binder)->context, (node)->span, __VA_ARGS__)

/* ---- bind.c ---- */

struct operand bind_node(struct binder *binder, const struct node *node);

/* As bind_node(), but a stored operand is also read. */
struct operand bind_value(struct binder *binder, const struct node *node);

/* ---- operands.c ---- */

/* Registers hold a bool as an int. */
reg emit(struct binder *binder, enum opcode code, enum scalar scalar, reg a, reg b);
reg emit_constant(struct binder *binder, enum scalar scalar, datum value);
reg emit_select(struct binder *binder, enum scalar scalar, reg test, reg yes, reg no);
reg emit_convert(struct binder *binder, enum scalar from, enum scalar to, reg value);
reg emit_nonzero(struct binder *binder, enum scalar scalar, reg value);
reg emit_negate(struct binder *binder, enum scalar scalar, reg value);
reg emit_top_bit(struct binder *binder, enum scalar scalar, reg value);
reg emit_math(struct binder *binder, uint32_t function, enum scalar scalar, reg a, reg b);

/* The first of two statuses that is not HAS_VALUE. */
reg first_status(struct binder *binder, reg a, reg b);

bool is_constant(const struct binder *binder, reg value, datum *known);
bool is_integer(const struct operand *operand);

struct operand scalar_operand(enum scalar scalar, reg value, reg status);
struct operand missing_operand(struct binder *binder);

/* Throws, pointing at `node`, unless the operand is a scalar or a vector. */
void require_number(struct binder *binder, const struct node *node, const struct operand *operand);

/* Converts a number to another type. A scalar fills all lanes. */
struct operand convert(struct binder *binder, const struct node *node, struct operand from,
                       const struct type *type);

/* Converts numbers to the type in which C works on them together, and gives them all the first
 * status among them. With `weaken`, a weak one yields to a float. */
void balance(struct binder *binder, const struct node *node, struct operand *operands, size_t count,
             bool weaken);

/* Tests a scalar or a pointer as `if` would, giving 0 or 1. */
reg truth(struct binder *binder, const struct node *node, const struct operand *operand);

/* Makes OpenCL's result of a comparison of `type` from lanes of 0 or 1: for a vector, true is -1.
 */
struct operand comparison_result(struct binder *binder, struct operand truths,
                                 const struct type *type);

/* ---- access.c ---- */

struct operand bind_variable(struct binder *binder, const struct node *node);
struct operand bind_member(struct binder *binder, const struct node *node, struct operand whole);
struct operand bind_index(struct binder *binder, const struct node *node, struct operand base,
                          struct operand index);
struct operand dereference(struct binder *binder, const struct node *node, struct operand pointer);
struct operand address_of(struct binder *binder, const struct node *node, struct operand stored);

/* Reads a stored operand. An array gives a pointer to its start, and a half a float. A struct stays
 * stored. */
struct operand load(struct binder *binder, struct operand operand);

/* Gives the status of reading a stored operand: its own, or else whether it is within its object.
 */
reg readable(struct binder *binder, const struct operand *stored);

struct operand pointer_advance(struct binder *binder, const struct node *node,
                               struct operand pointer, struct operand index, bool backwards);

/* These convert between a pointer's two registers and the ulong that the device keeps. */
reg pointer_join(struct binder *binder, const struct operand *pointer);
/* As pointer_join(), but the same through all arguments that alias. */
reg pointer_address(struct binder *binder, const struct operand *pointer);
struct operand pointer_split(struct binder *binder, const struct type *type, reg bits, reg status);

/* ---- operators.c ---- */

struct operand bind_unary(struct binder *binder, const struct node *node, struct operand operand);
struct operand bind_binary(struct binder *binder, const struct node *node, struct operand left,
                           struct operand right);
struct operand bind_logical(struct binder *binder, const struct node *node);
struct operand bind_choice(struct binder *binder, const struct node *node);
struct operand bind_cast(struct binder *binder, const struct node *node,
                         const struct operand *parts);

/* A comparison with what is ABSENT has a result: `!=` holds, and no other does. */
struct operand absorb_absence(struct binder *binder, const struct node *node,
                              struct operand result);

/* ---- calls.c ---- */

/* Throws unless there is such a function, with so many arguments. */
void check_call(struct binder *binder, const struct node *node);
struct operand bind_call(struct binder *binder, const struct node *node, struct operand *arguments);

/* ---- columns.c ---- */

struct operand bind_column(struct binder *binder, const struct node *node, enum column_name column,
                           unsigned axis);

/* Binds a comparison of a text column with a string. Gives false for any other node. */
bool bind_string_test(struct binder *binder, const struct node *node, struct operand *result);
