#include "daemon/heddled/server/chunks.h"

#include "daemon/heddled/server/handles.h"
#include "daemon/heddled/server/submit.h"
#include "proto/base/alloc.h"

#include <sys/param.h>
#include <unistd.h>

static bool send_chunk(struct command *command, const struct use *use) {
  static uint8_t data[MAX_CHUNK_BYTES];
  Hd__Chunk chunk = HD__CHUNK__INIT;
  chunk.queue = command->queue->id;
  chunk.offset = use->range.start + command->sent_bytes;
  size_t size = MIN(use->range.end - chunk.offset, MAX_CHUNK_BYTES);
  if (pread(use->buffer->allocation->memfd, data, size, (off_t)chunk.offset) != (ssize_t)size)
    return false;
  if (all_zeros(data, size))
    chunk.zeros = size;
  else
    chunk.data = (ProtobufCBinaryData){size, data};
  Hd__Reply reply = REPLY(command->id, CHUNK, chunk, &chunk);
  session_send(command->session, &reply);
  command->sent_bytes += size;
  return true;
}

enum readiness chunks_send(struct command *command) {
  const struct use *use = &command->uses.items[0];
  if (!command->session->remote || use->overwrites)
    return READY;
  /* The end of the write under way begins another pass. */
  if (session_congested(command->session))
    return NOT_YET;
  if (!send_chunk(command, use)) {
    problem_set(&command->problem, HD__STATUS__SYSTEM, "the daemon cannot read a buffer: %m");
    return FAILED;
  }
  if (command->sent_bytes == range_size(use->range))
    return READY;
  loop_again();
  return NOT_YET;
}

static const char *store(const struct buffer *buffer, struct range granted,
                         const Hd__Store *message) {
  const ProtobufCBinaryData *data = &message->data;
  if (data->len > MAX_CHUNK_BYTES || message->offset < granted.start ||
      !range_fits(message->offset, data->len, granted.end))
    return "a store is too large, or outside the range that was granted";
  if (pwrite(buffer->allocation->memfd, data->data, data->len, (off_t)message->offset) !=
      (ssize_t)data->len)
    return "the daemon has no memory for a buffer's contents";
  return NULL;
}

const char *chunks_store(struct session *session, const Hd__Store *message) {
  if (!session->remote)
    return "only a remote client may send a store";
  const struct command *command = session_event(session, message->grant);
  bool has_turn = command && command->state == COMMAND_WITH_HOST;
  if (has_turn && command->kind == COMMAND_MAP && command->uses.items[0].writes)
    return store(command->uses.items[0].buffer, command->uses.items[0].range, message);
  const struct mapping *mapping =
      has_turn ? command->mapping : handle_find(session, message->grant, HANDLE_MAPPING);
  if (!mapping || !mapping->writable)
    return "a store names nothing that is open for writing";
  /* The client may not know yet that the map, or the buffer's creation, has failed. */
  return mapping->granted ? store(mapping->buffer, mapping->range, message) : NULL;
}

const char *chunks_expect(struct session *session, uint64_t mapping_id, struct buffer *buffer) {
  struct mapping *mapping = xalloc(1, sizeof *mapping);
  *mapping = (struct mapping){.references = 1,
                              .buffer = buffer_retain(buffer),
                              .range = buffer->range,
                              .writable = true,
                              .granted = buffer->allocation != NULL};
  return handle_add(session, mapping_id, HANDLE_MAPPING, mapping);
}
