#include "client/lib/link/result.h"

#include "client/lib/link/error.h"

#include <stdalign.h>
#include <stdlib.h>

struct result {
  struct arena arena;
  alignas(max_align_t) char body[];
};

static struct result *result_of(const void *body) {
  return (struct result *)((const char *)body - offsetof(struct result, body));
}

void *result_new(size_t size, struct arena *arena) {
  struct result *result = calloc(1, sizeof *result + size);
  if (!result) {
    arena_free(arena);
    return NULL;
  }
  result->arena = *arena;
  *arena = (struct arena){0};
  return result->body;
}

struct arena *result_arena(void *result) {
  return &result_of(result)->arena;
}

void *item_pointers(struct arena *arena, size_t count, size_t size) {
  void **pointers = arena_array(arena, count, sizeof *pointers);
  char *items = arena_array(arena, count, size);
  if (!pointers || !items)
    return NULL;
  for (size_t i = 0; i < count; i++)
    pointers[i] = items + i * size;
  return pointers;
}

heddle_status result_abandon(void *result) {
  heddle_free(result);
  return fail_no_memory();
}

void heddle_free(const void *result) {
  if (!result)
    return;
  struct result *whole = result_of(result);
  arena_free(&whole->arena);
  free(whole);
}
