#include "daemon/worker/expr/symbols.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"

#include <stdlib.h>
#include <sys/param.h>

const char *const state_names[STATES] = {"active",      "divergent", "blocked", "faulted",
                                         "not-started", "completed", "unused"};

static struct type import_type(const struct type *types, const Hd__Type *from) {
  struct type type = {TYPE_OPAQUE, from->name, from->size, .scalar = U64, .lanes = 1};
  if (from->pointee) {
    type.kind = TYPE_POINTER;
    type.size = sizeof(datum);
    type.element = &types[from->pointee - 1];
  } else if (from->kind == HD__TYPE__KIND__SCALAR || from->kind == HD__TYPE__KIND__VECTOR) {
    unsigned lanes = from->kind == HD__TYPE__KIND__VECTOR ? (unsigned)from->count : 1;
    const struct type *number = number_type((enum scalar)from->scalar, lanes);
    type = number ? *number : type;
    /* "unsigned int" and "real" stay as the source has them. */
    type.name = from->name;
  } else if (from->kind == HD__TYPE__KIND__ARRAY) {
    type.kind = TYPE_ARRAY;
    type.count = from->count;
    type.element = &types[from->element];
  } else if (from->kind != HD__TYPE__KIND__OPAQUE) {
    type.kind = TYPE_STRUCT;
    type.declaration = from;
  }
  return type;
}

static int compare_texts(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static uint32_t text_index(const struct symbols *symbols, const char *text) {
  const char **found =
      bsearch(&text, symbols->texts, symbols->text_count, sizeof text, compare_texts);
  return (uint32_t)(found - symbols->texts);
}

static void list_texts(struct symbols *symbols, struct arena *arena) {
  const Hd__Resumable *map = symbols->map;
  const char **texts =
      must(arena_array(arena, STATES + map->n_files + map->n_scopes, sizeof *texts));
  size_t count = 0;
  for (size_t i = 0; i < STATES; i++)
    texts[count++] = state_names[i];
  for (size_t i = 0; i < map->n_files; i++)
    texts[count++] = map->files[i];
  for (size_t i = 0; i < map->n_scopes; i++)
    texts[count++] = map->scopes[i]->function;
  qsort(texts, count, sizeof *texts, compare_texts);
  for (size_t i = 0; i < count; i++)
    if (!i || !equal(texts[i], texts[symbols->text_count - 1]))
      texts[symbols->text_count++] = texts[i];
  symbols->texts = texts;

  for (size_t i = 0; i < STATES; i++)
    symbols->state_texts[i] = text_index(symbols, state_names[i]);
  symbols->locations = must(arena_array(arena, map->n_points, sizeof *symbols->locations));
  for (size_t i = 1; i < map->n_points; i++) {
    const Hd__Point *point = map->points[i];
    const Hd__Scope *function = map->scopes[function_scope(map, point->scope)];
    symbols->locations[i] =
        (struct source_location){point->line, text_index(symbols, map->files[point->file]),
                                 text_index(symbols, function->function)};
  }
}

static void measure_grid(struct symbols *symbols, struct arena *arena) {
  const struct grid *grid = &symbols->facts->grid;
  symbols->vector_width = MAX(symbols->facts->vector_width, 1);
  symbols->padded_size =
      howmany(symbols->facts->group_size, symbols->vector_width) * symbols->vector_width;
  symbols->has_partial_groups = grid_has_partial_groups(grid);
  uint64_t stride = 1;
  for (int axis = 0; axis < 3; axis++) {
    symbols->groups[axis] = grid_groups_on(grid, axis);
    symbols->local_ids[axis] = must(arena_array(arena, symbols->padded_size, sizeof(uint32_t)));
    for (uint32_t local = 0; local < symbols->facts->group_size; local++)
      symbols->local_ids[axis][local] = (uint32_t)(local / stride % grid->local[axis]);
    stride *= grid->local[axis];
  }
}

void symbols_init(struct symbols *symbols, const struct launch_facts *facts, struct arena *arena) {
  const Hd__Resumable *map = facts->map;
  *symbols = (struct symbols){.facts = facts, .map = map};
  symbols->types = must(arena_array(arena, map->n_types + 1, sizeof *symbols->types));
  for (size_t i = 0; i < map->n_types; i++)
    symbols->types[i] = import_type(symbols->types, map->types[i]);
  list_texts(symbols, arena);
  measure_grid(symbols, arena);
}

struct place place_of_point(const struct symbols *symbols, uint32_t point) {
  const Hd__Point *at = symbols->map->points[point];
  return point ? (struct place){at->scope, at->order} : (struct place){0};
}

struct candidates symbols_named(const struct symbols *symbols, const char *name,
                                struct arena *arena) {
  const Hd__Resumable *map = symbols->map;
  size_t count = 0;
  for (size_t i = 0; i < map->n_variables; i++)
    count += equal(map->variables[i]->name, name);
  struct candidates found = {must(arena_array(arena, count + 1, sizeof *found.items)), 0};
  for (size_t i = 0; found.count < count; i++)
    if (equal(map->variables[i]->name, name))
      found.items[found.count++] = map->variables[i];
  return found;
}

/* The next scope whose variables `scope` sees. */
static uint32_t outer_scope(const struct symbols *symbols, uint32_t scope) {
  const Hd__Scope *inner = symbols->map->scopes[scope];
  return *inner->function ? 0 : inner->parent;
}

static bool declared_by(const Hd__Variable *variable, struct place place) {
  return variable->scope == place.scope && (!place.scope || variable->order < place.order);
}

const Hd__Variable *symbols_resolve(const struct symbols *symbols, struct candidates candidates,
                                    struct place place) {
  for (;; place.scope = outer_scope(symbols, place.scope)) {
    for (size_t i = candidates.count; i--;)
      if (declared_by(candidates.items[i], place))
        return candidates.items[i];
    if (!place.scope)
      return NULL;
  }
}

const Hd__Variable **symbols_visible(const struct symbols *symbols, struct place place,
                                     struct arena *arena) {
  const Hd__Resumable *map = symbols->map;
  const Hd__Variable **list = must(arena_array(arena, map->n_variables + 1, sizeof *list));
  const Hd__Variable **first = list + map->n_variables;
  for (;; place.scope = outer_scope(symbols, place.scope)) {
    for (size_t i = map->n_variables; i--;) {
      if (!declared_by(map->variables[i], place))
        continue;
      const Hd__Variable **inner = first;
      while (*inner && !equal((*inner)->name, map->variables[i]->name))
        inner++;
      if (!*inner)
        *--first = map->variables[i];
    }
    if (!place.scope)
      return first;
  }
}
