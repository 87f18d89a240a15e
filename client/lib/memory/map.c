/* Maps, through which the host uses a buffer's pages directly. The pages are always in the address
 * space, so the address is known at once. The Map command only tells the program when their
 * contents are current, and the daemon that they may change until the unmap. */
#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/remote_pages.h"
#include "client/lib/memory/usage.h"

#include <stdlib.h>

static heddle_status enqueue_map(heddle_queue *queue, heddle_buffer *buffer, Hd__Map *map,
                                 const heddle_wait_list *after, heddle_event **done,
                                 struct mapping **made) {
  TRY(access_check((heddle_access)map->access));
  TRY(queue_make_room(queue));
  TRY(buffer_check_range(queue, buffer, map->offset, map->bytes));
  struct mapping *mapping = malloc(sizeof *mapping);
  if (!mapping)
    return fail_no_memory();

  map->mapping = ++queue->object.connection->last_id;
  Hd__Command command = COMMAND(MAP, map, map);
  heddle_event *event;
  struct host_work *work;
  heddle_status status =
      remote_range_create((struct remote_range){.root = buffer->root,
                                                .offset = buffer->offset + map->offset,
                                                .bytes = map->bytes,
                                                .mapping = map->mapping},
                          &work);
  command.report = work != NULL; /* so that it completes before later commands' chunks come */
  if (!status)
    status = queue_post(queue, &command, after, done, &event);
  if (status) {
    remote_range_free(work);
    free(mapping);
    return status;
  }
  event->host_work = work;
  *mapping = (struct mapping){.id = map->mapping,
                              .offset = buffer->offset + map->offset,
                              .bytes = map->bytes,
                              .kind = map->access == HD__MAP__ACCESS__READ ? MAPPING_READABLE
                                                                           : MAPPING_WRITABLE};
  mappings_insert(&buffer->root->mappings, mapping);
  usage_add(event, buffer);
  *made = mapping;
  queue_send_soon(queue);
  return HEDDLE_OK;
}

static Hd__Map map_message(const heddle_buffer *buffer, uint64_t offset, uint64_t bytes,
                           heddle_access access) {
  Hd__Map map = HD__MAP__INIT;
  map.buffer = buffer->object.id;
  map.offset = offset;
  map.bytes = bytes;
  map.access = (Hd__Map__Access)access;
  return map;
}

heddle_status heddle_enqueue_map(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                 uint64_t bytes, heddle_access access, void **host,
                                 const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(host);
  ENTER(queue->object.connection);
  Hd__Map map = map_message(buffer, offset, bytes, access);
  struct mapping *mapping;
  TRY(enqueue_map(queue, buffer, &map, after, done, &mapping));
  *host = buffer_address(buffer) + offset;
  return HEDDLE_OK;
}

heddle_status heddle_map(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                         uint64_t bytes, heddle_access access, void **host) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(host);
  ENTER(queue->object.connection);
  TRY(connection_may_wait(entered));
  Hd__Map map = map_message(buffer, offset, bytes, access);
  struct mapping *mapping;
  heddle_event *event;
  TRY(enqueue_map(queue, buffer, &map, NULL, &event, &mapping));
  heddle_status status = event_wait(event, HEDDLE_FOREVER);
  object_drop(event);
  if (status) {
    request_release(entered, mapping->id);
    buffer_forget_mapping(buffer, mapping);
  } else {
    *host = buffer_address(buffer) + offset;
  }
  return status;
}

static heddle_status find_mapping(const heddle_buffer *root, const void *host,
                                  struct mapping **found) {
  *found = mappings_find(root->mappings, (uintptr_t)host - (uintptr_t)root->pages, 0);
  if (*found)
    return HEDDLE_OK;
  return fail(HEDDLE_INVALID, "`host` is not an address at which this buffer is mapped");
}

/* With `deferred`, the range goes to a remote daemon only when the queue reaches the unmap. */
static heddle_status post_unmap(heddle_queue *queue, heddle_buffer *buffer,
                                const struct mapping *mapping, bool deferred,
                                const heddle_wait_list *after, heddle_event **done) {
  struct host_work *work = NULL;
  if (deferred)
    TRY(remote_range_create((struct remote_range){.root = buffer->root,
                                                  .offset = mapping->offset,
                                                  .bytes = mapping->bytes,
                                                  .sends_back = true},
                            &work));
  Hd__Command command = COMMAND(UNMAP, unmap, mapping->id);
  command.report = command.wants_turn = deferred;
  heddle_event *event;
  heddle_status status = queue_post(queue, &command, after, done, &event);
  if (status) {
    remote_range_free(work);
    return status;
  }
  event->host_work = work;
  usage_add(event, buffer);
  return HEDDLE_OK;
}

/* A remote daemon gets the bytes at once if they are final, since the program may disconnect before
 * the queue reaches the unmap. */
heddle_status heddle_enqueue_unmap(heddle_queue *queue, heddle_buffer *buffer, void *host,
                                   const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  ENTER(queue->object.connection);
  TRY(object_check(entered, buffer, "buffer"));
  struct mapping *mapping;
  TRY(find_mapping(buffer->root, host, &mapping));
  bool sends_back = entered->remote && mapping->kind >= MAPPING_WRITABLE;
  bool at_once = sends_back && mapping->kind == MAPPING_HELD && remote_pages_settled(entered);
  if (at_once)
    TRY(remote_pages_send(buffer->root, *mapping));
  TRY(queue_make_room(queue));

  TRY(find_mapping(buffer->root, host, &mapping)); /* the lock may have been dropped */
  TRY(post_unmap(queue, buffer, mapping, sends_back && !at_once, after, done));
  buffer_forget_mapping(buffer, mapping);
  queue_send_soon(queue);
  return HEDDLE_OK;
}

heddle_status heddle_unmap(heddle_queue *queue, heddle_buffer *buffer, void *host) {
  REQUIRE(queue);
  REQUIRE(buffer);
  return heddle_enqueue_unmap(queue, buffer, host, NULL, NULL);
}
