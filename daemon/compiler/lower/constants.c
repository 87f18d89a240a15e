#include "daemon/compiler/lower/constants.h"

#include "daemon/compiler/lower/targets.h"

static uint64_t bits_of_real(LLVMValueRef value, uint64_t size) {
  LLVMTypeRef integer =
      LLVMIntTypeInContext(LLVMGetTypeContext(LLVMTypeOf(value)), 8U * (unsigned)size);
  return LLVMConstIntGetZExtValue(LLVMConstBitCast(value, integer));
}

bool constant_bits(struct lowering *lowering, LLVMValueRef value, uint64_t *bits) {
  uint32_t object;
  uint64_t size = size_of(lowering, LLVMTypeOf(value));
  if (size > sizeof *bits)
    return false;
  if (LLVMIsAConstantInt(value))
    *bits = LLVMConstIntGetZExtValue(value);
  else if (LLVMIsAConstantFP(value))
    *bits = bits_of_real(value, size);
  else if (LLVMIsUndef(value) || (ir_is_pointer(value) && LLVMIsNull(value)))
    *bits = 0;
  else if (known_address(lowering, value, &object, bits))
    *bits += POINTER_TO(object);
  else
    return LLVMIsAConstantExpr(value) &&
           (LLVMGetConstOpcode(value) == LLVMPtrToInt ||
            LLVMGetConstOpcode(value) == LLVMIntToPtr ||
            LLVMGetConstOpcode(value) == LLVMAddrSpaceCast) &&
           constant_bits(lowering, LLVMGetOperand(value, 0), bits);
  return true;
}

void constant_store(struct lowering *lowering, LLVMValueRef value, uint8_t *bytes) {
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMTypeKind kind = LLVMGetTypeKind(type);
  uint64_t bits;
  if (LLVMIsNull(value) || LLVMIsUndef(value))
    return;
  if (kind == LLVMStructTypeKind) {
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
      constant_store(lowering, LLVMGetAggregateElement(value, i),
                     bytes + LLVMOffsetOfElement(lowering->layout, type, i));
  } else if (kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind) {
    unsigned count = kind == LLVMArrayTypeKind ? LLVMGetArrayLength(type) : LLVMGetVectorSize(type);
    uint64_t stride = size_of(lowering, LLVMGetElementType(type));
    for (unsigned i = 0; i < count && LLVMGetAggregateElement(value, i); i++)
      constant_store(lowering, LLVMGetAggregateElement(value, i), bytes + i * stride);
  } else if (constant_bits(lowering, value, &bits)) {
    memcpy(bytes, &bits, size_of(lowering, type));
  } else {
    refuse(lowering, "a constant's initialiser computes with an address");
  }
}
