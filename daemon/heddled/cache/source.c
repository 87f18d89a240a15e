#include "daemon/heddled/cache/source.h"

#include "daemon/heddled/loop/helper.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"
#include "proto/messages/source.h"
#include "proto/transport/mbedtls_compat.h"

#include <stdlib.h>
#include <string.h>

/* Each part goes in with its length, so that no two lists of parts hash alike. */
static void hash_part(mbedtls_sha256_context *hash, const void *data, size_t size) {
  mbedtls_sha256_update(hash, (const uint8_t *)&size, sizeof size);
  mbedtls_sha256_update(hash, data, size);
}

static void hash_text(mbedtls_sha256_context *hash, const char *text) {
  hash_part(hash, text, strlen(text));
}

static void hash_begin(mbedtls_sha256_context *hash) {
  mbedtls_sha256_init(hash);
  mbedtls_sha256_starts(hash, 0);
}

static struct key hash_end(mbedtls_sha256_context *hash) {
  struct key key;
  mbedtls_sha256_finish(hash, key.bytes);
  mbedtls_sha256_free(hash);
  return key;
}

static void hash_words(mbedtls_sha256_context *hash, char *const *words, size_t count) {
  hash_part(hash, &count, sizeof count);
  for (size_t i = 0; i < count; i++)
    hash_text(hash, words[i]);
}

static void hash_linking(mbedtls_sha256_context *hash, const Hd__Source *message) {
  hash_text(hash, message->compile_only ? "compile" : "link");
  hash_part(hash, &message->n_linked, sizeof message->n_linked);
  hash_words(hash, message->link_options, message->n_link_options);
}

static struct key digest_of_parts(const Hd__Source *message) {
  mbedtls_sha256_context hash;
  hash_begin(&hash);
  hash_text(&hash, "heddle " HEDDLE_VERSION ", LLVM " LLVM_VERSION);
  /* Two builds with one version number may still reflect differently. */
  static char *compiler;
  if (!compiler)
    compiler = helper_stamp("heddle-compiler");
  hash_text(&hash, compiler);
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    hash_part(&hash, &part.n_files, sizeof part.n_files);
    for (size_t i = 0; i < part.n_files; i++) {
      hash_text(&hash, part.files[i]->path);
      hash_part(&hash, part.files[i]->text.data, part.files[i]->text.len);
    }
    hash_words(&hash, part.options, part.n_options);
  }
  return hash_end(&hash);
}

static struct key digest_with_linking(const struct key *parts, const Hd__Source *message) {
  mbedtls_sha256_context hash;
  hash_begin(&hash);
  hash_part(&hash, parts, sizeof *parts);
  hash_linking(&hash, message);
  return hash_end(&hash);
}

/* Only options that name the same macro keep their order. */
static int by_option_name(const void *left, const void *right) {
  char *const *a = *(char *const *const *)left;
  char *const *b = *(char *const *const *)right;
  AUTO_FREE char *x = xformat("%.*s", (int)strcspn(*a + 2, "=("), *a + 2);
  AUTO_FREE char *y = xformat("%.*s", (int)strcspn(*b + 2, "=("), *b + 2);
  int order = strcmp(x, y);
  return order ? order : (a > b) - (a < b);
}

static void fingerprint_part(mbedtls_sha256_context *hash, const Hd__Part *part,
                             char *const *macros, size_t count) {
  AUTO_FREE char ***options = xalloc(part->n_options, sizeof *options);
  size_t kept = 0;
  for (size_t i = 0; i < part->n_options; i++) {
    bool counts = part->options[i][1] != 'I';
    for (size_t macro = 0; macro < count && counts; macro++)
      counts = !option_names_macro(part->options[i], macros[macro]);
    if (counts)
      options[kept++] = &part->options[i];
  }
  qsort(options, kept, sizeof *options, by_option_name);

  hash_part(hash, &part->n_files, sizeof part->n_files);
  for (size_t i = 0; i < part->n_files; i++)
    hash_part(hash, part->files[i]->text.data, part->files[i]->text.len);
  for (size_t i = 0; i < kept; i++)
    hash_text(hash, *options[i]);
}

struct key_text source_fingerprint(const struct source *source, char *const *macros, size_t count) {
  const Hd__Source *message = source->message;
  mbedtls_sha256_context hash;
  hash_begin(&hash);
  if (source_is_linked(message))
    hash_linking(&hash, message);
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    fingerprint_part(&hash, &part, macros, index ? 0 : count);
  }
  struct key key = hash_end(&hash);
  return key_text(&key);
}

struct key key_extend(const struct key *base, const char *text) {
  mbedtls_sha256_context hash;
  hash_begin(&hash);
  hash_part(&hash, base, sizeof *base);
  hash_text(&hash, text);
  return hash_end(&hash);
}

static bool within_limits(const Hd__Source *message) {
  size_t bytes = 0;
  bool fits = message->n_linked < MAX_PARTS && message->n_link_options <= MAX_OPTIONS;
  for (size_t index = 0; fits && index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    fits = part.n_files <= MAX_SOURCE_FILES && part.n_options <= MAX_OPTIONS;
    for (size_t i = 0; i < part.n_files; i++) {
      bytes += part.files[i]->text.len;
      fits &= strlen(part.files[i]->path) < MAX_PATH_BYTES;
    }
  }
  return fits && bytes <= MAX_SOURCE_BYTES;
}

static enum readiness check_options(char *const *options, size_t count,
                                    bool (*allowed)(const char *), struct problem *problem) {
  for (size_t i = 0; i < count; i++)
    if (!allowed(options[i]))
      return problem_set(problem, HD__STATUS__INVALID, "'%.200s' is not an allowed build option",
                         options[i]);
  return READY;
}

static enum readiness check(const Hd__Source *message, struct problem *problem) {
  if (message && !within_limits(message))
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a build can have %d MiB in %d parts, each with %d files and %d options",
                       MAX_SOURCE_BYTES >> 20, MAX_PARTS, MAX_SOURCE_FILES, MAX_OPTIONS);
  if (!message || (message->compile_only && message->n_linked))
    return problem_set(problem, HD__STATUS__INVALID, "a build needs one source, or parts to link");
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    if (!part.n_files)
      return problem_set(problem, HD__STATUS__INVALID, "a build needs a source");
    AWAIT(check_options(part.options, part.n_options, option_allowed, problem));
  }
  return check_options(message->link_options, message->n_link_options, link_option_allowed,
                       problem);
}

struct source *source_create(const Hd__Source *message, struct problem *problem) {
  if (check(message, problem) != READY)
    return NULL;
  struct source *source = xalloc(1, sizeof *source);
  source->references = 1;
  source->message = must(arena_clone(&source->arena, &message->base));
  struct key parts = digest_of_parts(message);
  source->digest = digest_with_linking(&parts, message);
  source->object_digest = digest_with_linking(&parts, &(Hd__Source){.compile_only = true});
  return source;
}

struct source *source_retain(struct source *source) {
  source->references++;
  return source;
}

void source_drop(struct source *source) {
  if (!source || --source->references)
    return;
  arena_free(&source->arena);
  free(source);
}

/* Takes the PART_PREFIX off a file's name, and gives that part's index; SIZE_MAX if it has none. */
static size_t part_in_name(const Hd__Source *message, const char **name) {
  for (size_t index = 1; index < source_part_count(message); index++) {
    AUTO_FREE char *prefix = xformat(PART_PREFIX, index + 1);
    if (starts_with(*name, prefix)) {
      *name += strlen(prefix);
      return index;
    }
  }
  return SIZE_MAX;
}

const Hd__File *source_find_file(const struct source *source, const char *name,
                                 struct problem *problem) {
  const Hd__Source *message = source->message;
  const Hd__File *found[2] = {NULL, NULL};
  size_t only = part_in_name(message, &name);
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    for (size_t i = 0; (only == SIZE_MAX || only == index) && i < part.n_files; i++) {
      const Hd__File *file = part.files[i];
      if (equal(file->path, name))
        return file;
      if (path_ends_with(file->path, name) && !(found[0] && equal(found[0]->path, file->path)))
        found[found[0] != NULL] = file;
    }
  }
  if (found[1])
    problem_set(problem, HD__STATUS__INVALID, "'%.200s' could be %s or %s; give more of its path",
                name, found[0]->path, found[1]->path);
  else if (!found[0])
    problem_set(problem, HD__STATUS__NOT_FOUND, "'%.200s' is neither %s nor one of its headers",
                name, message->files[0]->path);
  return found[1] ? NULL : found[0];
}
