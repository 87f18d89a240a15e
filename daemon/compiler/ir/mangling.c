#include "daemon/compiler/ir/mangling.h"

#include "proto/base/alloc.h"
#include "proto/program.pb-c.h"

#include <ctype.h>
#include <stdlib.h>

/* A parameter adds at most its vector or atomic type, that with qualifiers, and a pointer to it. */
enum { MAX_SUBSTITUTIONS = 3 * MAX_BUILTIN_PARAMETERS };

#define ATOMIC_CODE "U7_Atomic"

struct reader {
  const char *at;
  struct parameter seen[MAX_SUBSTITUTIONS]; /* "S_" is the first, "S0_" the second */
  unsigned seen_count;
  bool has_newer_types;
};

static const struct {
  const char *code;
  Hd__Scalar scalar;
} scalar_codes[] = {
    {"c", HD__SCALAR__CHAR},  {"a", HD__SCALAR__CHAR},   {"h", HD__SCALAR__UCHAR},
    {"s", HD__SCALAR__SHORT}, {"t", HD__SCALAR__USHORT}, {"i", HD__SCALAR__INT},
    {"j", HD__SCALAR__UINT},  {"l", HD__SCALAR__LONG},   {"m", HD__SCALAR__ULONG},
    {"Dh", HD__SCALAR__HALF}, {"f", HD__SCALAR__FLOAT},  {"d", HD__SCALAR__DOUBLE},
    {"b", HD__SCALAR__BOOL},
};

static bool accept(struct reader *reader, const char *prefix) {
  bool found = starts_with(reader->at, prefix);
  reader->at += found ? strlen(prefix) : 0;
  return found;
}

static unsigned read_number(struct reader *reader) {
  char *end;
  unsigned long number = strtoul(reader->at, &end, 10);
  reader->at = end;
  return (unsigned)number;
}

/* Reads a length and that many characters, and returns the first of those. */
static const char *read_name(struct reader *reader) {
  unsigned length = read_number(reader);
  const char *name = reader->at;
  reader->at += strnlen(name, length);
  return name;
}

static bool remember(struct reader *reader, const struct parameter *type) {
  if (reader->seen_count == MAX_SUBSTITUTIONS)
    return false;
  reader->seen[reader->seen_count++] = *type;
  return true;
}

static bool read_type(struct reader *reader, struct parameter *type);

static bool read_vector(struct reader *reader, struct parameter *type) {
  unsigned lanes = read_number(reader);
  if (!lanes || !accept(reader, "_") || !read_type(reader, type) || !type->scalar)
    return false;
  type->lanes = lanes;
  return remember(reader, type);
}

/* The qualifiers are an address space, then V for volatile and K for const. */
static bool read_pointer(struct reader *reader, struct parameter *type) {
  const char *start = reader->at;
  if (!starts_with(reader->at, ATOMIC_CODE) && accept(reader, "U"))
    read_name(reader);
  reader->at += strspn(reader->at, "VK");
  bool qualified = reader->at != start;
  if (*reader->at == 'P' || !read_type(reader, type) || (qualified && !remember(reader, type)))
    return false;
  type->is_pointer = true;
  return remember(reader, type);
}

static bool read_substitution(struct reader *reader, struct parameter *type) {
  unsigned index = *reader->at == '_' ? 0 : read_number(reader) + 1;
  if (index >= reader->seen_count)
    return false;
  *type = reader->seen[index];
  return accept(reader, "_");
}

static bool read_type(struct reader *reader, struct parameter *type) {
  *type = (struct parameter){.lanes = 1};
  if (accept(reader, "Dv"))
    return read_vector(reader, type);
  if (accept(reader, "P"))
    return read_pointer(reader, type);
  if (accept(reader, "S"))
    return read_substitution(reader, type);
  if (accept(reader, ATOMIC_CODE)) {
    reader->has_newer_types = true;
    return read_type(reader, type) && remember(reader, type);
  }
  if (isdigit((unsigned char)*reader->at)) {
    reader->has_newer_types |= !starts_with(read_name(reader), "ocl_");
    return remember(reader, type);
  }
  for (size_t i = 0; i < COUNT(scalar_codes) && !type->scalar; i++)
    if (accept(reader, scalar_codes[i].code))
      type->scalar = scalar_codes[i].scalar;
  reader->has_newer_types |= !type->scalar || type->scalar == HD__SCALAR__BOOL;
  return type->scalar || accept(reader, "v");
}

char *demangle_name(const char *symbol) {
  struct reader reader = {.at = symbol};
  if (!accept(&reader, "_Z"))
    return xstrdup(symbol);
  const char *name = read_name(&reader);
  return xstrndup(name, (size_t)(reader.at - name));
}

bool demangle_parameters(const char *symbol, struct prototype *prototype) {
  struct reader reader = {.at = symbol};
  *prototype = (struct prototype){0};
  if (!accept(&reader, "_Z"))
    return false;
  read_name(&reader);
  accept(&reader, "v");
  while (*reader.at)
    if (prototype->count == MAX_BUILTIN_PARAMETERS ||
        !read_type(&reader, &prototype->parameters[prototype->count++]))
      return false;
  prototype->has_newer_types = reader.has_newer_types;
  return true;
}
