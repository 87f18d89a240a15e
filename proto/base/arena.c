#include "proto/base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES 8192
#endif

struct arena_block {
  struct arena_block *next;
  size_t used;
  size_t capacity;
  alignas(max_align_t) unsigned char data[];
};

static void *take(struct arena *arena, size_t size) {
  if (size > SIZE_MAX / 2)
    return NULL;
  size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
  if (arena->cap && size > arena->cap - arena->total)
    return NULL;

  struct arena_block *block = arena->blocks;
  if (!block || size > block->capacity - block->used) {
    size_t capacity = size > ARENA_BLOCK_BYTES ? size : ARENA_BLOCK_BYTES;
    block = malloc(sizeof *block + capacity);
    if (!block)
      return NULL;
    *block = (struct arena_block){.next = arena->blocks, .capacity = capacity};
    arena->blocks = block;
  }
  void *memory = block->data + block->used;
  block->used += size;
  arena->total += size;
  return memory;
}

void *arena_alloc(struct arena *arena, size_t size) {
  void *memory = take(arena, size);
  return memory ? memset(memory, 0, size) : NULL;
}

void *arena_array(struct arena *arena, size_t count, size_t size) {
  size_t total;
  return __builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size) {
  void *memory = take(arena, size);
  return memory && size ? memcpy(memory, data, size) : memory;
}

char *arena_string(struct arena *arena, const char *text) {
  return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_format(struct arena *arena, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0)
    return NULL;
  char *copy = arena_string(arena, text);
  free(text);
  return copy;
}

static void *protobuf_alloc(void *arena, size_t size) {
  return take(arena, size);
}

static void protobuf_free(void *arena, void *memory) {
  (void)arena;
  (void)memory;
}

/* protobuf-c takes unknown fields that it cannot write out and read again, such as one numbered 0
 * in two bytes. A message that kept them could be neither cloned nor passed on. */
static void drop_unknown_fields(ProtobufCMessage *message) {
  const ProtobufCMessageDescriptor *type = message->descriptor;
  char *base = (char *)message;
  message->n_unknown_fields = 0;
  for (unsigned index = 0; index < type->n_fields; index++) {
    const ProtobufCFieldDescriptor *field = &type->fields[index];
    if (field->type != PROTOBUF_C_TYPE_MESSAGE)
      continue;
    const void *quantifier = base + field->quantifier_offset;
    ProtobufCMessage **items = (ProtobufCMessage **)(base + field->offset);
    size_t count = 1;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
      count = *(const size_t *)quantifier;
      items = *(ProtobufCMessage ***)items;
    } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
      count = *(const uint32_t *)quantifier == field->id;
    }
    for (size_t i = 0; i < count; i++)
      if (items[i])
        drop_unknown_fields(items[i]);
  }
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                   size_t size) {
  ProtobufCAllocator allocator = {protobuf_alloc, protobuf_free, arena};
  ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, data);
  if (message)
    drop_unknown_fields(message);
  return message;
}

void *arena_clone(struct arena *arena, const ProtobufCMessage *message) {
  uint8_t *packed = malloc(protobuf_c_message_get_packed_size(message) + 1);
  if (!packed)
    return NULL;
  size_t size = protobuf_c_message_pack(message, packed);
  void *copy = arena_unpack(arena, message->descriptor, packed, size);
  free(packed);
  return copy;
}

void arena_reset(struct arena *arena) {
  struct arena_block *first = arena->blocks;
  if (!first || first->next || first->capacity > ARENA_BLOCK_BYTES) {
    arena_free(arena);
    return;
  }
  first->used = 0;
  arena->total = 0;
}

void arena_free(struct arena *arena) {
  while (arena->blocks) {
    struct arena_block *next = arena->blocks->next;
    free(arena->blocks);
    arena->blocks = next;
  }
  arena->total = 0;
}
