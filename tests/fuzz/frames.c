/* A stream of frames. The first byte picks the type of message, the second the size of the reads.
 * How the stream is cut must not matter, and whatever is taken must survive being sent again. */
#include "daemon/common/compiler.pb-c.h"
#include "daemon/common/worker.pb-c.h"
#include "proto/transport/frame.h"
#include "tests/fuzz/target.h"

#include <string.h>
#include <sys/param.h>

static bool same_bytes(const struct bytes *a, const struct bytes *b) {
  return bytes_length(a) == bytes_length(b) &&
         (!bytes_length(a) || memcmp(bytes_front(a), bytes_front(b), bytes_length(a)) == 0);
}

/* Appends each message to `output`, and gives what ended the stream. */
static enum frame_result relay(const ProtobufCMessageDescriptor *type, const uint8_t *data,
                               size_t size, size_t piece, struct bytes *output) {
  struct bytes input = {0};
  struct arena arena = {0};
  enum frame_result result = FRAME_INCOMPLETE;
  for (size_t at = 0; at < size && result == FRAME_INCOMPLETE; at += piece) {
    REQUIRE(bytes_append(&input, data + at, MIN(piece, size - at)));
    for (void *message; (result = frame_take(&input, type, &arena, &message)) == FRAME_OK;)
      REQUIRE(frame_append(output, message));
  }
  arena_free(&arena);
  bytes_free(&input);
  return result;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const ProtobufCMessageDescriptor *const types[] = {
      &hd__request__descriptor, &hd__reply__descriptor, &hd__order__descriptor,
      &hd__from_worker__descriptor, &hd__from_compiler__descriptor};
  if (size < 2)
    return 0;
  const ProtobufCMessageDescriptor *type = types[data[0] % COUNT(types)];
  struct bytes whole = {0}, cut = {0}, again = {0};
  REQUIRE(relay(type, data + 2, size - 2, size, &whole) ==
          relay(type, data + 2, size - 2, data[1] + 1U, &cut));
  REQUIRE(same_bytes(&whole, &cut));
  REQUIRE(relay(type, bytes_front(&whole), bytes_length(&whole), size, &again) == FRAME_INCOMPLETE);
  REQUIRE(bytes_length(&again) <= bytes_length(&whole));
  bytes_free(&whole);
  bytes_free(&cut);
  bytes_free(&again);
  return 0;
}
