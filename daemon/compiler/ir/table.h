/* A hash table from strings or addresses to records of one size, which never move. */
#pragma once

#include "proto/base/arena.h"

/* Set `record_size` and zero the rest. */
struct table {
  size_t record_size;
  struct table_entry *entries;
  struct arena arena;
};

/* The `find` calls give NULL for a new key; the others add a zeroed record. */
void *table_find_name(const struct table *table, const char *name);
void *table_at_name(struct table *table, const char *name);
void *table_find(const struct table *table, const void *address);
void *table_at(struct table *table, const void *address);

void table_free(struct table *table);
