/* Framing, for every hop: a 32-bit little-endian length, then that many bytes of one protobuf
 * message. Senders put many frames into one write. */
#pragma once

#include "proto/base/arena.h"
#include "proto/base/bytes.h"

enum { FRAME_MAX_BYTES = 64 << 20 };

enum frame_result {
  FRAME_OK,
  FRAME_INCOMPLETE,
  FRAME_TOO_LARGE, /* known from the prefix, before the body has arrived */
  FRAME_MALFORMED,
};

/* False if the message is too large, or memory has run out. */
bool frame_append(struct bytes *output, const ProtobufCMessage *message);

/* Hands a frame to `output` in pieces, and allocates nothing. False if the message is too large. */
bool frame_write(ProtobufCBuffer *output, const ProtobufCMessage *message);

/* The size of the first frame's message, or 0 if its prefix has not arrived. */
size_t frame_size(const struct bytes *input);

/* Takes the first frame off `input`. The message lives in `arena`, which is reset and capped. */
enum frame_result frame_take(struct bytes *input, const ProtobufCMessageDescriptor *type,
                             struct arena *arena, void **message);
