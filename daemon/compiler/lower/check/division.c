/* Checks the divisor of an integer division or remainder. A zero is replaced by 1, so that the
 * thread can go on.
 *
 *   a / b      if (b == 0) RECORD_HIT(...);
 *              a / (b == 0 ? 1 : b) */
#include "daemon/compiler/lower/check/checker.h"

const char *check_divisor(struct lowering *lowering, LLVMValueRef division, const char *value) {
  LLVMValueRef divisor = LLVMGetOperand(division, 1);
  LLVMTypeRef type = LLVMTypeOf(divisor);
  if (!CHECKS(lowering, DIVIDE_BY_ZERO) || (LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor)))
    return value;
  const char *name = c_type(lowering, type);
  const char *zero = format(lowering, "%s == (%s)0", value, name);
  bool vector = lanes_of(type) > 1;
  emit_check(lowering, vector ? format(lowering, "any(%s)", zero) : zero,
             CHECK_SITE(DIVISION, .point = add_access_point(lowering)), "0, 0, 0");
  return let(lowering, name,
             vector ? format(lowering, "select(%s, (%s)1, %s)", value, name, zero)
                    : format(lowering, "%s ? 1 : %s", zero, value));
}
