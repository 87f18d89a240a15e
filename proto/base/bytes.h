/* A growable queue of bytes, appended to at the back and consumed from the front. It serves as a
 * connection's inbox and outbox, and as the storage of text that is being built (text.h). Growing
 * may move the contents, so a pointer into it lasts only until the next reserve or append. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is empty. The contents are data[start..end). */
struct bytes {
  uint8_t *data;
  size_t start;
  size_t end;
  size_t capacity;
};

static inline size_t bytes_length(const struct bytes *bytes) {
  return bytes->end - bytes->start;
}

static inline uint8_t *bytes_front(const struct bytes *bytes) {
  return bytes->data ? bytes->data + bytes->start : NULL;
}

/* Makes room for `size` more bytes, which count once the caller adds them to `end`. Returns NULL if
 * memory has run out. */
uint8_t *bytes_reserve(struct bytes *bytes, size_t size);
bool bytes_append(struct bytes *bytes, const void *data, size_t size);

/* Drops bytes from the front. A queue that grew large gives its memory back once it is empty. */
void bytes_consume(struct bytes *bytes, size_t size);
void bytes_swap(struct bytes *a, struct bytes *b);
void bytes_free(struct bytes *bytes);

bool all_zeros(const uint8_t *data, size_t size);
