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

heddle_status mirror_fill(heddle_connection *connection, uint64_t mapping, const uint8_t *data,
                          uint64_t bytes) {
  heddle_status status = HEDDLE_OK;
  for (uint64_t offset = 0; offset < bytes && !status; offset += MAX_CHUNK_BYTES)
    if (!all_zeros(data + offset, MIN(bytes - offset, MAX_CHUNK_BYTES)))
      status = send_chunk(connection, mapping, data, offset, bytes);
  request_release(connection, mapping);
  return status;
}

bool mirror_settled(const heddle_connection *connection) {
  return !connection->passages && !connection->thread_duties && !connection->pending_user_events;
}

heddle_status mirror_return(const heddle_buffer *root, struct mapping mapping) {
  return send_range(root, mapping.id, mapping.offset, mapping.bytes);
}

heddle_status passage_create(struct passage wanted, struct passage **made) {
  heddle_connection *connection = wanted.root->object.connection;
  *made = connection->remote ? malloc(sizeof **made) : NULL;
  if (!*made)
    return connection->remote ? fail_no_memory() : HEDDLE_OK;
  **made = wanted;
  object_retain(wanted.root);
  connection->passages++;
  return HEDDLE_OK;
}

void passage_free(struct passage *passage) {
  if (!passage)
    return;
  passage->root->object.connection->passages--;
  object_drop(passage->root);
  free(passage);
}

void passage_complete(struct passage *passage, heddle_status status) {
  struct mapping *mapping =
      passage && !status ? mappings_find(passage->root->mappings, passage->offset, passage->mapping)
                         : NULL;
  if (mapping && mapping->id == passage->mapping && mapping->kind == MAPPING_WRITABLE) {
    mappings_remove(&passage->root->mappings, mapping);
    mapping->kind = MAPPING_HELD;
    mappings_insert(&passage->root->mappings, mapping);
  }
  passage_free(passage);
}

/* Half a range must not be signalled as written, so a failure costs the connection. */
void passage_take_turn(const struct passage *passage, uint64_t event) {
  if (passage && passage->returns &&
      send_range(passage->root, event, passage->offset, passage->bytes))
    connection_abort(passage->root->object.connection);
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
bool mirror_receive(const struct passage *passage, const Hd__Chunk *chunk) {
  uint64_t size = chunk->zeros ? chunk->zeros : chunk->data.len;
  if (!passage || chunk->offset < passage->offset ||
      !range_fits(chunk->offset - passage->offset, size, passage->bytes))
    return false;
  for (uint64_t start = chunk->offset, end; start < chunk->offset + size; start = end) {
    bool held = false;
    end = run_end(passage->root, start, chunk->offset + size, &held);
    uint8_t *target = passage->root->pages + start;
    if (!held && !chunk->zeros)
      memcpy(target, chunk->data.data + (start - chunk->offset), end - start);
    else if (!held && !all_zeros(target, end - start))
      memset(target, 0, end - start);
  }
  return true;
}
