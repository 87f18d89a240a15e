#include "tests/fuzz/kernel_types.h"

#include "tests/unit/cli/fixtures.h"

#define SCALAR(scalar, name, size)                                                                 \
  (&(const heddle_type){HEDDLE_TYPE_SCALAR, HEDDLE_##scalar, name, size, 1, NULL, NULL})

static const heddle_type *const types[] = {
    &float_type,
    &float3_type,
    &particle_type,
    &nested_type,
    &int_type,
    &uchar_type,
    &float2_type,
    SCALAR(CHAR, "char", 1),
    SCALAR(SHORT, "short", 2),
    SCALAR(USHORT, "ushort", 2),
    SCALAR(UINT, "uint", 4),
    SCALAR(LONG, "long", 8),
    SCALAR(ULONG, "ulong", 8),
    SCALAR(HALF, "half", 2),
    SCALAR(DOUBLE, "double", 8),
    SCALAR(BOOL, "bool", 1),
};

const heddle_type *kernel_type(uint8_t choice) {
  return types[choice % (sizeof types / sizeof *types)];
}
