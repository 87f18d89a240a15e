/* Moves the code of an access into a function, which all accesses of the same shape share.
 *
 * The tests at one checked access can be hundreds of instructions, and a driver's time goes with
 * the number of those. So a kernel has a budget for accesses that are written in place, and the
 * ones in its deepest loops get it. Each of the others is *outlined*. Its code is written as usual,
 * but the kernel's values in it become parameters, and the numbers of its points and check sites
 * come from a table among the constants. What is left is the same text for most accesses.
 *
 *   uint a7 = access2(context, 96, t12);         uint access2(..., ulong input0) {
 *   OUTLINED_RETURNED;                             ...
 *                                                  STRAY(numbers[1], numbers[2], input0);
 *
 * value_text() makes a parameter by itself. Code that is written at an access must pass anything
 * else from outside through the functions here, which change nothing if it is not outlined. */
#pragma once

#include "daemon/compiler/lower/lowering.h"

/* The two passes: one before the bodies are written, and one after. */
void choose_outlined(struct lowering *lowering);
void write_outlined(struct lowering *lowering);
void outlines_free(struct lowering *lowering);

/* Whether an instruction may get the tests of an access, and is not outlined. */
bool has_tests_in_place(struct lowering *lowering, LLVMValueRef instruction);

/* What is emitted between these goes into a function. The second emits the call, and returns the
 * text that stands for `value` in the caller. `value` may be NULL. */
void outline_begin(struct lowering *lowering);
const char *outline_end(struct lowering *lowering, LLVMTypeRef type, const char *value);
bool is_outlining(const struct lowering *lowering);

/* What is emitted between these goes to the caller, after the call. */
void outline_pause(struct lowering *lowering);
void outline_resume(struct lowering *lowering);

/* The text for an expression of the caller's. */
const char *outline_input(struct lowering *lowering, const char *type, const char *text);

/* Hands a uint to the caller, and returns its text there. An access can hand over one. */
const char *outline_output(struct lowering *lowering, const char *text);

/* The text for a number that differs from access to access. */
enum number_kind { NUMBER_OF_POINT, NUMBER_OF_SITE, NUMBER_OF_OBJECT, NUMBER_OF_OTHER };
const char *outline_number(struct lowering *lowering, enum number_kind kind, uint32_t number);

static inline const char *point_text(struct lowering *lowering, uint32_t point) {
  return outline_number(lowering, NUMBER_OF_POINT, point);
}

static inline const char *site_text(struct lowering *lowering, uint32_t check_site) {
  return outline_number(lowering, NUMBER_OF_SITE, check_site);
}
