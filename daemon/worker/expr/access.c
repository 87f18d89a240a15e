/* Binds everything that has an address: variables, members, swizzles, indices and pointers.
 *
 * These give a stored operand, which is an address that has not been read yet, so that `&s.x`, `s.x
 * = 1` and `a[i].y` touch no more memory than they need. load() reads one when its value is wanted.
 * An address is two registers, an object's number and an offset, which lets every read be checked
 * against the bounds of its own object. */
#include "daemon/worker/expr/binder.h"

#include "proto/base/text.h"

#include <ctype.h>
#include <sys/param.h>

static struct operand stored_at(const struct type *type, reg object, reg offset, reg status) {
  struct operand stored = {type, status, {object, offset}, .is_stored = true};
  for (unsigned i = 0; i < MAX_LANES; i++)
    stored.stored_lanes[i] = (uint8_t)i;
  return stored;
}

static reg offset_by(struct binder *binder, const struct operand *stored, uint64_t bytes) {
  return emit(binder, OP_ADD, I64, stored->lanes[OFFSET], emit_constant(binder, I64, bytes));
}

struct operand bind_variable(struct binder *binder, const struct node *node) {
  const Hd__Variable *variable = symbols_resolve(binder->symbols, node->candidates, binder->place);
  if (!variable) {
    binder->missing = binder->missing ? binder->missing : node;
    return missing_operand(binder);
  }
  struct operand operand =
      stored_at(&binder->symbols->types[variable->type],
                emit_constant(binder, U64, variable->object), emit_constant(binder, I64, 0), 0);
  operand.is_stored = !variable->is_address;
  return operand;
}

static reg emit_clamp(struct binder *binder, reg value, uint64_t limit) {
  value = emit(binder, OP_MIN, I64, value, emit_constant(binder, I64, limit));
  return emit(binder, OP_MAX, I64, value, emit_constant(binder, I64, -limit));
}

reg pointer_join(struct binder *binder, const struct operand *pointer) {
  reg high = emit(binder, OP_SHIFT_LEFT, U64, pointer->lanes[OBJECT],
                  emit_constant(binder, U64, POINTER_OBJECT_SHIFT));
  reg offset = emit_clamp(binder, pointer->lanes[OFFSET], POINTER_FAR);
  return emit(binder, OP_ADD, U64, high, emit_convert(binder, I64, U64, offset));
}

reg pointer_address(struct binder *binder, const struct operand *pointer) {
  const struct launch_facts *facts = binder->symbols->facts;
  reg displacement = emit_constant(binder, U64, 0);
  for (size_t i = 0; i < facts->alias_count; i++) {
    const struct alias *alias = &facts->aliases[i];
    reg is_it = emit(binder, OP_EQUAL, U64, pointer->lanes[OBJECT],
                     emit_constant(binder, U64, alias->object));
    displacement = emit_select(
        binder, U64, is_it, emit_constant(binder, U64, alias->address - POINTER_TO(alias->object)),
        displacement);
  }
  return emit(binder, OP_ADD, U64, pointer_join(binder, pointer), displacement);
}

/* Turns an address within an alias into a pointer to the first argument that holds it. */
static reg resolve_alias(struct binder *binder, reg bits) {
  const struct launch_facts *facts = binder->symbols->facts;
  for (size_t i = 0; i < facts->alias_count; i++) {
    const struct alias *alias = &facts->aliases[i];
    reg offset = emit(binder, OP_SUBTRACT, U64, bits, emit_constant(binder, U64, alias->address));
    reg inside = emit(binder, OP_LESS, U64, offset, emit_constant(binder, U64, alias->size));
    reg pointer =
        emit(binder, OP_ADD, U64, offset, emit_constant(binder, U64, POINTER_TO(alias->object)));
    bits = emit_select(binder, U64, inside, pointer, bits);
  }
  return bits;
}

struct operand pointer_split(struct binder *binder, const struct type *type, reg bits, reg status) {
  bits = resolve_alias(binder, bits);
  reg shift = emit_constant(binder, U64, POINTER_OBJECT_SHIFT);
  reg rounded = emit(binder, OP_ADD, U64, bits, emit_constant(binder, U64, POINTER_TO(1) / 2));
  reg object = emit(binder, OP_SHIFT_RIGHT, U64, rounded, shift);
  reg offset =
      emit(binder, OP_SUBTRACT, U64, bits, emit(binder, OP_SHIFT_LEFT, U64, object, shift));
  return (struct operand){type, status, .lanes = {object, emit_convert(binder, U64, I64, offset)}};
}

/* The private object that certainly has these bytes, or NULL. */
static const Hd__Object *private_object(const struct binder *binder, reg object, reg offset,
                                        uint64_t size) {
  const Hd__Resumable *map = binder->symbols->map;
  datum number, start;
  if (!is_constant(binder, object, &number) || !is_constant(binder, offset, &start) ||
      number >= map->n_objects || binder->options->field_count)
    return NULL;
  const Hd__Object *found = map->objects[number];
  bool within = start <= found->size && size <= found->size - start;
  return found->space == HD__OBJECT__SPACE__PRIVATE && within ? found : NULL;
}

reg readable(struct binder *binder, const struct operand *stored) {
  const struct type *type = stored->type;
  uint64_t size = type->size;
  if (type->kind == TYPE_NUMBER) {
    size = 0;
    for (unsigned i = 0; i < type->lanes; i++)
      size = MAX(size, (stored->stored_lanes[i] + 1UL) * scalar_size(type->scalar));
  }
  reg object = stored->lanes[OBJECT], offset = stored->lanes[OFFSET];
  if (binder->place.scope && private_object(binder, object, offset, size))
    return stored->status;
  struct instruction check = {OP_READABLE, I32, .a = object, .b = offset, .value = size};
  return first_status(binder, stored->status, builder_add(&binder->builder, check));
}

static reg load_lane(struct binder *binder, const struct operand *stored, unsigned lane) {
  enum scalar scalar = stored->type->scalar;
  enum scalar raw = scalar == BOOL || scalar == F16 ? unsigned_scalar(scalar) : scalar;
  uint64_t size = scalar_size(scalar);
  reg object = stored->lanes[OBJECT];
  reg offset = offset_by(binder, stored, stored->stored_lanes[lane] * size);
  struct instruction instruction = {OP_LOAD, raw, .a = object, .b = offset};

  const struct instruction *instructions = binder->builder.instructions;
  const Hd__Object *own = private_object(binder, object, offset, size);
  if (own && (own->offset + instructions[offset].value) % size == 0)
    instruction =
        (struct instruction){OP_FRAME, raw, .detail = (uint32_t)instructions[object].value,
                             .value = instructions[offset].value};
  reg value = builder_add(&binder->builder, instruction);
  if (scalar == F16)
    return emit_convert(binder, F16, F32, value);
  return scalar == BOOL ? emit_nonzero(binder, raw, value) : value;
}

struct operand load(struct binder *binder, struct operand operand) {
  const struct type *type = operand.type;
  if (!operand.is_stored || type->kind == TYPE_STRUCT || type->kind == TYPE_OPAQUE)
    return operand;
  if (type->kind == TYPE_ARRAY) {
    operand.type = pointer_type(binder->context->arena, type->element);
    operand.is_stored = false;
    return operand;
  }
  reg status = readable(binder, &operand);
  if (type->kind == TYPE_POINTER)
    return pointer_split(binder, type, load_lane(binder, &operand, 0), status);
  struct operand value = {type->scalar == F16 ? number_type(F32, type->lanes) : type,
                          .status = status};
  for (unsigned i = 0; i < type->lanes; i++)
    value.lanes[i] = load_lane(binder, &operand, i);
  return value;
}

struct operand pointer_advance(struct binder *binder, const struct node *node,
                               struct operand pointer, struct operand index, bool backwards) {
  if (!is_integer(&index))
    REFUSE(binder, node, "an index must be an integer, not of type %s", index.type->name);
  uint64_t size = MAX(pointer.type->element->size, 1);
  reg count = emit_convert(binder, index.type->scalar, I64, index.lanes[0]);
  /* A move that is too long to represent is an error, so that no later one can cancel it. */
  uint64_t most = POINTER_LONGEST_STEP / size;
  if (index.type->size > 4 || most <= UINT32_MAX) {
    reg clamped = emit_clamp(binder, count, most);
    reg status = emit_select(binder, I32, emit(binder, OP_EQUAL, I64, count, clamped), 0,
                             emit_constant(binder, I32, OUT_OF_BOUNDS));
    index.status = first_status(binder, index.status, status);
    count = clamped;
  }
  reg bytes =
      emit(binder, OP_MULTIPLY, I64, count, emit_constant(binder, I64, backwards ? -size : size));
  pointer.lanes[OFFSET] = emit(binder, OP_ADD, I64, pointer.lanes[OFFSET], bytes);
  pointer.status = first_status(binder, pointer.status, index.status);
  return pointer;
}

struct operand dereference(struct binder *binder, const struct node *node, struct operand pointer) {
  if (pointer.type->kind != TYPE_POINTER)
    REFUSE(binder, node, "this needs a pointer or an array, not a value of type %s",
           pointer.type->name);
  const struct type *element = pointer.type->element;
  if (element->kind == TYPE_OPAQUE)
    REFUSE(binder, node, "this points to %s; cast it to a pointer to something else",
           element->name);
  return stored_at(element, pointer.lanes[OBJECT], pointer.lanes[OFFSET], pointer.status);
}

struct operand address_of(struct binder *binder, const struct node *node, struct operand stored) {
  if (!stored.is_stored)
    REFUSE(binder, node, "this is not in memory, so it has no address");
  const Hd__Object *own = private_object(binder, stored.lanes[OBJECT], stored.lanes[OFFSET], 0);
  if (binder->options->device_point && own && *own->held_in)
    REFUSE(binder, node, "'%s' has no address while its thread runs", own->name);
  reg offset = offset_by(binder, &stored,
                         stored.stored_lanes[0] * (uint64_t)scalar_size(stored.type->scalar));
  return (struct operand){pointer_type(binder->context->arena, stored.type), stored.status,
                          .lanes = {stored.lanes[OBJECT], offset}};
}

static struct operand pick_lanes(struct operand vector, const uint8_t *picks, unsigned count) {
  struct operand part = vector;
  part.type = number_type(vector.type->scalar, count);
  for (unsigned i = 0; i < count; i++) {
    /* The upper half of three lanes has one that is undefined. */
    unsigned pick = MIN(picks[i], vector.type->lanes - 1);
    if (vector.is_stored)
      part.stored_lanes[i] = vector.stored_lanes[pick];
    else
      part.lanes[i] = vector.lanes[pick];
  }
  return part;
}

/* Gives how many lanes it picks, or 0 if it is no swizzle of so many. */
static unsigned read_swizzle(const char *name, unsigned lanes, uint8_t picks[MAX_LANES]) {
  unsigned count = 0;
  if (matches(name, "lo hi even odd")) {
    unsigned half = (lanes + 1) / 2, stride = matches(name, "even odd") ? 2 : 1;
    unsigned first = equal(name, "hi") ? half : equal(name, "odd");
    for (; count < half; count++)
      picks[count] = (uint8_t)(first + count * stride);
    return count;
  }
  bool numbered = tolower((unsigned char)*name) == 's';
  const char *letters = numbered ? "0123456789abcdef" : "xyzw";
  for (name += numbered; *name; name++) {
    const char *letter = strchr(letters, numbered ? tolower((unsigned char)*name) : *name);
    if (!letter || letter - letters >= lanes || count == MAX_LANES)
      return 0;
    picks[count++] = (uint8_t)(letter - letters);
  }
  return count;
}

/* Looks inside anonymous members too. Lists the names that it passes. */
static const struct type *find_member(const struct binder *binder, const struct type *outer,
                                      const char *name, uint64_t *offset, struct bytes *others) {
  for (size_t i = 0; i < outer->declaration->n_members; i++) {
    const Hd__Member *member = outer->declaration->members[i];
    const struct type *type = &binder->symbols->types[member->type];
    const struct type *found = NULL;
    if (equal(member->name, name)) {
      *offset += member->offset;
      return type;
    }
    if (*member->name)
      text_format(others, "%s%s", bytes_length(others) ? ", " : "", member->name);
    else if (type->kind == TYPE_STRUCT)
      found = find_member(binder, type, name, offset, others);
    if (found) {
      *offset += member->offset;
      return found;
    }
  }
  return NULL;
}

struct operand bind_member(struct binder *binder, const struct node *node, struct operand whole) {
  if (whole.type->kind == TYPE_POINTER)
    whole = dereference(binder, node, load(binder, whole));
  const struct type *type = whole.type;
  if (type->lanes > 1) {
    uint8_t picks[MAX_LANES];
    unsigned count = read_swizzle(node->text, type->lanes, picks);
    if (!number_type(type->scalar, count))
      REFUSE(binder, node, "%s has no lanes '.%s'", type->name, node->text);
    return pick_lanes(whole, picks, count);
  }
  if (type->kind != TYPE_STRUCT) {
    const struct node *owner = node->children[0];
    if (owner->kind == NODE_VARIABLE && matches(owner->text, "gid lid group"))
      REFUSE(binder, node, "the variable '%s' has no members; for the column, write $%s.%s",
             owner->text, owner->text, node->text);
    REFUSE(binder, node, "%s has no members", type->name);
  }

  uint64_t offset = 0;
  struct bytes others = {0};
  const struct type *member = find_member(binder, type, node->text, &offset, &others);
  const char *list = text_finish(&others, binder->context->arena);
  if (!member)
    REFUSE(binder, node, "%s has no member '%s'; it has %s", type->name, node->text, list);
  return stored_at(member, whole.lanes[OBJECT], offset_by(binder, &whole, offset), whole.status);
}

static struct operand index_vector(struct binder *binder, struct operand vector,
                                   struct operand index) {
  reg lane = emit_convert(binder, index.type->scalar, U64, index.lanes[0]);
  reg within = emit(binder, OP_LESS, U64, lane, emit_constant(binder, U64, vector.type->lanes));
  reg status =
      first_status(binder, index.status,
                   emit_select(binder, I32, within, 0, emit_constant(binder, I32, OUT_OF_BOUNDS)));
  datum known;
  struct operand result;
  if (is_constant(binder, lane, &known)) {
    result = pick_lanes(vector, &(uint8_t){(uint8_t)known}, 1);
  } else {
    vector = load(binder, vector);
    result = scalar_operand(vector.type->scalar, vector.lanes[0], vector.status);
    for (unsigned i = 1; i < vector.type->lanes; i++) {
      reg is_this = emit(binder, OP_EQUAL, U64, lane, emit_constant(binder, U64, i));
      result.lanes[0] =
          emit_select(binder, vector.type->scalar, is_this, vector.lanes[i], result.lanes[0]);
    }
  }
  result.status = first_status(binder, result.status, status);
  return result;
}

struct operand bind_index(struct binder *binder, const struct node *node, struct operand base,
                          struct operand index) {
  if (base.type->lanes > 1 && is_integer(&index))
    return index_vector(binder, base, index);
  base = load(binder, base);
  if (base.type->kind == TYPE_POINTER)
    base = pointer_advance(binder, node, base, index, false);
  return dereference(binder, node, base);
}
