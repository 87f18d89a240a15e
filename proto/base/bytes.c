#include "proto/base/bytes.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 1024, KEPT_CAPACITY = 256 * 1024 };

uint8_t *bytes_reserve(struct bytes *bytes, size_t size) {
  if (bytes->data && size <= bytes->capacity - bytes->end)
    return bytes->data + bytes->end;

  size_t length = bytes_length(bytes);
  if (size > SIZE_MAX / 4 - length)
    return NULL;
  if (bytes->data && bytes->start) {
    memmove(bytes->data, bytes->data + bytes->start, length);
    bytes->start = 0;
    bytes->end = length;
  }
  size_t capacity = bytes->capacity ? bytes->capacity : FIRST_CAPACITY;
  while (capacity < length + size)
    capacity *= 2;
  uint8_t *data = realloc(bytes->data, capacity);
  if (!data)
    return NULL;
  bytes->data = data;
  bytes->capacity = capacity;
  return data + bytes->end;
}

bool bytes_append(struct bytes *bytes, const void *data, size_t size) {
  if (!size)
    return true;
  uint8_t *room = bytes_reserve(bytes, size);
  if (!room)
    return false;
  memcpy(room, data, size);
  bytes->end += size;
  return true;
}

void bytes_consume(struct bytes *bytes, size_t size) {
  bytes->start += size;
  if (bytes->start < bytes->end)
    return;
  bytes->start = bytes->end = 0;
  if (bytes->capacity > KEPT_CAPACITY)
    bytes_free(bytes);
}

void bytes_swap(struct bytes *a, struct bytes *b) {
  struct bytes held = *a;
  *a = *b;
  *b = held;
}

void bytes_free(struct bytes *bytes) {
  free(bytes->data);
  *bytes = (struct bytes){0};
}

bool all_zeros(const uint8_t *data, size_t size) {
  return !size || (!data[0] && memcmp(data, data + 1, size - 1) == 0);
}
