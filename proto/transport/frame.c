#include "proto/transport/frame.h"

#include <endian.h>
#include <string.h>

enum { PREFIX_BYTES = sizeof(uint32_t) };

/* Bulk is copied once; this much is left for the structs and arrays around it. */
enum { UNPACK_ALLOWANCE = 32 << 20 };

bool frame_append(struct bytes *output, const ProtobufCMessage *message) {
  size_t size = protobuf_c_message_get_packed_size(message);
  uint8_t *room = size <= FRAME_MAX_BYTES ? bytes_reserve(output, PREFIX_BYTES + size) : NULL;
  if (!room)
    return false;
  uint32_t prefix = htole32((uint32_t)size);
  memcpy(room, &prefix, PREFIX_BYTES);
  output->end += PREFIX_BYTES + protobuf_c_message_pack(message, room + PREFIX_BYTES);
  return true;
}

bool frame_write(ProtobufCBuffer *output, const ProtobufCMessage *message) {
  size_t size = protobuf_c_message_get_packed_size(message);
  if (size > FRAME_MAX_BYTES)
    return false;
  uint32_t prefix = htole32((uint32_t)size);
  output->append(output, PREFIX_BYTES, (const uint8_t *)&prefix);
  protobuf_c_message_pack_to_buffer(message, output);
  return true;
}

size_t frame_size(const struct bytes *input) {
  uint32_t prefix = 0;
  if (bytes_length(input) >= PREFIX_BYTES)
    memcpy(&prefix, bytes_front(input), PREFIX_BYTES);
  return le32toh(prefix);
}

enum frame_result frame_take(struct bytes *input, const ProtobufCMessageDescriptor *type,
                             struct arena *arena, void **message) {
  if (bytes_length(input) < PREFIX_BYTES)
    return FRAME_INCOMPLETE;
  size_t size = frame_size(input);
  if (size > FRAME_MAX_BYTES)
    return FRAME_TOO_LARGE;
  if (bytes_length(input) - PREFIX_BYTES < size)
    return FRAME_INCOMPLETE;

  arena_reset(arena);
  arena->cap = size + UNPACK_ALLOWANCE;
  void *unpacked = arena_unpack(arena, type, bytes_front(input) + PREFIX_BYTES, size);
  if (!unpacked)
    return FRAME_MALFORMED;
  bytes_consume(input, PREFIX_BYTES + size);
  *message = unpacked;
  return FRAME_OK;
}
