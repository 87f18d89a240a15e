/* The room on the device for unfinished groups. Shared pages are reserved for the whole window, and
 * cost nothing until they are used. Other memory starts at one launch's worth, and grows. */
#include "daemon/worker/engine/engine.h"

#include <inttypes.h>
#include <sys/param.h>

enum { STORES = 3, GROWTH = 4, MAX_WINDOW = 1 << 26 };

static struct spare spares[STORES];

static struct store *store_at(struct machine *machine, size_t index) {
  struct store *stores[STORES] = {&machine->slots.words, &machine->slots.frames,
                                  &machine->slots.locals};
  return stores[index];
}

static void drop_mirrors(struct machine *machine) {
  struct slots *slots = &machine->slots;
  for (size_t i = 0; i < STORES; i++)
    mirror_free(&store_at(machine, i)->mirror);
  for (size_t i = 0; slots->columns && i < machine->facts.map->frame_bytes / FRAME_GRANULE; i++) {
    if (slots->columns[i])
      mirror_free(slots->columns[i]);
    free(slots->columns[i]);
    slots->columns[i] = NULL;
  }
}

static bool enlarge(struct machine *machine, size_t index, size_t bytes) {
  struct store *store = store_at(machine, index);
  size_t kept = machine->slots.end * store->slot_bytes;
  cl_int error;
  if (machine->shared)
    store->pages = pages_reserve_dense(bytes);
  cl_mem larger =
      clCreateBuffer(machine->cl->context, store->pages ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE,
                     bytes, store->pages, &error);
  if (!error && kept)
    error =
        clEnqueueCopyBuffer(machine->cl->queue, store->buffer, larger, 0, 0, kept, 0, NULL, NULL);
  if (store->buffer)
    clReleaseMemObject(store->buffer);
  store->buffer = larger;
  store->buffer_bytes = bytes;
  return cl_succeeded(error, "make room for the threads; fewer --active-groups need less");
}

bool slots_reserve(struct machine *machine, uint64_t end) {
  struct slots *slots = &machine->slots;
  if (end <= slots->capacity)
    return true;
  mirrors_write_back(&machine->mirrors);
  drop_mirrors(machine);
  slots->capacity = (uint32_t)MIN(MAX(end, (uint64_t)GROWTH * slots->capacity), slots->window);
  for (size_t i = 0; i < STORES; i++) {
    struct store *store = store_at(machine, i);
    size_t bytes = MAX(slots->capacity * store->slot_bytes, 1);
    if (bytes > store->buffer_bytes && !enlarge(machine, i, bytes))
      return false;
    store->mirror = machine->shared
                        ? mirror_share(store->pages)
                        : mirror_copy(&machine->mirrors, store->buffer, bytes, (struct layout){0});
  }
  return true;
}

bool slots_create(struct machine *machine, uint64_t budget, uint64_t active_groups) {
  struct slots *slots = &machine->slots;
  uint64_t each = slot_bytes(slots);
  uint64_t fit = MIN(budget, machine->largest_buffer) / (each + sizeof(struct slot));
  if (!fit)
    return refuse(HD__STATUS__LIMIT,
                  "one group of %s needs %" PRIu64 " bytes to be resumable, and the budget is "
                  "%" PRIu64 "\nuse smaller groups, or raise the daemon's resumable_memory",
                  machine->facts.map->kernel, each, MIN(budget, machine->largest_buffer));
  fit = MIN(MIN(fit, MAX_WINDOW), machine->facts.groups);
  slots->window = (uint32_t)(active_groups ? MIN(fit, active_groups) : fit);
  slots->items = pages_reserve(slots->window * sizeof *slots->items);
  slots->by_group = pages_reserve(machine->facts.groups * sizeof *slots->by_group);
  slots->columns = xalloc(machine->facts.map->frame_bytes / FRAME_GRANULE, sizeof(struct mirror *));
  ranges_add(&slots->free, (struct range){0, slots->window});
  for (size_t i = 0; i < STORES && !machine->shared; i++)
    spare_take(&spares[i], &store_at(machine, i)->buffer, &store_at(machine, i)->buffer_bytes);
  return slots_reserve(machine, machine->shared ? slots->window : machine->most_in_launch);
}

void slots_free(struct machine *machine) {
  struct slots *slots = &machine->slots;
  drop_mirrors(machine);
  for (size_t i = 0; i < STORES; i++) {
    struct store *store = store_at(machine, i);
    if (!store->pages)
      spare_leave(&spares[i], store->buffer, store->buffer_bytes);
    else if (store->buffer)
      clReleaseMemObject(store->buffer);
    pages_release(store->pages, store->buffer_bytes);
  }
  pages_release(slots->items, slots->window * sizeof *slots->items);
  pages_release(slots->by_group, machine->facts.groups * sizeof *slots->by_group);
  free((void *)slots->columns);
  ranges_clear(&slots->free);
}

void slot_occupy(struct machine *machine, uint32_t slot, uint64_t group, uint32_t tally) {
  struct slots *slots = &machine->slots;
  slots->items[slot].group = group;
  slots->items[slot].tally = tally;
  slots->by_group[group] = slot + 1;
  slots->used++;
  slots->end = MAX(slots->end, slot + 1);
  ranges_remove(&slots->free, (struct range){slot, slot + UINT64_C(1)});
}

void slot_retire(struct machine *machine, uint32_t slot) {
  struct slots *slots = &machine->slots;
  slots->by_group[slots->items[slot].group] = 0;
  slots->items[slot].tally = 0;
  slots->used--;
  ranges_add(&slots->free, (struct range){slot, slot + UINT64_C(1)});
}
