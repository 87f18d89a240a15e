#include "daemon/compiler/ir/mangling.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_SUBSTITUTIONS = 3 * MAX_BUILTIN_PARAMETERS };

struct reader {
  struct lowering *lowering;
  const char *at;
  struct formal seen[MAX_SUBSTITUTIONS]; /* "S_" is the first, "S0_" the second */
  unsigned seen_count;
};

static const struct {
  const char *code;
  const char *name;
  LLVMTypeRef (*type)(LLVMContextRef);
} scalars[] = {
    {"c", "char", LLVMInt8TypeInContext},     {"a", "char", LLVMInt8TypeInContext},
    {"h", "uchar", LLVMInt8TypeInContext},    {"s", "short", LLVMInt16TypeInContext},
    {"t", "ushort", LLVMInt16TypeInContext},  {"i", "int", LLVMInt32TypeInContext},
    {"j", "uint", LLVMInt32TypeInContext},    {"l", "long", LLVMInt64TypeInContext},
    {"m", "ulong", LLVMInt64TypeInContext},   {"f", "float", LLVMFloatTypeInContext},
    {"d", "double", LLVMDoubleTypeInContext}, {"Dh", "half", LLVMHalfTypeInContext},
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

static char *read_name(struct reader *reader) {
  unsigned stated = read_number(reader);
  size_t length = strnlen(reader->at, stated);
  reader->at += length;
  return text_slice(reader->lowering->arena, reader->at - length, length);
}

static bool remember(struct reader *reader, const struct formal *type) {
  if (reader->seen_count == MAX_SUBSTITUTIONS)
    return false;
  reader->seen[reader->seen_count++] = *type;
  return true;
}

static bool read_type(struct reader *reader, struct formal *type);

static bool read_vector(struct reader *reader, struct formal *type) {
  unsigned lanes = read_number(reader);
  if (!lanes || !accept(reader, "_") || !read_type(reader, type) || !type->name)
    return false;
  type->name = spell(reader->lowering, "%s%u", type->name, lanes);
  type->type = LLVMVectorType(type->type, lanes);
  return remember(reader, type);
}

static bool read_pointer(struct reader *reader, struct formal *type) {
  const char *start = reader->at;
  if (accept(reader, "U"))
    read_name(reader);
  reader->at += strspn(reader->at, "VK");
  bool qualified = reader->at != start;
  if (*reader->at == 'P' || !read_type(reader, type) || (qualified && !remember(reader, type)))
    return false;
  type->is_pointer = true;
  return remember(reader, type);
}

static bool read_type(struct reader *reader, struct formal *type) {
  *type = (struct formal){0};
  if (accept(reader, "Dv"))
    return read_vector(reader, type);
  if (accept(reader, "P"))
    return read_pointer(reader, type);
  if (accept(reader, "S")) {
    unsigned index = *reader->at == '_' ? 0 : read_number(reader) + 1;
    if (index >= reader->seen_count)
      return false;
    *type = reader->seen[index];
    return accept(reader, "_");
  }
  if (isdigit((unsigned char)*reader->at))
    return starts_with(read_name(reader), "ocl_") && remember(reader, type);
  for (size_t i = 0; i < COUNT(scalars) && !type->name; i++)
    if (accept(reader, scalars[i].code))
      *type = (struct formal){
          scalars[i].name, scalars[i].type(LLVMGetModuleContext(reader->lowering->module)), false};
  return type->name;
}

const char *plain_name(struct lowering *lowering, const char *name) {
  struct reader reader = {.lowering = lowering, .at = name};
  return accept(&reader, "_Z") ? read_name(&reader) : name;
}

bool demangle(struct lowering *lowering, const char *mangled, struct prototype *prototype) {
  struct reader reader = {.lowering = lowering, .at = mangled};
  if (!accept(&reader, "_Z"))
    return false;
  *prototype = (struct prototype){.name = read_name(&reader)};
  accept(&reader, "v");
  while (*reader.at)
    if (prototype->count == MAX_BUILTIN_PARAMETERS ||
        !read_type(&reader, &prototype->parameters[prototype->count++]))
      return false;
  return true;
}
