#include "daemon/heddled/cache/store.h"

#include "proto/base/alloc.h"
#include "proto/transport/frame.h"
#include "proto/transport/mbedtls_compat.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY_SUFFIX ".entry"
#define DRIVER_LINK "driver"
#define DRIVER_PREFIX "driver-"

/* What a killed daemon left behind is removed when it is this old. */
enum { LEFTOVER_SECONDS = 3600 };

struct header {
  char magic[16]; /* names the format's version */
  struct key key;
  uint8_t checksum[32];
};

static struct header header_for(const struct key *key, const uint8_t *body, size_t size) {
  struct header header = {.magic = "heddle-cache-1\n", .key = *key};
  mbedtls_sha256(body, size, header.checksum, 0);
  return header;
}

struct key_text key_text(const struct key *key) {
  struct key_text text;
  for (size_t i = 0; i < sizeof key->bytes; i++)
    snprintf(text.digits + 2 * i, 3, "%02x", key->bytes[i]);
  return text;
}

static char *entry_path(const char *directory, const struct key *key) {
  return xformat("%s/%s" ENTRY_SUFFIX, directory, key_text(key).digits);
}

/* Returns NULL if the file is not a sound entry. */
static Hd__CacheEntry *parse_entry(FILE *file, struct key *key, struct arena *arena) {
  struct stat status;
  struct header header;
  if (fstat(fileno(file), &status) < 0 || status.st_size > 2 * FRAME_MAX_BYTES ||
      fread(&header, sizeof header, 1, file) != 1)
    return NULL;
  size_t size = (size_t)status.st_size - sizeof header;
  AUTO_FREE uint8_t *body = xalloc(size, 1);
  if (fread(body, 1, size, file) != size)
    return NULL;
  struct header expected = header_for(&header.key, body, size);
  *key = header.key;
  return memcmp(&header, &expected, sizeof header) == 0
             ? arena_unpack(arena, &hd__cache_entry__descriptor, body, size)
             : NULL;
}

Hd__CacheEntry *store_read(const char *directory, const struct key *key, struct arena *arena) {
  AUTO_FREE char *path = entry_path(directory, key);
  FILE *file = fopen(path, "re");
  if (!file)
    return NULL;
  struct key found;
  Hd__CacheEntry *entry = parse_entry(file, &found, arena);
  if (entry && memcmp(&found, key, sizeof found) == 0) {
    futimens(fileno(file), NULL);
  } else {
    entry = NULL;
    remove_tree(path);
    store_abandon_driver_directory(directory);
  }
  fclose(file);
  return entry;
}

bool store_write(const char *directory, const struct key *key, const uint8_t *packed, size_t size) {
  AUTO_FREE char *path = entry_path(directory, key);
  AUTO_FREE char *temporary = xformat("%s/tmp-XXXXXX", directory);
  int descriptor = mkostemp(temporary, O_CLOEXEC);
  if (descriptor < 0)
    return false;
  FILE *file = must(fdopen(descriptor, "w"));
  struct header header = header_for(key, packed, size);
  bool written = fwrite(&header, sizeof header, 1, file) == 1 && fwrite(packed, size, 1, file) == 1;
  if (fclose(file) == 0 && written && rename(temporary, path) == 0)
    return true;
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

bool make_directories(const char *path) {
  AUTO_FREE char *partial = xformat("%s/", path);
  for (char *slash = partial; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    if (mkdir(partial, S_IRWXU) < 0 && errno != EEXIST)
      return false;
    *slash = '/';
  }
  return true;
}

/* Returns the bytes in a tree's files. Follows no links, since users' code writes these trees. */
static uint64_t walk_tree(const char *path, bool removing) {
  uint64_t bytes = 0;
  FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  if (!walk)
    return 0;
  for (const FTSENT *item; (item = fts_read(walk));) {
    if (item->fts_info == FTS_F)
      bytes += (uint64_t)item->fts_statp->st_size;
    if (removing && item->fts_info != FTS_D)
      remove(item->fts_path);
  }
  fts_close(walk);
  return bytes;
}

void remove_tree(const char *path) {
  walk_tree(path, true);
}

/* "" if there is none. */
static void read_driver_link(const char *directory, char name[NAME_MAX + 1]) {
  AUTO_FREE char *link = xformat("%s/" DRIVER_LINK, directory);
  ssize_t length = readlink(link, name, NAME_MAX);
  name[length > 0 ? length : 0] = '\0';
}

/* The link comes first, so that a sweep never sees a new directory as abandoned. */
char *store_driver_directory(const char *directory) {
  char name[NAME_MAX + 1];
  read_driver_link(directory, name);
  AUTO_FREE char *current = xformat("%s/%s", directory, name);
  if (*name && access(current, W_OK) == 0)
    return xstrdup(current);

  uint64_t unique;
  if (!make_directories(directory) || getrandom(&unique, sizeof unique, 0) < 0)
    return NULL;
  snprintf(name, sizeof name, DRIVER_PREFIX "%016" PRIx64, unique);
  AUTO_FREE char *link = xformat("%s/" DRIVER_LINK, directory);
  AUTO_FREE char *fresh = xformat("%s/%s", directory, name);
  unlink(link);
  if ((symlink(name, link) < 0 && errno != EEXIST) || mkdir(fresh, S_IRWXU) < 0)
    return NULL;
  return xstrdup(fresh);
}

void store_abandon_driver_directory(const char *directory) {
  AUTO_FREE char *link = xformat("%s/" DRIVER_LINK, directory);
  unlink(link);
}

static uint64_t driver_bytes(const char *directory) {
  char name[NAME_MAX + 1];
  read_driver_link(directory, name);
  AUTO_FREE char *path = xformat("%s/%s", directory, name);
  return *name ? walk_tree(path, false) : 0;
}

struct item {
  char *name;
  char *path;
  struct stat status;
};

static int by_recent_use(const void *left, const void *right) {
  const struct timespec *a = &((const struct item *)left)->status.st_mtim;
  const struct timespec *b = &((const struct item *)right)->status.st_mtim;
  if (a->tv_sec != b->tv_sec)
    return a->tv_sec > b->tv_sec ? -1 : 1;
  return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

static size_t list_items(const char *directory, struct arena *arena, struct item **listed) {
  struct dirent **names = NULL;
  int found = scandir(directory, &names, NULL, NULL);
  struct item *items = must(arena_array(arena, found > 0 ? (size_t)found : 0, sizeof *items));
  size_t count = 0;
  for (int i = 0; i < found; i++) {
    items[count].name = must(arena_string(arena, names[i]->d_name));
    items[count].path = must(arena_format(arena, "%s/%s", directory, names[i]->d_name));
    count += lstat(items[count].path, &items[count].status) == 0;
    free(names[i]);
  }
  free(names);
  qsort(items, count, sizeof *items, by_recent_use);
  *listed = items;
  return count;
}

static bool is_entry(const struct item *item) {
  const char *dot = strrchr(item->name, '.');
  return dot && strcmp(dot, ENTRY_SUFFIX) == 0;
}

/* Each worker holds a shared lock on its drivers' directory, in whichever daemon it runs. */
static void sweep(const char *directory, const struct item *item) {
  char current[NAME_MAX + 1];
  if (strncmp(item->name, "tmp-", strlen("tmp-")) == 0 &&
      item->status.st_mtime + LEFTOVER_SECONDS < time(NULL))
    remove_tree(item->path);
  if (strncmp(item->name, DRIVER_PREFIX, strlen(DRIVER_PREFIX)) != 0)
    return;
  read_driver_link(directory, current);
  int lock = open(item->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0)
    return;
  if (strcmp(item->name, current) != 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
    remove_tree(item->path);
  close(lock);
}

void store_trim(const char *directory, uint64_t limit) {
  uint64_t used = driver_bytes(directory);
  if (used > limit / 2 || !limit) {
    store_abandon_driver_directory(directory);
    used = 0;
  }
  struct arena arena = {0};
  struct item *items;
  size_t count = list_items(directory, &arena, &items);
  for (size_t i = 0; i < count; i++) {
    if (!is_entry(&items[i]))
      sweep(directory, &items[i]);
    else if ((used += (uint64_t)items[i].status.st_size) > limit || !limit)
      remove_tree(items[i].path);
  }
  arena_free(&arena);
}

/* Returns NULL for an entry that only records a missing header. */
static Hd__CacheItem *describe_entry(const struct item *item, struct arena *arena) {
  struct arena scratch = {0};
  struct key key;
  FILE *file = fopen(item->path, "re");
  const Hd__CacheEntry *entry = file ? parse_entry(file, &key, &scratch) : NULL;
  Hd__CacheItem *described = NULL;
  if (!entry || !entry->missing) {
    described = must(arena_alloc(arena, sizeof *described));
    hd__cache_item__init(described);
    described->key = must(arena_format(arena, "%.*s", (int)strcspn(item->name, "."), item->name));
    described->path = must(arena_string(arena, entry ? entry->path : "(damaged)"));
    described->device = must(arena_string(arena, entry ? entry->device : ""));
    described->bytes = (uint64_t)item->status.st_size;
    described->last_used = item->status.st_mtime;
  }
  if (file)
    fclose(file);
  arena_free(&scratch);
  return described;
}

void store_describe(const char *directory, struct arena *arena, Hd__CacheState *state) {
  struct item *items;
  size_t count = list_items(directory, arena, &items);
  state->bytes = driver_bytes(directory);
  state->items = must(arena_array(arena, count, sizeof(Hd__CacheItem *)));
  for (size_t i = 0; i < count; i++) {
    if (!is_entry(&items[i]))
      continue;
    state->bytes += (uint64_t)items[i].status.st_size;
    state->items[state->n_items] = describe_entry(&items[i], arena);
    state->n_items += state->items[state->n_items] != NULL;
  }
}
