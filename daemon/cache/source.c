#include "daemon/cache/source.h"

#include "daemon/base/alloc.h"
#include "daemon/loop/helper.h"
#include "proto/rules.h"

#include <mbedtls/sha256.h>
#include <stdlib.h>
#include <string.h>

/* Each part goes in with its length, so that no two lists of parts hash alike. */
static void hash_part(mbedtls_sha256_context *hash, const void *data, size_t size) {
  mbedtls_sha256_update_ret(hash, (const uint8_t *)&size, sizeof size);
  mbedtls_sha256_update_ret(hash, data, size);
}

static void hash_text(mbedtls_sha256_context *hash, const char *text) {
  hash_part(hash, text, strlen(text));
}

static void hash_begin(mbedtls_sha256_context *hash) {
  mbedtls_sha256_init(hash);
  mbedtls_sha256_starts_ret(hash, 0);
}

static struct key hash_end(mbedtls_sha256_context *hash) {
  struct key key;
  mbedtls_sha256_finish_ret(hash, key.bytes);
  mbedtls_sha256_free(hash);
  return key;
}

static struct key digest_of(const Hd__Source *message) {
  mbedtls_sha256_context hash;
  hash_begin(&hash);
  hash_text(&hash, "heddle " HEDDLE_VERSION ", LLVM " LLVM_VERSION);
  /* Two builds with one version number may still reflect differently. */
  static char *compiler;
  if (!compiler)
    compiler = helper_stamp("heddle-compiler");
  hash_text(&hash, compiler);
  hash_part(&hash, &message->n_files, sizeof message->n_files);
  for (size_t i = 0; i < message->n_files; i++) {
    hash_text(&hash, message->files[i]->path);
    hash_part(&hash, message->files[i]->text.data, message->files[i]->text.len);
  }
  for (size_t i = 0; i < message->n_options; i++)
    hash_text(&hash, message->options[i]);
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

struct key_text source_fingerprint(const struct source *source, char *const *macros, size_t count) {
  const Hd__Source *message = source->message;
  AUTO_FREE char ***options = xalloc(message->n_options, sizeof *options);
  size_t kept = 0;
  for (size_t i = 0; i < message->n_options; i++) {
    bool counts = message->options[i][1] != 'I';
    for (size_t macro = 0; macro < count && counts; macro++)
      counts = !option_names_macro(message->options[i], macros[macro]);
    if (counts)
      options[kept++] = &message->options[i];
  }
  qsort(options, kept, sizeof *options, by_option_name);

  mbedtls_sha256_context hash;
  hash_begin(&hash);
  hash_part(&hash, &message->n_files, sizeof message->n_files);
  for (size_t i = 0; i < message->n_files; i++)
    hash_part(&hash, message->files[i]->text.data, message->files[i]->text.len);
  for (size_t i = 0; i < kept; i++)
    hash_text(&hash, *options[i]);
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

static enum readiness check(const Hd__Source *message, struct problem *problem) {
  if (!message || !message->n_files)
    return problem_set(problem, HD__STATUS__INVALID, "a build needs a source");
  size_t bytes = 0;
  bool paths_fit = true;
  for (size_t i = 0; i < message->n_files; i++) {
    bytes += message->files[i]->text.len;
    paths_fit &= strlen(message->files[i]->path) < MAX_PATH_BYTES;
  }
  if (!paths_fit || bytes > MAX_SOURCE_BYTES || message->n_files > MAX_SOURCE_FILES ||
      message->n_options > MAX_OPTIONS)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a build can have %d MiB in %d files, and %d options",
                       MAX_SOURCE_BYTES >> 20, MAX_SOURCE_FILES, MAX_OPTIONS);
  for (size_t i = 0; i < message->n_options; i++)
    if (!option_allowed(message->options[i]))
      return problem_set(problem, HD__STATUS__INVALID, "'%.200s' is not an allowed build option",
                         message->options[i]);
  return READY;
}

struct source *source_create(const Hd__Source *message, struct problem *problem) {
  if (check(message, problem) != READY)
    return NULL;
  struct source *source = xalloc(1, sizeof *source);
  source->references = 1;
  source->message = must(arena_clone(&source->arena, &message->base));
  source->digest = digest_of(message);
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

char *source_driver_options(const struct source *source, bool argument_info) {
  char *joined = xstrdup(argument_info ? "-cl-kernel-arg-info" : "");
  for (size_t i = 0; i < source->message->n_options; i++) {
    if (option_for_preprocessor(source->message->options[i]))
      continue;
    char *longer = xformat("%s %s", joined, source->message->options[i]);
    free(joined);
    joined = longer;
  }
  return joined;
}
