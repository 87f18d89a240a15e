#include "daemon/worker/engine/slots.h"

#include "daemon/worker/engine/pages.h"
#include "daemon/worker/engine/run_state.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { GROWTH = 4, MAX_WINDOW = 1 << 26 };

static struct sized_buffer caches[SLOT_ARRAYS];

static void drop_views(struct slots *slots) {
  for (size_t i = 0; i < SLOT_ARRAYS; i++)
    host_view_free(&slots->arrays[i].view);
  for (size_t i = 0; i < slots->column_count; i++) {
    if (slots->columns[i])
      host_view_free(slots->columns[i]);
    free(slots->columns[i]);
    slots->columns[i] = NULL;
  }
}

static bool enlarge(const struct slots *slots, struct slot_array *array, size_t bytes,
                    size_t kept_bytes) {
  const struct device *device = slots->views->device;
  if (slots->layout->shared)
    array->pages = pages_reserve_dense(bytes);
  device_buffer larger;
  device_error error = device_allocate(device, bytes, array->pages, &larger);
  if (!error && kept_bytes)
    error = device_enqueue_copy(device, array->buffer.handle, 0, larger, 0, kept_bytes, NULL);
  device_release_buffer(array->buffer.handle);
  array->buffer = (struct sized_buffer){larger, bytes};
  return device_succeeded(error, "make room for the threads; fewer --active-groups need less");
}

bool slots_reserve(struct slots *slots, uint64_t end, uint32_t used_end) {
  if (end <= slots->capacity)
    return true;
  host_views_write_back(slots->views);
  drop_views(slots);
  slots->capacity = (uint32_t)MIN(MAX(end, (uint64_t)GROWTH * slots->capacity), slots->window);
  for (size_t i = 0; i < SLOT_ARRAYS; i++) {
    struct slot_array *array = &slots->arrays[i];
    size_t bytes = MAX(slots->capacity * array->slot_bytes, 1);
    if (bytes > array->buffer.bytes && !enlarge(slots, array, bytes, used_end * array->slot_bytes))
      return false;
    array->view = slots->layout->shared ? host_view_of_pages(array->pages)
                                        : host_view_of_buffer(slots->views, array->buffer.handle,
                                                              bytes, (struct stripe){0});
  }
  return true;
}

uint64_t slots_bytes_each(const struct slots *slots) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < SLOT_ARRAYS; i++)
    bytes += slots->arrays[i].slot_bytes;
  return bytes;
}

bool slots_create(struct slots *slots, const struct launch_facts *facts,
                  const struct layout *layout, struct host_views *views, uint64_t budget,
                  uint64_t active_groups) {
  *slots = (struct slots){.layout = layout, .views = views};
  slots->arrays[SLOT_WORDS].slot_bytes = layout->slot_threads * sizeof(uint32_t);
  slots->arrays[SLOT_FRAMES].slot_bytes = layout->slot_threads * layout->frame_bytes;
  slots->arrays[SLOT_LOCALS].slot_bytes = layout->local_bytes;
  uint64_t each = slots_bytes_each(slots);
  uint64_t limit = MIN(budget, views->device->max_buffer_bytes);
  uint64_t fit = limit / (each + sizeof(struct slot));
  if (!fit)
    return fail_with(HD__STATUS__LIMIT,
                     "one group of %s needs %" PRIu64 " bytes to be resumable, and the budget is "
                     "%" PRIu64 "\nuse smaller groups, or raise the daemon's resumable_memory",
                     facts->map->kernel, each, limit);
  fit = MIN(MIN(fit, MAX_WINDOW), facts->groups);
  slots->window = (uint32_t)(active_groups ? MIN(fit, active_groups) : fit);
  slots->column_count = layout->frame_bytes / FRAME_GRANULE;
  slots->columns = xalloc(slots->column_count, sizeof(struct host_view *));
  for (size_t i = 0; i < SLOT_ARRAYS && !layout->shared; i++)
    slots->arrays[i].buffer = buffer_cache_take(&caches[i]);
  return slots_reserve(slots, layout->shared ? slots->window : layout->max_launch_groups, 0);
}

void slots_free(struct slots *slots) {
  drop_views(slots);
  for (size_t i = 0; i < SLOT_ARRAYS; i++) {
    struct slot_array *array = &slots->arrays[i];
    if (array->pages)
      device_release_buffer(array->buffer.handle);
    else
      buffer_cache_put(&caches[i], array->buffer);
    pages_release(array->pages, array->buffer.bytes);
  }
  free((void *)slots->columns);
}

static struct range part_of(uint32_t slot, size_t slot_bytes) {
  return (struct range){slot * slot_bytes, (slot + UINT64_C(1)) * slot_bytes};
}

const uint32_t *slots_words(struct slots *slots, uint32_t slot) {
  struct slot_array *words = &slots->arrays[SLOT_WORDS];
  struct range part = part_of(slot, words->slot_bytes);
  return (const uint32_t *)(host_view_read(&words->view, part) + part.start);
}

uint32_t *slots_change_words(struct slots *slots, uint32_t slot) {
  struct slot_array *words = &slots->arrays[SLOT_WORDS];
  struct range part = part_of(slot, words->slot_bytes);
  return (uint32_t *)(host_view_change(&words->view, part) + part.start);
}

/* The view of one granule of every frame. If two threads make it at once, one gives way. */
static struct host_view *column_view(struct slots *slots, uint64_t granule) {
  const struct layout *layout = slots->layout;
  struct host_view *known = slots->columns[granule];
  if (known)
    return known;
  size_t row_bytes = (size_t)layout->interleave * FRAME_GRANULE;
  struct host_view *made = xalloc(1, sizeof *made);
  *made = host_view_of_buffer(
      slots->views, slots->arrays[SLOT_FRAMES].buffer.handle,
      (size_t)slots->capacity * layout->slot_threads * FRAME_GRANULE,
      (struct stripe){granule * row_bytes, row_bytes, layout->interleave * layout->frame_bytes});
  if (atomic_compare_exchange_strong(&slots->columns[granule], &known, made))
    return made;
  host_view_free(made);
  free(made);
  return known;
}

struct frame_column slots_column(struct slots *slots, uint32_t slot, uint64_t offset,
                                 bool to_change) {
  const struct slot_array *frames = &slots->arrays[SLOT_FRAMES];
  if (slots->layout->shared)
    return (struct frame_column){frames->pages + slot * frames->slot_bytes + offset,
                                 slots->layout->frame_bytes};
  struct host_view *view = column_view(slots, offset / FRAME_GRANULE);
  struct range part = part_of(slot, (size_t)slots->layout->slot_threads * FRAME_GRANULE);
  const uint8_t *all = to_change ? host_view_change(view, part) : host_view_read(view, part);
  return (struct frame_column){all + part.start + offset % FRAME_GRANULE, FRAME_GRANULE};
}

void slots_clear_instrument_locals(struct slots *slots, uint32_t slot) {
  struct slot_array *locals = &slots->arrays[SLOT_LOCALS];
  struct range part = part_of(slot, locals->slot_bytes);
  part.start += slots->layout->instrument_locals_at;
  memset(host_view_change(&locals->view, part) + part.start, 0, range_size(part));
}
