/* What the binder's files share. Any of these functions may complain. */
#pragma once

#include "daemon/worker/expr/bind.h"

struct binder {
  struct context *context;
  const struct symbols *symbols;
  const struct binding *binding;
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

#define REFUSE(binder, node, ...) COMPLAIN((binder)->context, (node)->span, __VA_ARGS__)

/* ---- bind.c ---- */

struct operand bind_node(struct binder *binder, const struct node *node);

/* The same, and read if it is stored. */
struct operand bind_value(struct binder *binder, const struct node *node);

/* ---- operands.c ---- */

/* Registers hold a bool as an int. */
reg emit(struct binder *binder, enum opcode code, enum scalar scalar, reg a, reg b);
reg emit_constant(struct binder *binder, enum scalar scalar, cell value);
reg emit_select(struct binder *binder, enum scalar scalar, reg test, reg yes, reg no);
reg emit_convert(struct binder *binder, enum scalar from, enum scalar to, reg value);
reg emit_nonzero(struct binder *binder, enum scalar scalar, reg value);
reg emit_negate(struct binder *binder, enum scalar scalar, reg value);
reg emit_top_bit(struct binder *binder, enum scalar scalar, reg value);
reg emit_math(struct binder *binder, uint32_t function, enum scalar scalar, reg a, reg b);

/* The first of two statuses that is not HAS_VALUE. */
reg first_status(struct binder *binder, reg a, reg b);

bool is_constant(const struct binder *binder, reg value, cell *known);
bool is_integer(const struct operand *operand);

struct operand scalar_operand(enum scalar scalar, reg value, reg status);
struct operand missing_operand(struct binder *binder);

/* `node` is what needs it to be one. */
void require_number(struct binder *binder, const struct node *node, const struct operand *operand);

/* A number as another type. A scalar fills all lanes. */
struct operand convert(struct binder *binder, const struct node *node, struct operand from,
                       const struct type *type);

/* Converts numbers to the type in which C works on them together, and gives them all the first
 * status among them. With `weaken`, a weak one yields to a float. */
void balance(struct binder *binder, const struct node *node, struct operand *operands, size_t count,
             bool weaken);

/* 0 or 1, of a scalar or a pointer. */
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

/* An array gives a pointer to its start, and a half a float. A record stays stored. */
struct operand load(struct binder *binder, struct operand operand);

/* Its status, and that of being within its object. */
reg readable(struct binder *binder, const struct operand *stored);

struct operand pointer_advance(struct binder *binder, const struct node *node,
                               struct operand pointer, struct operand index, bool backwards);

/* Between a pointer's two registers and the ulong that the device keeps. */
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

/* Complains unless there is such a function, with so many arguments. */
void check_call(struct binder *binder, const struct node *node);
struct operand bind_call(struct binder *binder, const struct node *node, struct operand *arguments);

/* ---- columns.c ---- */

struct operand bind_column(struct binder *binder, const struct node *node, enum column_name column,
                           unsigned axis);

/* False unless it compares something with a string. */
bool bind_string_test(struct binder *binder, const struct node *node, struct operand *result);
