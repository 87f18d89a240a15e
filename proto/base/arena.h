/* An arena is a bump allocator whose allocations are all freed together. It suits data with one
 * lifetime and many pointers, such as a message with its strings and lists.
 *
 * Messages are unpacked into an arena with a cap, because a few bytes of protobuf can ask for tens
 * of times as much memory. Every function returns NULL rather than end the process, so libheddle
 * can use them. */
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stddef.h>

/* All zeros is an empty arena with no cap. */
struct arena {
  struct arena_block *blocks;
  size_t total;
  size_t cap;
};

/* Zeroed memory, aligned for any type. NULL past the cap, or when the system has none. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The message, or NULL if the bytes are malformed or need more than the cap. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, const void *data,
                   size_t size);

/* A deep copy of a message. */
void *arena_clone(struct arena *arena, const ProtobufCMessage *message);

/* Forgets all allocations, but keeps one small block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
