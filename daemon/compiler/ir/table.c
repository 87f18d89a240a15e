#include "daemon/compiler/ir/table.h"

#include "proto/base/alloc.h"

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

struct table_entry {
  UT_hash_handle hh;
  max_align_t record[]; /* followed by the key and a NUL */
};

static void *find(const struct table *table, const void *key, size_t size) {
  struct table_entry *entry;
  HASH_FIND(hh, table->entries, key, (unsigned)size, entry);
  return entry ? entry->record : NULL;
}

static void *find_or_add(struct table *table, const void *key, size_t size) {
  void *record = find(table, key, size);
  if (record)
    return record;
  struct table_entry *entry =
      must(arena_alloc(&table->arena, sizeof *entry + table->record_size + size + 1));
  char *kept_key = memcpy((char *)entry->record + table->record_size, key, size);
  HASH_ADD_KEYPTR(hh, table->entries, kept_key, (unsigned)size, entry);
  return entry->record;
}

void *table_find_name(const struct table *table, const char *name) {
  return find(table, name, strlen(name));
}

void *table_at_name(struct table *table, const char *name) {
  return find_or_add(table, name, strlen(name));
}

void *table_find(const struct table *table, const void *address) {
  return find(table, &address, sizeof address);
}

void *table_at(struct table *table, const void *address) {
  return find_or_add(table, &address, sizeof address);
}

void table_visit_names(const struct table *table, void (*visit)(void *context, const char *name),
                       void *context) {
  for (const struct table_entry *entry = table->entries; entry; entry = entry->hh.next)
    visit(context, entry->hh.key);
}

void table_free(struct table *table) {
  HASH_CLEAR(hh, table->entries);
  arena_free(&table->arena);
}
