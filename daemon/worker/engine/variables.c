#include "daemon/worker/engine/variables.h"

#include "proto/base/alloc.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct store {
  uint64_t instance;
  device_buffer current; /* retained, so that it outlasts its job */
  struct store *next;
};

static struct store *stores;

static struct store *find_store(uint64_t instance) {
  struct store *store;
  LL_SEARCH_SCALAR(stores, store, instance, instance);
  return store;
}

static void make_pointers_stale(const Hd__Resumable *map, uint8_t *variables) {
  for (size_t i = 0; i < map->n_kept_pointers; i++) {
    uint64_t pointer;
    memcpy(&pointer, variables + map->kept_pointers[i], sizeof pointer);
    if (POINTER_OBJECT(pointer) > map->stale_object)
      pointer = POINTER_TO(map->stale_object);
    memcpy(variables + map->kept_pointers[i], &pointer, sizeof pointer);
  }
}

static bool copy_from(const struct arguments *arguments, device_buffer source) {
  struct host_views *views = arguments->variables.views;
  size_t bytes = arguments->map->shared_bytes;
  AUTO_FREE uint8_t *variables = xalloc(bytes, 1);
  if (!device_succeeded(device_read(views->device, source, 0, bytes, variables),
                        "read the program-scope variables"))
    return false;
  make_pointers_stale(arguments->map, variables);
  views->generation++;
  return device_succeeded(
      device_write(views->device, arguments->device_constants, 0, bytes, variables),
      "write the program-scope variables");
}

bool variables_take(const struct arguments *arguments) {
  if (!arguments->map->shared_bytes)
    return true;
  struct store *store = find_store(arguments->instance);
  if (!store) {
    store = xalloc(1, sizeof *store);
    store->instance = arguments->instance;
    LL_PREPEND(stores, store);
  } else if (store->current == arguments->device_constants) {
    return true;
  } else if (!copy_from(arguments, store->current)) {
    return false;
  }
  device_release_buffer(store->current);
  store->current = device_retain_buffer(arguments->device_constants);
  return true;
}

void variables_forget(uint64_t instance) {
  struct store *store = find_store(instance);
  if (!store)
    return;
  LL_DELETE(stores, store);
  device_release_buffer(store->current);
  free(store);
}
