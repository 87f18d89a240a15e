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

struct stand_in {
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

static struct stand_in *stand_in_for(const struct stage *stage, const heddle_buffer *buffer) {
  for (size_t i = 0; i < stage->count; i++)
    if (stage->stand_ins[i].original == buffer || stage->stand_ins[i].buffer == buffer)
      return &stage->stand_ins[i];
  return NULL;
}

static heddle_status list_buffers(struct stage *stage, const heddle_variants *variants) {
  size_t most = 1;
  for (size_t at = 0; at < variants->count; at++)
    most += variants->kernels[at]->binding_count;
  stage->count = 0;
  stage->stand_ins = calloc(most, sizeof *stage->stand_ins);
  if (!stage->stand_ins)
    return fail_no_memory();
  for (size_t at = 0; at < variants->count; at++) {
    const heddle_kernel *kernel = variants->kernels[at];
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
      heddle_buffer *buffer = kernel->bindings[i].buffer;
      if (!buffer)
        continue;
      const heddle_argument_info *argument = kernel->info->arguments[i];
      struct stand_in *known = stand_in_for(stage, buffer);
      if (!known)
        stage->stand_ins[stage->count++] =
            (struct stand_in){.original = buffer, .argument = argument};
      else if (!known->argument->may_write && argument->may_write)
        known->argument = argument;
    }
  }
  return HEDDLE_OK;
}

/* Slices of one allocation overlap on the stage as they do for the caller. */
static heddle_status find_parent(const struct stage *stage, struct stand_in *stand_in) {
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (size_t i = 0; i < stage->count; i++) {
    const struct stand_in *other = &stage->stand_ins[i];
    if (other->original->root != stand_in->original->root)
      continue;
    start = MIN(start, other->original->offset);
    end = MAX(end, other->original->offset + other->original->info.bytes);
    if (other->parent)
      stand_in->parent = other->parent;
  }
  stand_in->parent_offset = stand_in->original->offset - start;
  return stand_in->parent
             ? HEDDLE_OK
             : heddle_buffer_create(stage->connection, end - start, NULL, &stand_in->parent);
}

static heddle_status create_stand_in(const struct stage *stage, struct stand_in *stand_in) {
  const heddle_buffer_info *info = &stand_in->original->info;
  heddle_status status = heddle_map(stage->caller, stand_in->original, 0, info->bytes,
                                    HEDDLE_MAP_READ, &stand_in->contents);
  if (status)
    return fail(status, "argument '%s': %s", stand_in->argument->name, heddle_error());
  TRY(find_parent(stage, stand_in));
  return heddle_buffer_slice(stand_in->parent, stand_in->parent_offset, info->bytes, info->layout,
                             &stand_in->buffer);
}

heddle_status stage_open(struct stage *stage, heddle_queue *queue,
                         const heddle_variants *variants) {
  const struct remote *remote = queue->object.connection->remote;
  const heddle_connect_options connect = HEDDLE_OPTIONS(
      heddle_connect_options, .url = queue->object.connection->url, .no_start = true,
      .token = remote ? remote->token : NULL, .ca_file = remote ? remote->ca_file : NULL);
  const heddle_queue_options options =
      HEDDLE_OPTIONS(heddle_queue_options, .devices = {HEDDLE_PLACE_LIST, 1, queue->devices.ids});
  *stage = (struct stage){.caller = queue};
  TRY(heddle_queue_finish(queue));
  TRY(heddle_connect(&connect, &stage->connection));
  TRY(heddle_queue_create(stage->connection, &options, &stage->queue));
  TRY(heddle_device_get(stage->connection, queue->devices.ids[0], &stage->device));
  TRY(list_buffers(stage, variants));
  for (size_t i = 0; i < stage->count; i++)
    TRY(create_stand_in(stage, &stage->stand_ins[i]));
  return HEDDLE_OK;
}

void stage_close(struct stage *stage) {
  heddle_disconnect(stage->connection);
  for (size_t i = 0; i < stage->count; i++) {
    const struct stand_in *stand_in = &stage->stand_ins[i];
    if (stand_in->contents)
      heddle_unmap(stage->caller, stand_in->original, stand_in->contents);
    free(stand_in->expected);
  }
  free(stage->stand_ins);
  *stage = (struct stage){0};
}

heddle_status stage_bind(struct stage *stage, heddle_kernel *kernel,
                         const heddle_variants *variants, size_t position) {
  const heddle_variants own = {1, &variants->kernels[position]};
  ENTER(stage->connection);
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const struct binding *given = variants_binding(&own, kernel, i);
    struct binding binding = *(given->set ? given : variants_binding(variants, kernel, i));
    const struct stand_in *stand_in = binding.buffer ? stand_in_for(stage, binding.buffer) : NULL;
    binding.buffer = stand_in ? stand_in->buffer : NULL;
    TRY(kernel_bind_copy(kernel, i, binding));
  }
  return HEDDLE_OK;
}

static heddle_status restore(const struct stage *stage, struct stand_in *stand_in) {
  const heddle_region all = {.width = stand_in->original->info.bytes};
  const heddle_buffer_options first =
      HEDDLE_OPTIONS(heddle_buffer_options, .data = stand_in->contents);
  stand_in->changed = false;
  if (stage->device->shares_memory || !stand_in->argument->may_write)
    return heddle_write(stage->queue, stand_in->buffer, 0, all.width, stand_in->contents);
  if (!stand_in->spare)
    TRY(heddle_buffer_create(stage->connection, all.width, &first, &stand_in->spare));
  return heddle_enqueue_copy(stage->queue, stand_in->spare, &all, stand_in->buffer, &all, NULL,
                             NULL);
}

/* Whether the kernel may write, or else read, anything of the stand-in's allocation. */
static bool may_touch(const heddle_kernel *kernel, const struct stand_in *stand_in, bool writing) {
  for (uint32_t i = 0; i < kernel->binding_count; i++) {
    const heddle_argument_info *argument = kernel->info->arguments[i];
    const heddle_buffer *buffer = kernel->bindings[i].buffer;
    if (buffer && buffer->root == stand_in->parent &&
        (writing ? argument->may_write : argument->may_read))
      return true;
  }
  return false;
}

heddle_status stage_restore(struct stage *stage, const heddle_kernel *kernel, bool checked) {
  for (size_t i = 0; i < stage->count; i++) {
    struct stand_in *stand_in = &stage->stand_ins[i];
    if (!stage->loaded || (stand_in->changed && (checked || may_touch(kernel, stand_in, false))))
      TRY(restore(stage, stand_in));
    stand_in->changed |= may_touch(kernel, stand_in, true);
  }
  stage->loaded = true;
  return heddle_queue_finish(stage->queue);
}

void stage_distrust(struct stage *stage) {
  stage->loaded = false;
  for (size_t i = 0; i < stage->count; i++) {
    heddle_buffer_release(stage->stand_ins[i].spare);
    stage->stand_ins[i].spare = NULL;
  }
}

heddle_status stage_adopt(struct stage *stage) {
  for (size_t i = 0; i < stage->count; i++) {
    struct stand_in *stand_in = &stage->stand_ins[i];
    uint64_t bytes = stand_in->original->info.bytes;
    free(stand_in->expected);
    stand_in->expected = stand_in->changed ? malloc(bytes) : NULL;
    if (stand_in->changed && !stand_in->expected)
      return fail_no_memory();
    if (stand_in->changed)
      TRY(heddle_read(stage->queue, stand_in->buffer, 0, bytes, stand_in->expected));
  }
  return HEDDLE_OK;
}

/* An image holds pixels, whatever the kernel calls it. */
static heddle_type element_of(const struct stand_in *stand_in) {
  const heddle_image *image = image_of(stand_in->original);
  const heddle_format_info *format;
  if (!stand_in->argument->image || !image || heddle_format_describe(image->format, &format))
    return *stand_in->argument->type;
  return (heddle_type){.kind = HEDDLE_TYPE_VECTOR,
                       .scalar = format->scalar,
                       .size = format->pixel_bytes,
                       .count = format->lanes};
}

heddle_status stage_compare(struct stage *stage, struct tolerance tolerance) {
  for (size_t i = 0; i < stage->count; i++) {
    const struct stand_in *stand_in = &stage->stand_ins[i];
    if (!stand_in->changed && !stand_in->expected)
      continue;
    const heddle_type element = element_of(stand_in);
    uint64_t bytes = stand_in->original->info.bytes;
    void *actual;
    TRY(heddle_map(stage->queue, stand_in->buffer, 0, bytes, HEDDLE_MAP_READ, &actual));
    heddle_status status = contents_compare(
        stand_in->argument->name, &element, actual,
        stand_in->expected ? stand_in->expected : stand_in->contents, bytes, tolerance);
    TRY(heddle_unmap(stage->queue, stand_in->buffer, actual));
    TRY(status);
  }
  return HEDDLE_OK;
}
