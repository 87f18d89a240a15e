#include "daemon/compiler/lower/c_types.h"

static const struct scalar {
  LLVMTypeKind kind;
  unsigned bits; /* of an integer */
  unsigned bytes;
  const char *name;
} scalars[] = {
    {LLVMIntegerTypeKind, 1, 4, "uint"},    {LLVMIntegerTypeKind, 8, 1, "uchar"},
    {LLVMIntegerTypeKind, 16, 2, "ushort"}, {LLVMIntegerTypeKind, 32, 4, "uint"},
    {LLVMIntegerTypeKind, 64, 8, "ulong"},  {LLVMPointerTypeKind, 0, 8, "ulong"},
    {LLVMHalfTypeKind, 0, 2, "half"},       {LLVMFloatTypeKind, 0, 4, "float"},
    {LLVMDoubleTypeKind, 0, 8, "double"},
};

static const struct scalar *scalar_of(LLVMTypeRef type) {
  unsigned lanes = lanes_of(type);
  if (type != lane_type(type) && lanes != 2 && lanes != 3 && lanes != 4 && lanes != 8 &&
      lanes != 16)
    return NULL;
  LLVMTypeKind kind =
      llvm_is_pointer(type) ? LLVMPointerTypeKind : LLVMGetTypeKind(lane_type(type));
  for (size_t i = 0; i < COUNT(scalars); i++)
    if (scalars[i].kind == kind && scalars[i].bits == integer_bits(type))
      return &scalars[i];
  return NULL;
}

bool is_c_type(LLVMTypeRef type) {
  return scalar_of(type);
}

unsigned lane_bytes(LLVMTypeRef type) {
  const struct scalar *scalar = scalar_of(type);
  return scalar ? scalar->bytes : 1;
}

const char *c_type(struct lowering *lowering, LLVMTypeRef type) {
  const struct scalar *scalar = scalar_of(type);
  if (scalar)
    return lanes_of(type) > 1 ? spell(lowering, "%s%u", scalar->name, lanes_of(type))
                              : scalar->name;
  char *name = LLVMPrintTypeToString(type);
  refuse(lowering, "it computes with a type that OpenCL C lacks, %s", name);
  LLVMDisposeMessage(name);
  return "uint";
}

const char *signed_type(struct lowering *lowering, LLVMTypeRef type) {
  const char *name = c_type(lowering, type);
  return name + (*name == 'u');
}

LLVMTypeRef integer_type(struct lowering *lowering, uint64_t bytes, unsigned lanes) {
  LLVMTypeRef type =
      LLVMIntTypeInContext(LLVMGetModuleContext(lowering->module), 8 * (unsigned)bytes);
  return lanes > 1 ? LLVMVectorType(type, lanes) : type;
}

const char *lane_text(struct lowering *lowering, const char *value, LLVMTypeRef type,
                      unsigned lane) {
  return lanes_of(type) > 1 ? spell(lowering, "%s.s%x", value, lane) : value;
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
