/* Maps LLVM's types to those of OpenCL C.
 *
 * Integers are unsigned, and pointers are ulongs. A truth value is a uint that is 0 or 1; in a
 * vector it is 0 or all ones, as OpenCL's comparisons give it. A scalar counts as a vector of one
 * lane. An integer of an odd width, such as holds bit-fields, lies in the low bits of a wider one.
 *
 *   i8    uchar        <4 x float>    float4
 *   ptr   ulong        <2 x i1>       uint2 */
#pragma once

#include "daemon/compiler/ir/mangling.h"
#include "daemon/compiler/lower/lowering.h"

static inline unsigned lanes_of(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

static inline LLVMTypeRef lane_type(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static inline uint32_t all_lanes(LLVMTypeRef type) {
  return (1U << lanes_of(type)) - 1;
}

static inline bool is_real(LLVMTypeRef type) {
  LLVMTypeKind kind = LLVMGetTypeKind(lane_type(type));
  return kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

/* The width of an integer or of a vector's integers; 0 for other types. */
static inline unsigned integer_bits(LLVMTypeRef type) {
  type = lane_type(type);
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

/* Whether it is a scalar or a vector that OpenCL C has. */
bool is_c_type(LLVMTypeRef type);
unsigned lane_bytes(LLVMTypeRef type);

/* These refuse a type that is not is_c_type(). */
const char *c_type(struct lowering *lowering, LLVMTypeRef type);
const char *signed_type(struct lowering *lowering, LLVMTypeRef type);

/* Whether an integer has fewer bits than the type that holds it. */
bool has_odd_width(LLVMTypeRef type);

/* Clears the bits that such an integer lacks. The result binds loosely. */
const char *cut_to_width(struct lowering *lowering, LLVMTypeRef type, const char *value);

/* An integer's value in its signed_type(). */
const char *with_sign(struct lowering *lowering, LLVMTypeRef type, const char *value);

/* An integer, or for several `lanes` a vector of them. */
LLVMTypeRef integer_type(struct lowering *lowering, uint64_t bytes, unsigned lanes);

/* The type of a built-in's parameter, or of what it points to, which must be a scalar or a vector.
 * Its name in OpenCL C has the sign that the built-in expects. */
const char *parameter_c_type(struct lowering *lowering, const struct parameter *parameter);
LLVMTypeRef parameter_type(struct lowering *lowering, const struct parameter *parameter);

/* One lane of a value whose text binds tightly; a scalar is its own lane. */
const char *lane_text(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane);

/* One lane's bits, as a ulong. */
const char *lane_bits(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane);

/* A value of `type` from the texts of its lanes. */
const char *join_lanes(struct lowering *lowering, LLVMTypeRef type, const char *const *lanes);

enum { MAX_LANES = 16 };
