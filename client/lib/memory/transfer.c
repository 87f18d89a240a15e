/* The commands that move bytes: reads, writes, visits, copies, fills and prefetches.
 *
 * The daemon carries out the last three. The others are a Map that lasts for one piece of host work
 * (link/event.h): when the daemon grants the range, the library copies between the program's memory
 * and the buffer's pages, or runs the visit's callback on them. */
#include "client/lib/link/queue.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/remote_pages.h"
#include "client/lib/memory/usage.h"
#include "proto/base/parallel.h"

#include <inttypes.h>
#include <stdlib.h>

/* A region with its defaults filled in. */
struct box {
  heddle_region region;
  uint64_t span;
};

struct host_copy {
  struct host_work work;
  struct host_work *remote;     /* moves the range over the network; NULL on a local connection */
  heddle_visit_callback *visit; /* if set, it gets `context` and `target`, and nothing is copied */
  void *context;
  uint8_t *target;
  const uint8_t *source;
  struct box to;
  struct box from;
};

static heddle_status box_resolve(heddle_region region, struct box *box) {
  region.height = region.height ? region.height : 1;
  region.depth = region.depth ? region.depth : 1;
  region.row_pitch = region.row_pitch ? region.row_pitch : region.width;
  region.slice_pitch = region.slice_pitch ? region.slice_pitch : region.row_pitch * region.height;
  *box = (struct box){region, box_span(region.width, region.height, region.depth, region.row_pitch,
                                       region.slice_pitch)};
  if (!region.width)
    return fail(HEDDLE_INVALID, "a region needs a width of at least one byte");
  if (!box->span)
    return fail(HEDDLE_INVALID,
                "a region of %" PRIu64 "x%" PRIu64 "x%" PRIu64 " bytes does not fit a row pitch of "
                "%" PRIu64 " and a slice pitch of %" PRIu64,
                region.width, region.height, region.depth, region.row_pitch, region.slice_pitch);
  return HEDDLE_OK;
}

static bool box_has_gaps(const struct box *box) {
  return box->span != box->region.width * box->region.height * box->region.depth;
}

static uint64_t box_row_count(const struct box *box) {
  return box->region.height * box->region.depth;
}

static uint64_t box_row_offset(const struct box *box, uint64_t row) {
  const heddle_region *region = &box->region;
  return region->offset + row / region->height * region->slice_pitch +
         row % region->height * region->row_pitch;
}

/* Resolves two regions that must have one shape. `second` may be NULL, for one without gaps. */
static heddle_status box_resolve_pair(const heddle_region *first, const heddle_region *second,
                                      struct box boxes[2]) {
  heddle_region packed = {.width = first->width, .height = first->height, .depth = first->depth};
  TRY(box_resolve(*first, &boxes[0]));
  TRY(box_resolve(second ? *second : packed, &boxes[1]));
  const heddle_region *a = &boxes[0].region;
  const heddle_region *b = &boxes[1].region;
  if (a->width != b->width || a->height != b->height || a->depth != b->depth)
    return fail(HEDDLE_INVALID, "the two regions differ in width, height or depth");
  return HEDDLE_OK;
}

static void host_copy_run(const struct host_copy *copy) {
  if (copy->visit) {
    copy->visit(copy->context, copy->target);
    return;
  }
  if (!box_has_gaps(&copy->from) && !box_has_gaps(&copy->to)) {
    parallel_copy(copy->target + copy->to.region.offset, copy->source + copy->from.region.offset,
                  copy->from.span);
    return;
  }
  for (uint64_t row = 0; row < box_row_count(&copy->from); row++)
    parallel_copy(copy->target + box_row_offset(&copy->to, row),
                  copy->source + box_row_offset(&copy->from, row), copy->from.region.width);
}

static void on_granted(struct host_work *work, heddle_event *command) {
  const struct host_copy *copy = (struct host_copy *)work;
  pthread_mutex_unlock(&command->object.connection->lock);
  host_copy_run(copy);
  pthread_mutex_lock(&command->object.connection->lock);
  if (copy->remote)
    copy->remote->run(copy->remote, command);
}

static bool on_chunk(struct host_work *work, const Hd__Chunk *chunk) {
  struct host_work *remote = ((struct host_copy *)work)->remote;
  return remote && remote->receive(remote, chunk);
}

static void on_finished(struct host_work *work, heddle_event *command) {
  struct host_copy *copy = (struct host_copy *)work;
  command->object.connection->receiver_tasks--;
  if (copy->remote)
    copy->remote->finish(copy->remote, command);
  free(copy);
}

struct transfer {
  heddle_queue *queue;
  heddle_buffer *buffer;
  const heddle_region *region;
  void *host;
  const heddle_region *host_region;
  bool writes;
};

/* Enqueues a map that lasts only while the host makes the `wanted` copy. */
static heddle_status enqueue_host_copy(heddle_queue *queue, heddle_buffer *buffer, Hd__Map *map,
                                       struct host_copy wanted, const heddle_wait_list *after,
                                       heddle_event **done) {
  struct host_copy *copy = malloc(sizeof *copy);
  if (!copy)
    return fail_no_memory();
  *copy = wanted;
  copy->work = (struct host_work){on_granted, on_chunk, on_finished};
  map->buffer = buffer->object.id;
  Hd__Command command = COMMAND(MAP, map, map);
  command.report = true; /* so that the signal can name it */
  heddle_event *event;
  heddle_status status =
      remote_range_create((struct remote_range){.root = buffer->root,
                                                .offset = buffer->offset + map->offset,
                                                .bytes = map->bytes,
                                                .sends_back = map->access != HD__MAP__ACCESS__READ},
                          &copy->remote);
  if (!status)
    status = queue_post(queue, &command, after, done, &event);
  if (status) {
    remote_range_free(copy->remote);
    free(copy);
    return status;
  }
  event->host_work = &copy->work;
  event->object.connection->receiver_tasks++;
  usage_add(event, buffer);
  queue_send_soon(queue);
  return HEDDLE_OK;
}

static heddle_status enqueue_transfer(const struct transfer *transfer,
                                      const heddle_wait_list *after, heddle_event **done) {
  struct box boxes[2];
  TRY(queue_make_room(transfer->queue));
  TRY(box_resolve_pair(transfer->region, transfer->host_region, boxes));
  TRY(buffer_check_range(transfer->queue, transfer->buffer, boxes[0].region.offset, boxes[0].span));
  uint8_t *pages = buffer_address(transfer->buffer);
  struct host_copy copy = {.target = transfer->writes ? pages : transfer->host,
                           .source = transfer->writes ? transfer->host : pages,
                           .to = boxes[!transfer->writes],
                           .from = boxes[transfer->writes]};
  Hd__Map map = HD__MAP__INIT;
  map.offset = boxes[0].region.offset;
  map.bytes = boxes[0].span;
  map.access = HD__MAP__ACCESS__READ;
  if (transfer->writes)
    map.access = box_has_gaps(&boxes[0]) ? HD__MAP__ACCESS__WRITE : HD__MAP__ACCESS__DISCARD;
  const heddle_region *region = &boxes[0].region;
  Hd__Rows rows = HD__ROWS__INIT;
  rows.width = region->width;
  rows.height = region->height;
  rows.depth = region->depth;
  rows.row_pitch = region->row_pitch;
  rows.slice_pitch = region->slice_pitch;
  map.written = map.access == HD__MAP__ACCESS__WRITE ? &rows : NULL;
  return enqueue_host_copy(transfer->queue, transfer->buffer, &map, copy, after, done);
}

heddle_status heddle_enqueue_visit(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                   uint64_t bytes, heddle_access access,
                                   heddle_visit_callback *callback, void *context,
                                   const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(callback);
  ENTER(queue->object.connection);
  TRY(access_check(access));
  TRY(queue_make_room(queue));
  TRY(buffer_check_range(queue, buffer, offset, bytes));
  Hd__Map map = HD__MAP__INIT;
  map.offset = offset;
  map.bytes = bytes;
  map.access = (Hd__Map__Access)access;
  struct host_copy visit = {
      .visit = callback, .context = context, .target = buffer_address(buffer) + offset};
  return enqueue_host_copy(queue, buffer, &map, visit, after, done);
}

static heddle_status run_transfer(const struct transfer *transfer) {
  heddle_event *event;
  ENTER(transfer->queue->object.connection);
  TRY(connection_may_wait(entered));
  TRY(enqueue_transfer(transfer, NULL, &event));
  heddle_status status = event_wait(event, HEDDLE_FOREVER);
  object_drop(event);
  return status;
}

heddle_status heddle_read(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                          uint64_t bytes, void *host) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(host);
  heddle_region region = {.offset = offset, .width = bytes};
  return run_transfer(&(struct transfer){queue, buffer, &region, host, NULL, false});
}

heddle_status heddle_write(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                           uint64_t bytes, const void *host) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(host);
  heddle_region region = {.offset = offset, .width = bytes};
  return run_transfer(&(struct transfer){queue, buffer, &region, (void *)host, NULL, true});
}

heddle_status heddle_enqueue_read(heddle_queue *queue, heddle_buffer *buffer,
                                  const heddle_region *region, void *host,
                                  const heddle_region *host_region, const heddle_wait_list *after,
                                  heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(region);
  REQUIRE(host);
  ENTER(queue->object.connection);
  return enqueue_transfer(&(struct transfer){queue, buffer, region, host, host_region, false},
                          after, done);
}

heddle_status heddle_enqueue_write(heddle_queue *queue, heddle_buffer *buffer,
                                   const heddle_region *region, const void *host,
                                   const heddle_region *host_region, const heddle_wait_list *after,
                                   heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(region);
  REQUIRE(host);
  ENTER(queue->object.connection);
  return enqueue_transfer(
      &(struct transfer){queue, buffer, region, (void *)host, host_region, true}, after, done);
}

/* Walks the rows of both, which come in rising order. */
static bool boxes_overlap(const struct box *a, uint64_t a_base, const struct box *b,
                          uint64_t b_base) {
  for (uint64_t i = 0, j = 0; i < box_row_count(a) && j < box_row_count(b);) {
    uint64_t a_row = a_base + box_row_offset(a, i);
    uint64_t b_row = b_base + box_row_offset(b, j);
    if (a_row + a->region.width <= b_row)
      i++;
    else if (b_row + b->region.width <= a_row)
      j++;
    else
      return true;
  }
  return false;
}

/* `second` may be NULL. */
static heddle_status submit(heddle_queue *queue, Hd__Command *command, heddle_buffer *first,
                            heddle_buffer *second, const heddle_wait_list *after,
                            heddle_event **done) {
  heddle_event *event;
  TRY(queue_post(queue, command, after, done, &event));
  usage_add(event, first);
  usage_add(event, second);
  queue_send_soon(queue);
  return HEDDLE_OK;
}

static Hd__Place place_of(const heddle_buffer *buffer, const struct box *box) {
  Hd__Place place = HD__PLACE__INIT;
  place.buffer = buffer->object.id;
  place.offset = box->region.offset;
  place.row_pitch = box->region.row_pitch;
  place.slice_pitch = box->region.slice_pitch;
  return place;
}

heddle_status heddle_enqueue_copy(heddle_queue *queue, heddle_buffer *source,
                                  const heddle_region *source_region, heddle_buffer *target,
                                  const heddle_region *target_region, const heddle_wait_list *after,
                                  heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(source);
  REQUIRE(source_region);
  REQUIRE(target);
  REQUIRE(target_region);
  ENTER(queue->object.connection);
  struct box boxes[2];
  TRY(queue_make_room(queue));
  TRY(box_resolve_pair(source_region, target_region, boxes));
  TRY(buffer_check_use(queue, source, source_region->offset, boxes[0].span, false, "source"));
  TRY(buffer_check_use(queue, target, target_region->offset, boxes[1].span, true, "target"));
  if (source->root == target->root &&
      boxes_overlap(&boxes[0], source->offset, &boxes[1], target->offset))
    return fail(HEDDLE_INVALID, "the source and the target of a copy overlap");

  Hd__Place from = place_of(source, &boxes[0]);
  Hd__Place to = place_of(target, &boxes[1]);
  Hd__Copy copy = HD__COPY__INIT;
  copy.source = &from;
  copy.target = &to;
  copy.width = boxes[0].region.width;
  copy.height = boxes[0].region.height;
  copy.depth = boxes[0].region.depth;
  Hd__Command command = COMMAND(COPY, copy, &copy);
  return submit(queue, &command, source, target, after, done);
}

heddle_status heddle_enqueue_fill(heddle_queue *queue, heddle_buffer *buffer, uint64_t offset,
                                  uint64_t bytes, const void *pattern, size_t pattern_bytes,
                                  const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  REQUIRE(pattern);
  ENTER(queue->object.connection);
  TRY(queue_make_room(queue));
  TRY(buffer_check_use(queue, buffer, offset, bytes, true, "buffer"));
  if (!fill_valid(offset, bytes, pattern_bytes))
    return fail(HEDDLE_INVALID,
                "a pattern of %zu bytes cannot fill %" PRIu64 " bytes at offset %" PRIu64
                ": its size must be a power of two up to %d, and divide both",
                pattern_bytes, bytes, offset, MAX_PATTERN_BYTES);

  Hd__Fill fill = HD__FILL__INIT;
  fill.buffer = buffer->object.id;
  fill.offset = offset;
  fill.bytes = bytes;
  fill.pattern = (ProtobufCBinaryData){pattern_bytes, (uint8_t *)pattern};
  Hd__Command command = COMMAND(FILL, fill, &fill);
  return submit(queue, &command, buffer, NULL, after, done);
}

heddle_status heddle_enqueue_prefetch(heddle_queue *queue, heddle_buffer *buffer,
                                      const heddle_wait_list *after, heddle_event **done) {
  REQUIRE(queue);
  REQUIRE(buffer);
  ENTER(queue->object.connection);
  TRY(queue_make_room(queue));
  TRY(buffer_check_use(queue, buffer, 0, buffer->info.bytes, false, "buffer"));
  Hd__Command command = COMMAND(PREFETCH, prefetch, buffer->object.id);
  return submit(queue, &command, buffer, NULL, after, done);
}
