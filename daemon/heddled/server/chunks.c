#include "daemon/heddled/server/chunks.h"

#include "daemon/heddled/server/handles.h"

#include <unistd.h>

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
  const struct command *command = command_find_event(session, message->grant);
  bool with_host = command && command->state == COMMAND_WITH_HOST;
  if (with_host && command->kind == COMMAND_MAP && command->uses.items[0].writes)
    return store(command->uses.items[0].buffer, command->uses.items[0].range, message);
  const struct mapping *mapping =
      with_host ? command->map.mapping : handle_find(session, message->grant, HANDLE_MAPPING);
  if (!mapping || !mapping->writable)
    return "a store names nothing that is open for writing";
  /* The client may not know yet that the map, or the buffer's creation, has failed. */
  return mapping->granted ? store(mapping->buffer, mapping->range, message) : NULL;
}

const char *chunks_expect(struct session *session, uint64_t mapping_id, struct buffer *buffer) {
  struct mapping *mapping = mapping_create(buffer, buffer->range, true);
  mapping->granted = buffer->allocation != NULL;
  return handle_add(session, mapping_id, HANDLE_MAPPING, mapping);
}
