#include "client/lib/tune/testbed.h"

#include "client/lib/launch/kernel.h"
#include "client/lib/launch/launch.h"
#include "client/lib/link/queue.h"
#include "client/lib/link/remote.h"
#include "client/lib/memory/buffer.h"
#include "client/lib/memory/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct replica {
  heddle_buffer *original;
  void *contents; /* the original's, mapped */
  const heddle_argument_info *argument;
  heddle_buffer *parent; /* stands for all that the kernels use of the original's allocation */
  uint64_t parent_offset;
  heddle_buffer *buffer;
  heddle_buffer *spare; /* the first contents, for a device that has memory of its own */
  void *expected;       /* NULL if the reference leaves the first contents */
  bool changed;         /* since it was restored */
};

static struct replica *replica_for(const struct testbed *testbed, const heddle_buffer *buffer) {
  for (size_t i = 0; i < testbed->count; i++)
    if (testbed->replicas[i].original == buffer || testbed->replicas[i].buffer == buffer)
      return &testbed->replicas[i];
  return NULL;
}

static heddle_status list_buffers(struct testbed *testbed, const heddle_variants *variants) {
  size_t most = 1;
  for (size_t at = 0; at < variants->count; at++)
    most += variants->kernels[at]->binding_count;
  testbed->count = 0;
  testbed->replicas = calloc(most, sizeof *testbed->replicas);
  if (!testbed->replicas)
    return fail_no_memory();
  for (size_t at = 0; at < variants->count; at++) {
    const heddle_kernel *kernel = variants->kernels[at];
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
      heddle_buffer *buffer = kernel->bindings[i].buffer;
      if (!buffer)
        continue;
      const heddle_argument_info *argument = kernel->info->arguments[i];
      struct replica *known = replica_for(testbed, buffer);
      if (!known)
        testbed->replicas[testbed->count++] =
            (struct replica){.original = buffer, .argument = argument};
      else if (!known->argument->may_write && argument->may_write)
        known->argument = argument;
    }
  }
  return HEDDLE_OK;
}

/* Slices of one allocation overlap in the testbed as they do for the caller. */
static heddle_status find_parent(const struct testbed *testbed, struct replica *replica) {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (size_t i = 0; i < testbed->count; i++) {
    const struct replica *other = &testbed->replicas[i];
    if (other->original->root != replica->original->root)
      continue;
    start = MIN(start, other->original->offset);
    end = MAX(end, other->original->offset + other->original->info.bytes);
    if (other->parent)
      replica->parent = other->parent;
  }
  replica->parent_offset = replica->original->offset - start;
  return replica->parent
             ? HEDDLE_OK
             : heddle_buffer_create(testbed->connection, end - start, NULL, &replica->parent);
}

static heddle_status create_replica(const struct testbed *testbed, struct replica *replica) {
  const heddle_buffer_info *info = &replica->original->info;
  heddle_status status = heddle_map(testbed->caller, replica->original, 0, info->bytes,
                                    HEDDLE_MAP_READ, &replica->contents);
  if (status)
    return fail(status, "argument '%s': %s", replica->argument->name, heddle_error());
  TRY(find_parent(testbed, replica));
  return heddle_buffer_slice(replica->parent, replica->parent_offset, info->bytes, info->layout,
                             &replica->buffer);
}

heddle_status testbed_open(struct testbed *testbed, heddle_queue *queue,
                           const heddle_variants *variants) {
  const struct remote *remote = queue->object.connection->remote;
  const heddle_connect_options connect = HEDDLE_OPTIONS(
      heddle_connect_options, .url = queue->object.connection->url, .no_start = true,
      .token = remote ? remote->token : NULL, .ca_file = remote ? remote->ca_file : NULL);
  const heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {HEDDLE_PLACE_LIST, 1, queue->devices.ids});
  *testbed = (struct testbed){.caller = queue};
  TRY(heddle_queue_finish(queue));
  TRY(heddle_connect(&connect, &testbed->connection));
  TRY(heddle_queue_create(testbed->connection, &options, &testbed->queue));
  TRY(heddle_device_get(testbed->connection, queue->devices.ids[0], &testbed->device));
  TRY(list_buffers(testbed, variants));
  for (size_t i = 0; i < testbed->count; i++)
    TRY(create_replica(testbed, &testbed->replicas[i]));
  return HEDDLE_OK;
}

void testbed_close(struct testbed *testbed) {
  heddle_disconnect(testbed->connection);
  for (size_t i = 0; i < testbed->count; i++) {
    const struct replica *replica = &testbed->replicas[i];
    if (replica->contents)
      heddle_unmap(testbed->caller, replica->original, replica->contents);
    free(replica->expected);
  }
  free(testbed->replicas);
  *testbed = (struct testbed){0};
}

heddle_status testbed_bind(struct testbed *testbed, heddle_kernel *kernel,
                           const heddle_variants *variants, size_t position) {
  const heddle_variants own = {1, &variants->kernels[position]};
  ENTER(testbed->connection);
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const struct binding *given = variants_binding(&own, kernel, i);
    struct binding binding = *(given->set ? given : variants_binding(variants, kernel, i));
    const struct replica *replica = binding.buffer ? replica_for(testbed, binding.buffer) : NULL;
    binding.buffer = replica ? replica->buffer : NULL;
    TRY(kernel_bind_copy(kernel, i, binding));
  }
  return HEDDLE_OK;
}

static heddle_status restore(const struct testbed *testbed, struct replica *replica) {
  const heddle_region all = {.width = replica->original->info.bytes};
  const heddle_buffer_options first =
      HEDDLE_OPTIONS(heddle_buffer_options, .data = replica->contents);
  replica->changed = false;
  if (testbed->device->shares_memory || !replica->argument->may_write)
    return heddle_write(testbed->queue, replica->buffer, 0, all.width, replica->contents);
  if (!replica->spare)
    TRY(heddle_buffer_create(testbed->connection, all.width, &first, &replica->spare));
  return heddle_enqueue_copy(testbed->queue, replica->spare, &all, replica->buffer, &all, NULL,
                             NULL);
}

/* Whether the kernel may write, or else read, anything of the replica's allocation. */
static bool may_touch(const heddle_kernel *kernel, const struct replica *replica, bool writing) {
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const heddle_argument_info *argument = kernel->info->arguments[i];
    const heddle_buffer *buffer = kernel->bindings[i].buffer;
    if (buffer && buffer->root == replica->parent &&
        (writing ? argument->may_write : argument->may_read))
      return true;
  }
  return false;
}

heddle_status testbed_restore(struct testbed *testbed, const heddle_kernel *kernel, bool checked) {
  for (size_t i = 0; i < testbed->count; i++) {
    struct replica *replica = &testbed->replicas[i];
    if (!testbed->loaded || (replica->changed && (checked || may_touch(kernel, replica, false))))
      TRY(restore(testbed, replica));
    replica->changed |= may_touch(kernel, replica, true);
  }
  testbed->loaded = true;
  return heddle_queue_finish(testbed->queue);
}

void testbed_distrust(struct testbed *testbed) {
  testbed->loaded = false;
  for (size_t i = 0; i < testbed->count; i++) {
    heddle_buffer_release(testbed->replicas[i].spare);
    testbed->replicas[i].spare = NULL;
  }
}

heddle_status testbed_adopt(struct testbed *testbed) {
  for (size_t i = 0; i < testbed->count; i++) {
    struct replica *replica = &testbed->replicas[i];
    uint64_t bytes = replica->original->info.bytes;
    free(replica->expected);
    replica->expected = replica->changed ? malloc(bytes) : NULL;
    if (replica->changed && !replica->expected)
      return fail_no_memory();
    if (replica->changed)
      TRY(heddle_read(testbed->queue, replica->buffer, 0, bytes, replica->expected));
  }
  return HEDDLE_OK;
}

/* An image holds pixels, whatever the kernel calls it. */
static heddle_type element_of(const struct replica *replica) {
  const heddle_image *image = image_of(replica->original);
  const heddle_format_info *format;
  if (!replica->argument->image || !image || heddle_format_describe(image->format, &format))
    return *replica->argument->type;
  return (heddle_type){.kind = HEDDLE_TYPE_VECTOR,
                       .scalar = format->scalar,
                       .size = format->pixel_bytes,
                       .count = format->lanes};
}

heddle_status testbed_compare(struct testbed *testbed, struct tolerance tolerance) {
  for (size_t i = 0; i < testbed->count; i++) {
    const struct replica *replica = &testbed->replicas[i];
    if (!replica->changed && !replica->expected)
      continue;
    const heddle_type element = element_of(replica);
    uint64_t bytes = replica->original->info.bytes;
    void *actual;
    TRY(heddle_map(testbed->queue, replica->buffer, 0, bytes, HEDDLE_MAP_READ, &actual));
    heddle_status status = contents_compare(
        replica->argument->name, &element, actual,
        replica->expected ? replica->expected : replica->contents, bytes, tolerance);
    TRY(heddle_unmap(testbed->queue, replica->buffer, actual));
    TRY(status);
  }
  return HEDDLE_OK;
}
