#include "daemon/worker/expr/types.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#define NUMBER(text, of, bytes, width)                                                             \
  { .kind = TYPE_NUMBER, .name = (text), .size = (bytes), .scalar = (of), .lanes = (width) }
#define NUMBERS(scalar, name, kind, size)                                                          \
  [scalar] = {NUMBER(name, scalar, size, 1),                                                       \
              NUMBER(name "2", scalar, 2UL * (size), 2),                                           \
              NUMBER(name "3", scalar, 4UL * (size), 3),                                           \
              NUMBER(name "4", scalar, 4UL * (size), 4),                                           \
              NUMBER(name "8", scalar, 8UL * (size), 8),                                           \
              NUMBER(name "16", scalar, 16UL * (size), 16)},

enum { WIDTHS = 6 };
static const struct type numbers[SCALARS][WIDTHS] = {SCALAR_TYPES(NUMBERS)};

/* How many of a scalar's row of `numbers` exist. OpenCL C has no vectors of bool. */
static size_t widths_of(enum scalar scalar) {
  return scalar == BOOL ? 1 : WIDTHS;
}

const struct type missing_type = {.kind = TYPE_MISSING, .name = "", .scalar = I32, .lanes = 1};
const struct type text_type = {.kind = TYPE_TEXT, .name = "string", .scalar = I32, .lanes = 1};
const struct type void_type = {.kind = TYPE_OPAQUE, .name = "void", .scalar = U64, .lanes = 1};

const struct type *number_type(enum scalar scalar, unsigned lanes) {
  for (size_t i = 0; i < widths_of(scalar); i++)
    if (lanes && numbers[scalar][i].lanes == lanes)
      return &numbers[scalar][i];
  return NULL;
}

const struct type *widened_half_type(unsigned lanes) {
  static const struct type widened[SCALARS][WIDTHS] = {NUMBERS(F32, "half", SCALAR_REAL, 4)};
  const struct type *plain = number_type(F32, lanes);
  return plain ? &widened[F32][plain - numbers[F32]] : NULL;
}

const struct type *builtin_type(const char *name) {
  for (enum scalar scalar = I8; scalar < SCALARS; scalar++)
    for (size_t i = 0; i < widths_of(scalar); i++)
      if (equal(numbers[scalar][i].name, name))
        return &numbers[scalar][i];
  if (matches(name, "size_t uintptr_t"))
    return number_type(U64, 1);
  if (matches(name, "ptrdiff_t intptr_t"))
    return number_type(I64, 1);
  return equal(name, "void") ? &void_type : NULL;
}

const struct type *pointer_type(struct arena *arena, const struct type *element) {
  struct type type = {.kind = TYPE_POINTER,
                      .name = must(arena_format(arena, "%s *", element->name)),
                      .size = sizeof(datum),
                      .scalar = U64,
                      .lanes = 1,
                      .element = element};
  return must(arena_copy(arena, &type, sizeof type));
}

enum scalar signed_scalar(enum scalar scalar) {
  return (enum scalar)(I8 + 2 * __builtin_ctz(scalar_size(scalar)));
}

enum scalar unsigned_scalar(enum scalar scalar) {
  return signed_scalar(scalar) + 1;
}
