/* A hash table from strings or addresses to records of one size.
 *
 * The passes use it to attach what they know to LLVM's values. A record is made, zeroed, when its
 * key is first used, and never moves, so a pointer to it stays valid as the table grows. With a
 * record size of 0 the table is a set.
 *
 *   struct table uses = {.record_size = sizeof(unsigned)};
 *   ++*(unsigned *)table_at(&uses, value);
 *   table_free(&uses); */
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

/* Visits the keys of a table of names, in the order in which they were added. */
void table_visit_names(const struct table *table, void (*visit)(void *context, const char *name),
                       void *context);

void table_free(struct table *table);
