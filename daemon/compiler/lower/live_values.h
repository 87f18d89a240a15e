/* The pass that finds the *live values*: the scalars, vectors and pointers that must outlast a
 * stop, and to which nothing points.
 *
 * There are two kinds. One is a variable that is only ever loaded and stored whole. The other is an
 * intermediate result that is computed before a point and used after it.
 *
 *   sum = a * b + f(c);      sum, a, b and c are variables. The product is carried across the
 *                            points within f(), so it is a live value too.
 *
 * Each has a home in the frame, but the busiest are kept in C variables, called registers, while
 * the thread runs. Every register is saved and restored at every point, so the driver's work grows
 * with their number times the kernel's length. Only a bound on their number keeps a long kernel's
 * build time linear. registers.h reads and writes them. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

struct live_value {
  LLVMTypeRef type;
  uint32_t object;           /* its home in the frame */
  uint32_t target;           /* of a pointer; see `struct facts` */
  LLVMValueRef argument;     /* the kernel's, if it never holds anything else */
  struct function *function; /* whose variable it is, if it is in a register */
  double weight;             /* an estimate of how often it is used */
  bool in_register;
};

void find_live_values(struct lowering *lowering);

unsigned most_registers(const struct function *function);

/* Adds a live uint for an instrument's own use, which the instrument must set at the entry. It is a
 * register of `holder`. With NULL it stays in the frame, where every function can reach it. */
struct live_value *add_counter(struct lowering *lowering, struct function *holder);

/* The live value that a pointer is the address of, or NULL. */
static inline struct live_value *variable_at(struct lowering *lowering, LLVMValueRef pointer) {
  return LLVMIsAAllocaInst(pointer) ? facts_of(lowering, pointer)->live : NULL;
}
