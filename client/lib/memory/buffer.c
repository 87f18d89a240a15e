#include "client/lib/memory/buffer.h"

#include "client/lib/link/queue.h"
#include "client/lib/link/request.h"
#include "client/lib/memory/image.h"
#include "client/lib/memory/remote_pages.h"
#include "client/lib/memory/usage.h"
#include "proto/base/parallel.h"
#include "proto/messages/image.h"
#include "proto/transport/descriptors.h"
#include "proto/transport/memfd.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

void buffer_forget_mapping(heddle_buffer *buffer, struct mapping *mapping) {
  mappings_remove(&buffer->root->mappings, mapping);
  free(mapping);
}

static void let_go(struct object *object) {
  heddle_buffer *buffer = (heddle_buffer *)object;
  for (struct mapping *mapping; (mapping = mappings_pop(&buffer->mappings)); free(mapping))
    request_release(object->connection, mapping->id);
  if (buffer->root != buffer)
    object_drop(buffer->root);
}

static void clear(struct object *object) {
  heddle_buffer *buffer = (heddle_buffer *)object;
  for (struct mapping *mapping; (mapping = mappings_pop(&buffer->mappings));)
    free(mapping);
  if (buffer->pages)
    munmap(buffer->pages, buffer->allocation_bytes);
  arena_free(&buffer->arena);
}

static const struct object_class buffer_class = {sizeof(heddle_buffer), let_go, clear};

bool layout_import(struct arena *arena, const Hd__Layout *layout, const heddle_layout **imported) {
  *imported = NULL;
  if (!layout)
    return true;
  heddle_layout *made = arena_alloc(arena, sizeof *made);
  if (!made)
    return false;
  *made = (heddle_layout)HEDDLE_OPTIONS(
      heddle_layout, .type_name = layout->type_name, .fields = layout->fields,
      .element_bytes = layout->element_bytes, .scalar = (heddle_scalar)layout->scalar,
      .lanes = layout->lanes, .rank = MIN(layout->n_shape, HEDDLE_MAX_RANK));
  for (size_t axis = 0; axis < made->rank; axis++)
    made->shape[axis] = layout->shape[axis];
  *imported = made;
  return image_import(arena, layout->image, &made->image);
}

/* Copies the caller's layout into the buffer, and gives it as a message too. */
static heddle_status adopt_layout(heddle_buffer *buffer, const heddle_layout *given,
                                  Hd__Layout **message) {
  heddle_layout known;
  if (!given)
    return HEDDLE_OK;
  TRY(OPTIONS_READ(heddle_layout, &known, given));
  Hd__Layout layout = HD__LAYOUT__INIT;
  layout.type_name = (char *)(known.type_name ? known.type_name : "");
  layout.fields = (char *)(known.fields ? known.fields : "");
  layout.element_bytes = known.element_bytes;
  layout.scalar = (Hd__Scalar)known.scalar;
  layout.lanes = known.lanes;
  layout.n_shape = known.rank;
  layout.shape = known.shape;
  struct image_message image;
  if (known.image) {
    TRY(image_export(known.image, &image));
    layout.image = &image.message;
    if (image_bytes(layout.image) != buffer->info.bytes)
      return fail(HEDDLE_INVALID, "the layout's image takes %" PRIu64 " bytes, not %" PRIu64,
                  image_bytes(layout.image), buffer->info.bytes);
  }
  if (!layout_valid(&layout))
    return fail(HEDDLE_LIMIT, "a layout can have %d axes, and texts of %d bytes", MAX_RANK,
                MAX_LAYOUT_TEXT);
  *message = arena_clone(&buffer->arena, &layout.base);
  if (!*message || !layout_import(&buffer->arena, *message, &buffer->info.layout))
    return fail_no_memory();
  return HEDDLE_OK;
}

static heddle_status announce(heddle_buffer *buffer, Hd__CreateBuffer *create) {
  create->bytes = buffer->info.bytes;
  Hd__Request request = REQUEST(CREATE_BUFFER, create_buffer, create);
  TRY(request_post(buffer->object.connection, &request));
  buffer->object.id = request.id;
  buffer->object.in_daemon = true;
  return HEDDLE_OK;
}

/* A remote connection has no memfds, and gives -1. */
static heddle_status map_pages(int memfd, uint64_t bytes, uint8_t **pages) {
  int flags = memfd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
  void *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, memfd, 0);
  if (address == MAP_FAILED)
    return fail(HEDDLE_NO_MEMORY, "cannot map a buffer of %" PRIu64 " bytes: %m", bytes);
  *pages = address;
  return HEDDLE_OK;
}

/* The daemon takes descriptors off the side socket in the order of their requests, so the lock is
 * held from the send to the post. When the socket is full, a round trip empties it. */
static heddle_status send_memfd(heddle_connection *connection, int memfd) {
  while (descriptor_send(connection->side_socket, "", 1, memfd, MSG_DONTWAIT) < 0) {
    bool full = errno == EAGAIN || errno == ETOOMANYREFS;
    if (!full)
      return fail(HEDDLE_DISCONNECTED, "lost the connection to the daemon at %s: %m",
                  connection->url);
    if (!connection->descriptors_unconfirmed)
      return fail(HEDDLE_LIMIT, "cannot pass a buffer to the daemon: %m");
    connection->descriptors_unconfirmed = false;
    TRY(request_sync(connection));
  }
  connection->descriptors_unconfirmed = true;
  return HEDDLE_OK;
}

static heddle_status offer_memfd(heddle_connection *connection, int memfd, uint64_t bytes,
                                 const heddle_buffer_options *options, heddle_buffer **made) {
  TRY(connection_alive(connection));
  heddle_buffer *buffer;
  TRY(object_create(connection, &buffer_class, &buffer));
  buffer->root = buffer;
  buffer->info.bytes = buffer->allocation_bytes = bytes;

  Hd__CreateBuffer create = HD__CREATE_BUFFER__INIT;
  create.has_data = options->data != NULL;
  create.unset = options->unset && !options->data;
  heddle_status status = adopt_layout(buffer, options->layout, &create.layout);
  if (connection->remote && options->data)
    create.mapping = ++connection->last_id;
  if (!status && !connection->remote)
    status = send_memfd(connection, memfd);
  if (!status)
    status = announce(buffer, &create);
  if (!status && create.mapping)
    status = remote_pages_fill(connection, create.mapping, options->data, bytes);
  if (status) {
    object_drop(buffer);
    return status;
  }
  *made = buffer;
  return HEDDLE_OK;
}

/* HEDDLE_LIMIT if the daemon has refused it, and HEDDLE_PENDING if it has little room left. */
static heddle_status confirm(const heddle_buffer *buffer) {
  Hd__Request request = REQUEST(BUFFER_CONFIRM, buffer_confirm, buffer->object.id);
  return request_confirm(buffer->object.connection, &request);
}

/* Takes over `pages` on success. The daemon may lack room for the buffer only because of those
 * that are released already, so it is offered again once they have gone. */
static heddle_status register_pages(heddle_connection *connection, int memfd, uint8_t *pages,
                                    uint64_t bytes, const heddle_buffer_options *options,
                                    heddle_buffer **made) {
  ENTER(connection);
  heddle_buffer *buffer;
  for (;;) {
    bool room_may_come = usage_has_backlog(connection);
    TRY(offer_memfd(connection, memfd, bytes, options, &buffer));
    heddle_status answer = room_may_come ? confirm(buffer) : HEDDLE_OK;
    if (answer == HEDDLE_PENDING)
      usage_limit_backlog(connection, true);
    if (answer != HEDDLE_LIMIT)
      break;
    object_drop(buffer);
    usage_drain_backlog(connection);
  }
  buffer->pages = pages;
  buffer->handles = 1;
  *made = buffer;
  return HEDDLE_OK;
}

static heddle_status wait_for_room(heddle_connection *connection) {
  ENTER(connection);
  usage_limit_backlog(connection, false);
  return HEDDLE_OK;
}

static heddle_status check_size(const heddle_connection *connection, uint64_t bytes) {
  uint64_t limit = 0;
  for (uint32_t id = 0; id < connection->device_count; id++)
    limit = MAX(limit, connection->devices[id].max_buffer_bytes);
  if (!bytes)
    return fail(HEDDLE_INVALID, "a buffer needs at least one byte");
  if (bytes > limit)
    return fail(HEDDLE_LIMIT,
                "a buffer of %" PRIu64 " bytes is too large: the devices take at most %" PRIu64,
                bytes, limit);
  return HEDDLE_OK;
}

heddle_status heddle_buffer_create(heddle_connection *connection, uint64_t bytes,
                                   const heddle_buffer_options *options, heddle_buffer **buffer) {
  heddle_buffer_options known;
  REQUIRE(connection);
  REQUIRE(buffer);
  TRY(OPTIONS_READ(heddle_buffer_options, &known, options));
  TRY(check_size(connection, bytes));
  TRY(wait_for_room(connection));
  int memfd = connection->remote ? -1 : memfd_create_sealed(bytes);
  if (memfd < 0 && !connection->remote)
    return fail(HEDDLE_SYSTEM, "cannot make a buffer of %" PRIu64 " bytes: %m", bytes);

  uint8_t *pages;
  heddle_status status = map_pages(memfd, bytes, &pages);
  if (!status) {
    if (known.data && !connection->remote)
      parallel_copy(pages, known.data, bytes);
    status = register_pages(connection, memfd, pages, bytes, &known, buffer);
    if (status)
      munmap(pages, bytes);
  }
  descriptor_close(&memfd);
  return status;
}

static heddle_status check_bounds(const heddle_buffer *buffer, uint64_t offset, uint64_t bytes) {
  if (!bytes)
    return fail(HEDDLE_INVALID, "a range needs at least one byte");
  if (!range_fits(offset, bytes, buffer->info.bytes))
    return fail(HEDDLE_INVALID,
                "%" PRIu64 " bytes at offset %" PRIu64 " run past the end of a buffer of %" PRIu64,
                bytes, offset, buffer->info.bytes);
  return HEDDLE_OK;
}

heddle_status heddle_buffer_slice(heddle_buffer *parent, uint64_t offset, uint64_t bytes,
                                  const heddle_layout *layout, heddle_buffer **slice) {
  REQUIRE(parent);
  REQUIRE(slice);
  ENTER(parent->object.connection);
  TRY(check_bounds(parent, offset, bytes));
  heddle_buffer *buffer;
  TRY(object_create(entered, &buffer_class, &buffer));
  buffer->root = object_retain(parent->root);
  buffer->offset = parent->offset + offset;
  buffer->info.bytes = bytes;

  Hd__CreateBuffer create = HD__CREATE_BUFFER__INIT;
  create.parent = parent->object.id;
  create.offset = offset;
  heddle_status status = adopt_layout(buffer, layout, &create.layout);
  if (!status)
    status = announce(buffer, &create);
  if (status) {
    object_drop(buffer);
    return status;
  }
  buffer->root->handles++;
  *slice = buffer;
  return HEDDLE_OK;
}

static heddle_status receive_opened(heddle_buffer *buffer, Hd__Request *request) {
  heddle_connection *connection = buffer->object.connection;
  Hd__Reply *reply;
  TRY(request_call(connection, request, HD__REPLY__BODY_OPENED, &buffer->arena, &reply));
  const Hd__Opened *opened = reply->opened;
  buffer->object.id = request->id;
  buffer->object.in_daemon = true;
  buffer->offset = opened->offset;
  buffer->info.bytes = opened->bytes;
  buffer->allocation_bytes = opened->allocation_bytes;
  if (!range_fits(opened->offset, opened->bytes, opened->allocation_bytes))
    return fail(HEDDLE_UNSUPPORTED, "the daemon described a buffer that lies outside its memory");

  int memfd = -1;
  char filler;
  if (!connection->remote)
    descriptor_receive(connection->side_socket, &filler, 1, &memfd, MSG_DONTWAIT);
  if (memfd < 0 && !connection->remote)
    return fail(HEDDLE_SYSTEM, "the buffer did not arrive; too many files may be open");
  heddle_status status = map_pages(memfd, opened->allocation_bytes, &buffer->pages);
  descriptor_close(&memfd);
  if (!status && !layout_import(&buffer->arena, opened->layout, &buffer->info.layout))
    return fail_no_memory();
  return status;
}

heddle_status buffer_open(heddle_connection *connection, Hd__Request *request,
                          heddle_buffer **opened) {
  TRY(connection_may_wait(connection));
  heddle_buffer *buffer;
  TRY(object_create(connection, &buffer_class, &buffer));
  buffer->root = buffer;
  buffer->handles = 1;

  /* One at a time, so that each call gets its own descriptor. */
  while (connection->descriptor_awaited)
    connection_wait(connection, HEDDLE_FOREVER);
  connection->descriptor_awaited = true;
  heddle_status status = receive_opened(buffer, request);
  connection->descriptor_awaited = false;
  connection_changed(connection);

  if (status)
    object_drop(buffer);
  else
    *opened = buffer;
  return status;
}

heddle_status heddle_buffer_describe(heddle_buffer *buffer, const heddle_buffer_info **info) {
  REQUIRE(buffer);
  REQUIRE(info);
  ENTER(buffer->object.connection);
  *info = &buffer->info;
  return HEDDLE_OK;
}

heddle_status buffer_check_range(const heddle_queue *queue, const heddle_buffer *buffer,
                                 uint64_t offset, uint64_t bytes) {
  TRY(object_check(queue->object.connection, buffer, "buffer"));
  return check_bounds(buffer, offset, bytes);
}

heddle_status buffer_check_use(const heddle_queue *queue, const heddle_buffer *buffer,
                               uint64_t offset, uint64_t bytes, bool writes, const char *name) {
  TRY(buffer_check_range(queue, buffer, offset, bytes));
  uint64_t start = buffer->offset + offset;
  if (!queue->allow_mapped &&
      mappings_overlap(buffer->root->mappings, writes ? MAPPING_READABLE : MAPPING_WRITABLE, start,
                       start + bytes))
    return fail(HEDDLE_INVALID, "the buffer given as '%s' is still mapped; unmap it first", name);
  return HEDDLE_OK;
}

heddle_status access_check(heddle_access access) {
  if (access < HEDDLE_MAP_READ || access > HEDDLE_MAP_DISCARD)
    return fail(HEDDLE_INVALID, "%d is not a heddle_access", (int)access);
  return HEDDLE_OK;
}
