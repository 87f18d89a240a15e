/* It works on the wire format: a message is cut into its fields, and put together again around the
 * one that changes. */
#include "tests/fuzz/daemon/mutate.h"

#include "proto/base/bytes.h"
#include "tests/fuzz/target.h"

#include <string.h>

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, MAX_FIELDS = 64, MAX_TEXT = 128 };

struct field {
  const ProtobufCFieldDescriptor *type;
  unsigned wire;
  uint64_t number;     /* of a VARINT */
  const uint8_t *data; /* of the others */
  size_t size;
};

static unsigned random_state;

static size_t below(size_t end) {
  return (size_t)rand_r(&random_state) % end;
}

static uint64_t take_varint(const uint8_t **at, const uint8_t *end) {
  uint64_t value = 0;
  for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
    value |= (uint64_t)(**at & 127) << shift;
    if (*(*at)++ < 128)
      break;
  }
  return value;
}

static void put_varint(struct bytes *out, uint64_t value) {
  do
    REQUIRE(bytes_append(out, &(uint8_t){(value & 127) | (value > 127 ? 128 : 0)}, 1));
  while (value >>= 7);
}

/* Leaves room for one more. Whatever follows a field that makes no sense is dropped. */
static size_t cut(const ProtobufCMessageDescriptor *type, const uint8_t *at, size_t size,
                  struct field *fields) {
  size_t count = 0;
  for (const uint8_t *end = size ? at + size : at; at < end && count < MAX_FIELDS - 1;) {
    uint64_t key = take_varint(&at, end);
    struct field field = {.type = protobuf_c_message_descriptor_get_field(type, key >> 3),
                          .wire = key & 7};
    field.number = field.wire == FIXED64 ? 8 : take_varint(&at, end);
    field.data = at;
    field.size = field.wire == VARINT ? 0 : field.number;
    if (!field.type || field.wire > DELIMITED || field.size > (size_t)(end - at))
      break;
    at += field.size;
    fields[count++] = field;
  }
  return count;
}

static void put_field(struct bytes *out, const struct field *field) {
  put_varint(out, field->type->id << 3 | field->wire);
  if (field->wire != FIXED64)
    put_varint(out, field->wire == VARINT ? field->number : field->size);
  REQUIRE(!field->size || bytes_append(out, field->data, field->size));
}

/* Handles are small, and sizes go wrong around powers of two. */
static uint64_t new_number(uint64_t old) {
  switch (below(5)) {
  case 0:
    return old + below(5) - 2;
  case 1:
    return (UINT64_C(1) << below(64)) + below(3) - 1;
  case 2:
    return below(2) ? old << below(8) : -below(3);
  default:
    return below(below(2) ? 4 : 20);
  }
}

static void mutate(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *only,
                   const uint8_t *data, size_t size, struct bytes *out);

static void mutate_packed(const struct field *field, struct bytes *out) {
  size_t victim = below(field->size + 1), index = 0;
  for (const uint8_t *at = field->data, *end = at + field->size; at < end; index++) {
    uint64_t number = take_varint(&at, end);
    if (index != victim || below(4))
      put_varint(out, index == victim ? new_number(number) : number);
  }
  if (victim >= index)
    put_varint(out, new_number(0));
}

/* The field's new contents are in `scratch`. */
static void change(struct field *field, struct bytes *scratch) {
  ProtobufCType kind = field->type->type;
  if (field->wire != DELIMITED) {
    field->number = new_number(field->number);
    return;
  }
  if (kind == PROTOBUF_C_TYPE_MESSAGE) {
    mutate(field->type->descriptor, NULL, field->data, field->size, scratch);
  } else if (kind == PROTOBUF_C_TYPE_STRING || kind == PROTOBUF_C_TYPE_BYTES) {
    uint8_t *text = bytes_reserve(scratch, field->size + MAX_TEXT);
    memcpy(text, field->data, field->size);
    scratch->end += LLVMFuzzerMutate(text, field->size, field->size + MAX_TEXT);
  } else {
    mutate_packed(field, scratch);
  }
  field->data = bytes_front(scratch);
  field->size = bytes_length(scratch);
}

static struct field new_field(const ProtobufCFieldDescriptor *type) {
  static const uint8_t zeros[8];
  if (type->type == PROTOBUF_C_TYPE_FIXED64)
    return (struct field){type, FIXED64, 0, zeros, sizeof zeros};
  bool delimited = type->type == PROTOBUF_C_TYPE_MESSAGE || type->type == PROTOBUF_C_TYPE_STRING ||
                   type->type == PROTOBUF_C_TYPE_BYTES;
  return (struct field){type, delimited ? DELIMITED : VARINT, 0, zeros, 0};
}

static void mutate(const ProtobufCMessageDescriptor *type, const ProtobufCFieldDescriptor *only,
                   const uint8_t *data, size_t size, struct bytes *out) {
  struct field fields[MAX_FIELDS];
  size_t count = cut(type, data, size, fields);
  size_t eligible[MAX_FIELDS], eligible_count = 0;
  for (size_t i = 0; i < count; i++)
    if (!only || fields[i].type == only)
      eligible[eligible_count++] = i;

  enum { ADD, ADD_TOO, REPEAT, DROP, ACTIONS = 12 };
  size_t action = eligible_count ? below(ACTIONS) : ADD;
  struct field *victim = eligible_count ? &fields[eligible[below(eligible_count)]] : NULL;
  struct bytes scratch = {0};
  if (action > DROP) {
    change(victim, &scratch);
  } else if (action == DROP) {
    victim->type = NULL;
  } else if (type->n_fields) {
    struct field added =
        action == REPEAT ? *victim : new_field(only ? only : &type->fields[below(type->n_fields)]);
    if (action != REPEAT)
      change(&added, &scratch);
    size_t place = added.type->label == PROTOBUF_C_LABEL_REPEATED ? below(count + 1) : count;
    memmove(&fields[place + 1], &fields[place], (count++ - place) * sizeof *fields);
    fields[place] = added;
  }
  for (size_t i = 0; i < count; i++)
    if (fields[i].type)
      put_field(out, &fields[i]);
  bytes_free(&scratch);
}

size_t mutate_message(const ProtobufCMessageDescriptor *type, const char *within, uint8_t *data,
                      size_t size, size_t room, unsigned seed) {
  struct bytes out = {0};
  random_state = seed;
  mutate(type, protobuf_c_message_descriptor_get_field_by_name(type, within), data, size, &out);
  if (bytes_length(&out) && bytes_length(&out) <= room) {
    size = bytes_length(&out);
    memcpy(data, bytes_front(&out), size);
  }
  bytes_free(&out);
  return size;
}
