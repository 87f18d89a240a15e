/* A type is appended after its parts. A pointer is opaque and has no parts, so a struct that
 * points to itself makes no cycle. */
#include "daemon/compiler/reflect/types.h"

#include "proto/base/alloc.h"
#include "proto/base/scalar.h"
#include "proto/base/text.h"

/* Debug information has C's names for the scalars. These are the ones that OpenCL C spells
 * otherwise. */
static const struct {
  const char *name;
  Hd__Scalar scalar;
} c_spellings[] = {
    {"signed char", HD__SCALAR__CHAR},      {"unsigned char", HD__SCALAR__UCHAR},
    {"unsigned short", HD__SCALAR__USHORT}, {"unsigned int", HD__SCALAR__UINT},
    {"unsigned long", HD__SCALAR__ULONG},   {"__fp16", HD__SCALAR__HALF},
    {"_Float16", HD__SCALAR__HALF},         {"_Bool", HD__SCALAR__BOOL},
};

struct known_type {
  bool listed;
  uint32_t index;
};

struct types types_begin(struct arena *arena) {
  return (struct types){.arena = arena,
                        .by_node.record_size = sizeof(struct known_type),
                        .opaque_by_name.record_size = sizeof(struct known_type)};
}

static size_t type_count(const struct types *types) {
  return bytes_length(&types->list) / sizeof(Hd__Type *);
}

const Hd__Type *types_at(const struct types *types, uint32_t index) {
  Hd__Type **list = must(bytes_front(&types->list));
  return list[index];
}

static LLVMValueRef *node_at(const struct types *types, uint32_t index) {
  return (LLVMValueRef *)must(bytes_front(&types->nodes)) + index;
}

static uint32_t append(struct types *types, Hd__Type type) {
  must_succeed(bytes_append(&types->nodes, &(LLVMValueRef){NULL}, sizeof(LLVMValueRef)));
  Hd__Type *kept = must(arena_copy(types->arena, &type, sizeof type));
  must_succeed(bytes_append(&types->list, &kept, sizeof(Hd__Type *)));
  return (uint32_t)type_count(types) - 1;
}

static Hd__Type opaque(char *name, uint64_t size) {
  Hd__Type type = HD__TYPE__INIT;
  type.name = name;
  type.size = size;
  return type;
}

static bool is_qualifier(enum debug_tag tag) {
  return tag == DEBUG_CONST || tag == DEBUG_VOLATILE || tag == DEBUG_RESTRICT ||
         tag == DEBUG_ATOMIC;
}

static char *name_of(struct arena *arena, LLVMValueRef node);

static char *tagged_name(struct arena *arena, const char *keyword, const char *name) {
  return must(arena_format(arena, "%s %s", keyword, *name ? name : "(anonymous)"));
}

/* The name of what is left of an array once its first dimensions are indexed. */
static char *array_name(struct arena *arena, const struct debug_type *array, size_t first) {
  struct bytes name = {0};
  text_add(&name, name_of(arena, array->base));
  for (size_t i = first; i < array->element_count; i++)
    text_format(&name, array->tag == DEBUG_VECTOR ? "%llu" : "[%llu]",
                (unsigned long long)debug_range_count(arena, array->elements[i]));
  return text_finish(&name, arena);
}

static char *name_of(struct arena *arena, LLVMValueRef node) {
  if (!node)
    return must(arena_string(arena, "void"));
  struct debug_type type = debug_type_read(arena, node);
  switch (type.tag) {
  case DEBUG_POINTER:
    return must(arena_format(arena, "%s *", name_of(arena, type.base)));
  case DEBUG_STRUCT:
    return tagged_name(arena, "struct", type.name);
  case DEBUG_UNION:
    return tagged_name(arena, "union", type.name);
  case DEBUG_ENUM:
    return tagged_name(arena, "enum", type.name);
  case DEBUG_ARRAY:
  case DEBUG_VECTOR:
    return array_name(arena, &type, 0);
  default:
    if (is_qualifier(type.tag))
      return name_of(arena, type.base);
    /* Debug information has C's names for these two. */
    if (matches(type.name, "__fp16 _Bool"))
      return must(arena_string(arena, equal(type.name, "_Bool") ? "bool" : "half"));
    return type.name;
  }
}

static Hd__Type describe_scalar(const struct debug_type *basic) {
  Hd__Type type = opaque(basic->name, basic->size);
  type.scalar = scalar_named(basic->name, strlen(basic->name));
  for (size_t i = 0; i < COUNT(c_spellings); i++)
    if (equal(basic->name, c_spellings[i].name))
      type.scalar = c_spellings[i].scalar;
  if (type.scalar) {
    type.kind = HD__TYPE__KIND__SCALAR;
    type.count = 1;
  }
  return type;
}

static Hd__Type describe_vector(struct types *types, const struct debug_type *vector) {
  Hd__Type type = opaque(vector->name, vector->size);
  type.kind = HD__TYPE__KIND__VECTOR;
  type.element = types_add(types, vector->base);
  type.scalar = types_at(types, type.element)->scalar;
  type.count = debug_range_count(types->arena, vector->elements[0]);
  return type;
}

static Hd__Type describe_array(struct types *types, const struct debug_type *array,
                               size_t dimension) {
  Hd__Type type = opaque(array_name(types->arena, array, dimension), 0);
  type.kind = HD__TYPE__KIND__ARRAY;
  type.element = dimension + 1 < array->element_count
                     ? append(types, describe_array(types, array, dimension + 1))
                     : types_add(types, array->base);
  type.count = debug_range_count(types->arena, array->elements[dimension]);
  type.size = type.count * types_at(types, type.element)->size;
  return type;
}

static Hd__Type describe_record(struct types *types, const struct debug_type *record) {
  Hd__Type type = opaque(record->name, record->size);
  if (record->incomplete)
    return type;
  type.kind = record->tag == DEBUG_UNION ? HD__TYPE__KIND__UNION : HD__TYPE__KIND__STRUCT;
  type.members = must(arena_array(types->arena, record->element_count + 1, sizeof(Hd__Member *)));
  for (size_t i = 0; i < record->element_count; i++) {
    struct debug_type field = debug_type_read(types->arena, record->elements[i]);
    if (field.tag != DEBUG_MEMBER)
      continue;
    Hd__Member member = HD__MEMBER__INIT;
    member.name = field.name;
    member.offset = field.offset;
    member.type = types_add(types, field.base);
    type.members[type.n_members++] = must(arena_copy(types->arena, &member, sizeof member));
  }
  return type;
}

/* Describes a type, but for its name. */
static Hd__Type describe(struct types *types, LLVMValueRef node) {
  if (!node)
    return opaque(NULL, 0);
  struct debug_type type = debug_type_read(types->arena, node);
  switch (type.tag) {
  case DEBUG_BASIC:
    return describe_scalar(&type);
  case DEBUG_VECTOR:
    return describe_vector(types, &type);
  case DEBUG_ARRAY:
    return describe_array(types, &type, 0);
  case DEBUG_STRUCT:
  case DEBUG_UNION:
    return describe_record(types, &type);
  case DEBUG_TYPEDEF:
  case DEBUG_ENUM:
    return describe(types, type.base);
  default:
    return is_qualifier(type.tag) ? describe(types, type.base) : opaque(NULL, type.size);
  }
}

static LLVMValueRef unqualified(struct arena *arena, LLVMValueRef node) {
  while (node) {
    struct debug_type type = debug_type_read(arena, node);
    if (!is_qualifier(type.tag))
      break;
    node = type.base;
  }
  return node;
}

uint32_t types_add(struct types *types, LLVMValueRef node) {
  node = unqualified(types->arena, node);
  struct known_type *known = table_at(&types->by_node, node);
  if (!known->listed) {
    Hd__Type type = describe(types, node);
    type.name = name_of(types->arena, node);
    *known = (struct known_type){.listed = true, .index = append(types, type)};
    *node_at(types, known->index) = node;
  }
  return known->index;
}

uint32_t types_add_opaque(struct types *types, const char *name) {
  struct known_type *known = table_at_name(&types->opaque_by_name, name);
  if (!known->listed)
    *known = (struct known_type){
        .listed = true, .index = append(types, opaque(must(arena_string(types->arena, name)), 0))};
  return known->index;
}

uint32_t types_add_pointee(struct types *types, uint32_t pointer) {
  for (LLVMValueRef node = *node_at(types, pointer); node;) {
    struct debug_type type = debug_type_read(types->arena, node);
    if (type.tag == DEBUG_POINTER)
      return types_add(types, type.base);
    node = type.tag == DEBUG_TYPEDEF || is_qualifier(type.tag) ? type.base : NULL;
  }
  return UINT32_MAX;
}

void types_link_pointers(struct types *types) {
  for (uint32_t i = 0; i < type_count(types); i++) {
    uint32_t pointee = types_add_pointee(types, i);
    ((Hd__Type *)types_at(types, i))->pointee = pointee + 1;
  }
}

void types_finish(struct types *types, Hd__Type ***list, size_t *count) {
  *count = type_count(types);
  if (*count)
    *list = must(arena_copy(types->arena, bytes_front(&types->list), bytes_length(&types->list)));
  bytes_free(&types->nodes);
  bytes_free(&types->list);
  table_free(&types->by_node);
  table_free(&types->opaque_by_name);
}
