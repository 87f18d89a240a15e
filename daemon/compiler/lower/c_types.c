#include "daemon/compiler/lower/c_types.h"

#include "proto/base/scalar.h"

/* The OpenCL C type that stands for one lane, or NULL if there is none. */
static const struct scalar_traits *scalar_of(LLVMTypeRef type) {
  unsigned lanes = lanes_of(type);
  if (type != lane_type(type) && lanes != 2 && lanes != 3 && lanes != 4 && lanes != 8 &&
      lanes != 16)
    return NULL;
  if (llvm_is_pointer(lane_type(type)))
    return scalar_traits(HD__SCALAR__ULONG);
  switch (LLVMGetTypeKind(lane_type(type))) {
  case LLVMIntegerTypeKind:
    if (integer_bits(type) == 1)
      return scalar_traits(HD__SCALAR__UINT);
    for (unsigned bytes = 1; bytes <= sizeof(uint64_t); bytes *= 2)
      if (lanes == 1 ? integer_bits(type) <= 8 * bytes : integer_bits(type) == 8 * bytes)
        return scalar_traits(scalar_find(SCALAR_UNSIGNED, bytes));
    return NULL;
  case LLVMHalfTypeKind:
    return scalar_traits(HD__SCALAR__HALF);
  case LLVMFloatTypeKind:
    return scalar_traits(HD__SCALAR__FLOAT);
  case LLVMDoubleTypeKind:
    return scalar_traits(HD__SCALAR__DOUBLE);
  default:
    return NULL;
  }
}

static const char *vector_name(struct lowering *lowering, const struct scalar_traits *scalar,
                               unsigned lanes) {
  return lanes > 1 ? format(lowering, "%s%u", scalar->name, lanes) : scalar->name;
}

bool is_c_type(LLVMTypeRef type) {
  return scalar_of(type);
}

unsigned lane_bytes(LLVMTypeRef type) {
  const struct scalar_traits *scalar = scalar_of(type);
  return scalar ? (unsigned)scalar->bytes : 1;
}

const char *c_type(struct lowering *lowering, LLVMTypeRef type) {
  const struct scalar_traits *scalar = scalar_of(type);
  if (scalar)
    return vector_name(lowering, scalar, lanes_of(type));
  char *name = LLVMPrintTypeToString(type);
  refuse(lowering, "it computes with a type that OpenCL C lacks, %s", name);
  LLVMDisposeMessage(name);
  return "uint";
}

const char *signed_type(struct lowering *lowering, LLVMTypeRef type) {
  const char *name = c_type(lowering, type);
  return name + (*name == 'u');
}

bool has_odd_width(LLVMTypeRef type) {
  return integer_bits(type) > 1 && integer_bits(type) < 8 * lane_bytes(type);
}

const char *cut_to_width(struct lowering *lowering, LLVMTypeRef type, const char *value) {
  if (!has_odd_width(type))
    return value;
  return format(lowering, "(%s) & ~0UL >> %u", value, 64 - integer_bits(type));
}

const char *with_sign(struct lowering *lowering, LLVMTypeRef type, const char *value) {
  const char *name = signed_type(lowering, type);
  if (has_odd_width(type))
    return format(lowering, "((%s)(as_long((ulong)%s << %u) >> %u))", name, value,
                  64 - integer_bits(type), 64 - integer_bits(type));
  bool truth = integer_bits(type) == 1 && lanes_of(type) == 1;
  return format(lowering, "as_%s(%s%s)", name, truth ? "-" : "", value);
}

LLVMTypeRef integer_type(struct lowering *lowering, uint64_t bytes, unsigned lanes) {
  LLVMTypeRef type =
      LLVMIntTypeInContext(LLVMGetModuleContext(lowering->module), 8 * (unsigned)bytes);
  return lanes > 1 ? LLVMVectorType(type, lanes) : type;
}

const char *parameter_c_type(struct lowering *lowering, const struct parameter *parameter) {
  return vector_name(lowering, scalar_traits(parameter->scalar), parameter->lanes);
}

LLVMTypeRef parameter_type(struct lowering *lowering, const struct parameter *parameter) {
  const struct scalar_traits *scalar = scalar_traits(parameter->scalar);
  if (scalar->kind != SCALAR_REAL)
    return integer_type(lowering, scalar->bytes, parameter->lanes);
  LLVMContextRef context = LLVMGetModuleContext(lowering->module);
  LLVMTypeRef type = parameter->scalar == HD__SCALAR__HALF    ? LLVMHalfTypeInContext(context)
                     : parameter->scalar == HD__SCALAR__FLOAT ? LLVMFloatTypeInContext(context)
                                                              : LLVMDoubleTypeInContext(context);
  return parameter->lanes > 1 ? LLVMVectorType(type, parameter->lanes) : type;
}

const char *lane_text(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane) {
  return lanes_of(type) > 1 ? format(lowering, "%s.s%x", value, lane) : value;
}

const char *lane_bits(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane) {
  return format(lowering, "(ulong)as_%s((%s)%s)",
                c_type(lowering, integer_type(lowering, lane_bytes(type), 1)),
                c_type(lowering, lane_type(type)), lane_text(lowering, value, type, lane));
}

const char *join_lanes(struct lowering *lowering, LLVMTypeRef type, const char *const *lanes) {
  if (lanes_of(type) == 1)
    return lanes[0];
  struct bytes text = {0};
  text_format(&text, "((%s)(", c_type(lowering, type));
  for (unsigned i = 0; i < lanes_of(type) && i < MAX_LANES; i++)
    text_format(&text, "%s%s", i ? ", " : "", lanes[i]);
  text_add(&text, "))");
  return text_finish(&text, lowering->arena);
}
