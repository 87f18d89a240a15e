#include "client/lib/memory/remote_pages.h"

#include "client/lib/link/request.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static heddle_status send_chunk(heddle_connection *connection, uint64_t grant, const uint8_t *base,
                                uint64_t offset, uint64_t end) {
  Hd__Store store = HD__STORE__INIT;
  store.grant = grant;
  store.offset = offset;
  store.data = (ProtobufCBinaryData){MIN(end - offset, MAX_CHUNK_BYTES), (uint8_t *)base + offset};
  Hd__Request request = REQUEST(STORE, store, &store);
  TRY(request_post(connection, &request));
  request_make_room(connection, MAX_CHUNK_BYTES);
  return HEDDLE_OK;
}

static heddle_status send_range(const heddle_buffer *root, uint64_t grant, uint64_t offset,
                                uint64_t bytes) {
  for (uint64_t end = offset + bytes; offset < end; offset += MAX_CHUNK_BYTES)
    TRY(send_chunk(root->object.connection, grant, root->pages, offset, end));
  return HEDDLE_OK;
}

heddle_status remote_pages_fill(heddle_connection *connection, uint64_t mapping,
                                const uint8_t *data, uint64_t bytes) {
  heddle_status status = HEDDLE_OK;
  for (uint64_t offset = 0; offset < bytes && !status; offset += MAX_CHUNK_BYTES)
    if (!all_zeros(data + offset, MIN(bytes - offset, MAX_CHUNK_BYTES)))
      status = send_chunk(connection, mapping, data, offset, bytes);
  request_release(connection, mapping);
  return status;
}

bool remote_pages_settled(const heddle_connection *connection) {
  return !connection->remote_ranges && !connection->receiver_tasks &&
         !connection->pending_user_events;
}

heddle_status remote_pages_send(const heddle_buffer *root, struct mapping mapping) {
  return send_range(root, mapping.id, mapping.offset, mapping.bytes);
}

/* Half a range must not be signalled as written, so a failure costs the connection. */
static void send_back(struct host_work *work, heddle_event *command) {
  const struct remote_range *range = (struct remote_range *)work;
  if (range->sends_back && send_range(range->root, command->object.id, range->offset, range->bytes))
    connection_abort(command->object.connection);
}

/* Where the run of bytes from `start` ends that the host either all holds for writing, or not. */
static uint64_t run_end(const heddle_buffer *root, uint64_t start, uint64_t end, bool *held) {
  const struct mapping *mapping = mappings_overlap(root->mappings, MAPPING_HELD, start, end);
  if (!mapping)
    return end;
  *held = mapping->offset <= start;
  return *held ? MIN(end, mapping->offset + mapping->bytes) : mapping->offset;
}

/* What the host holds for writing is newer here than in the daemon, and is left alone. Pages that
 * are zero already are not touched, so that they take no memory. */
static bool receive(struct host_work *work, const Hd__Chunk *chunk) {
  const struct remote_range *range = (struct remote_range *)work;
  uint64_t size = chunk->zeros ? chunk->zeros : chunk->data.len;
  if (chunk->offset < range->offset ||
      !range_fits(chunk->offset - range->offset, size, range->bytes))
    return false;
  for (uint64_t start = chunk->offset, end; start < chunk->offset + size; start = end) {
    bool held = false;
    end = run_end(range->root, start, chunk->offset + size, &held);
    uint8_t *target = range->root->pages + start;
    if (!held && !chunk->zeros)
      memcpy(target, chunk->data.data + (start - chunk->offset), end - start);
    else if (!held && !all_zeros(target, end - start))
      memset(target, 0, end - start);
  }
  return true;
}

void remote_range_free(struct host_work *work) {
  struct remote_range *range = (struct remote_range *)work;
  if (!range)
    return;
  range->root->object.connection->remote_ranges--;
  object_drop(range->root);
  free(range);
}

/* Once a map for writing has succeeded, the host holds its range. */
static void finish(struct host_work *work, heddle_event *command) {
  const struct remote_range *range = (struct remote_range *)work;
  struct mapping **mappings = &range->root->mappings;
  struct mapping *mapping =
      command->status ? NULL : mappings_find(*mappings, range->offset, range->mapping);
  if (mapping && mapping->id == range->mapping && mapping->kind == MAPPING_WRITABLE) {
    mappings_remove(mappings, mapping);
    mapping->kind = MAPPING_HELD;
    mappings_insert(mappings, mapping);
  }
  remote_range_free(work);
}

heddle_status remote_range_create(struct remote_range wanted, struct host_work **made) {
  heddle_connection *connection = wanted.root->object.connection;
  *made = NULL;
  if (!connection->remote)
    return HEDDLE_OK;
  struct remote_range *range = malloc(sizeof *range);
  if (!range)
    return fail_no_memory();
  *range = wanted;
  range->work = (struct host_work){send_back, receive, finish};
  object_retain(range->root);
  connection->remote_ranges++;
  *made = &range->work;
  return HEDDLE_OK;
}
