#include "daemon/heddled/tuning/file.h"

#include "proto/base/alloc.h"
#include "proto/messages/rules.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define AUTO_JSON AUTO(json_decrefp)
#define WAY_OUT "\nrepair it, or move it away to start afresh"

enum { FILE_VERSION = 1 };

bool tuning_result_valid(const Hd__Winner *result) {
  bool valid = *result->kernel && result->n_extent >= 1 && result->n_extent <= 3 &&
               result->n_local == result->n_extent && result->median_ns <= INT64_MAX;
  for (size_t axis = 0; valid && axis < result->n_extent; axis++)
    valid = result->extent[axis] && result->extent[axis] <= MAX_GRID_ITEMS && result->local[axis] &&
            result->local[axis] <= MAX_GRID_ITEMS;
  for (size_t i = 0; valid && i < result->n_local_bytes; i++)
    valid = result->local_bytes[i] <= INT64_MAX;
  for (size_t i = 0; valid && i < result->n_macros; i++) {
    AUTO_FREE char *option = xformat("-D%s", result->macros[i]);
    valid = option_allowed(option);
  }
  return valid;
}

/* ---- Reading --------------------------------------------------------------------------------- */

static bool read_counts(const json_t *array, struct arena *arena, size_t *count,
                        uint64_t **values) {
  *count = json_array_size(array);
  *values = must(arena_array(arena, *count, sizeof **values));
  bool valid = json_is_array(array);
  for (size_t i = 0; i < *count; i++) {
    json_int_t value = json_integer_value(json_array_get(array, i));
    valid &= value > 0;
    (*values)[i] = (uint64_t)value;
  }
  return valid;
}

static bool read_texts(const json_t *array, struct arena *arena, size_t *count, char ***texts) {
  *count = json_array_size(array);
  *texts = must(arena_array(arena, *count, sizeof **texts));
  bool valid = json_is_array(array);
  for (size_t i = 0; i < *count; i++) {
    (*texts)[i] = (char *)json_string_value(json_array_get(array, i));
    valid &= (*texts)[i] != NULL;
  }
  return valid;
}

/* Returns NULL if it is no tuning result, and then `error` says why. */
static Hd__Winner *read_result(json_t *object, struct arena *arena, json_error_t *error) {
  Hd__Winner result = HD__WINNER__INIT;
  json_t *extent;
  json_t *macros;
  json_t *local;
  json_t *local_bytes;
  json_int_t median_ns;
  json_int_t time;
  if (json_unpack_ex(object, error, JSON_STRICT, "{ss ss ss ss ss ss ss so sb ss so so so sI sI}",
                     "id", &result.id, "file", &result.path, "program", &result.program, "built",
                     &result.built, "variants", &result.variants, "device", &result.device,
                     "driver", &result.driver, "grid", &extent, "padded", &result.padded, "kernel",
                     &result.kernel, "macros", &macros, "local", &local, "local_bytes",
                     &local_bytes, "median_ns", &median_ns, "time", &time) < 0)
    return NULL;
  result.median_ns = (uint64_t)median_ns;
  result.time = time;
  if (read_counts(extent, arena, &result.n_extent, &result.extent) &&
      read_counts(local, arena, &result.n_local, &result.local) &&
      read_counts(local_bytes, arena, &result.n_local_bytes, &result.local_bytes) &&
      read_texts(macros, arena, &result.n_macros, &result.macros) && tuning_result_valid(&result))
    return must(arena_clone(arena, &result.base));
  snprintf(error->text, sizeof error->text, "its kernel, sizes, macros or time are not valid");
  return NULL;
}

static enum readiness read_document(const json_t *document, Hd__WinnerList *list,
                                    struct arena *arena, struct problem *problem) {
  json_int_t version = json_integer_value(json_object_get(document, "version"));
  const json_t *winners = json_object_get(document, "winners");
  size_t count = json_array_size(winners);
  if (version > FILE_VERSION)
    return problem_set(problem, HD__STATUS__UNSUPPORTED,
                       "%s has version %lld, but this heddled reads version %d\n"
                       "use a newer Heddle, or move the file away",
                       list->file, version, FILE_VERSION);
  if (version != FILE_VERSION || !json_is_array(winners) || count > MAX_TUNING_RESULTS)
    return problem_set(problem, HD__STATUS__DAMAGED,
                       "%s is damaged: it needs a version and a list of up to %d winners" WAY_OUT,
                       list->file, MAX_TUNING_RESULTS);
  Hd__Winner **items = must(arena_array(arena, count, sizeof(Hd__Winner *)));
  for (size_t i = 0; i < count; i++) {
    json_error_t error;
    items[i] = read_result(json_array_get(winners, i), arena, &error);
    if (!items[i])
      return problem_set(problem, HD__STATUS__DAMAGED, "%s is damaged: winner %zu: %s" WAY_OUT,
                         list->file, i + 1, error.text);
  }
  list->items = items;
  list->n_items = count;
  return READY;
}

/* Some editors put one first. */
static void skip_byte_order_mark(FILE *file) {
  char start[3];
  if (fread(start, sizeof start, 1, file) != 1 || memcmp(start, "\xef\xbb\xbf", sizeof start) != 0)
    fseek(file, 0, SEEK_SET);
}

enum readiness tuning_file_read(Hd__WinnerList *list, struct arena *arena,
                                struct problem *problem) {
  struct stat status;
  bool found = stat(list->file, &status) == 0;
  if (!found && (errno == ENOENT || errno == ENOTDIR))
    return READY;
  if (found && (!S_ISREG(status.st_mode) || status.st_size > MAX_TUNING_FILE_BYTES))
    return problem_set(problem, HD__STATUS__DAMAGED,
                       "%s is damaged: it is not a file of at most %d MiB" WAY_OUT, list->file,
                       MAX_TUNING_FILE_BYTES >> 20);
  FILE *file = fopen(list->file, "re");
  if (!file)
    return problem_set(problem, HD__STATUS__SYSTEM, "cannot read %s: %m", list->file);
  json_error_t error;
  skip_byte_order_mark(file);
  AUTO_JSON json_t *document = json_loadf(file, JSON_REJECT_DUPLICATES, &error);
  fclose(file);
  if (!document)
    return problem_set(problem, HD__STATUS__DAMAGED, "%s is damaged: line %d: %s" WAY_OUT,
                       list->file, error.line, error.text);
  return read_document(document, list, arena, problem);
}

/* ---- Writing --------------------------------------------------------------------------------- */

static json_t *counts_array(const uint64_t *values, size_t count) {
  json_t *array = must(json_array());
  for (size_t i = 0; i < count; i++)
    json_array_append_new(array, json_integer((json_int_t)values[i]));
  return array;
}

/* A path need not be UTF-8, and only people read this one. */
static json_t *path_text(const char *path) {
  json_t *text = json_string(path);
  AUTO_FREE char *plain = xstrdup(path);
  for (char *at = plain; *at; at++)
    if (*at & 0x80)
      *at = '?';
  return text ? text : json_string(plain);
}

/* Returns false if some of its text is not UTF-8. */
static bool write_result(FILE *stream, const Hd__Winner *result) {
  json_t *macros = must(json_array());
  bool valid = true;
  for (size_t i = 0; i < result->n_macros; i++)
    valid &= json_array_append_new(macros, json_string(result->macros[i])) == 0;
  AUTO_JSON json_t *object = json_pack(
      "{ss so ss so sb ss so so so sI sI ss ss ss ss}", "id", result->id, "file",
      path_text(result->path), "variants", result->variants, "grid",
      counts_array(result->extent, result->n_extent), "padded", result->padded, "kernel",
      result->kernel, "macros", macros, "local", counts_array(result->local, result->n_local),
      "local_bytes", counts_array(result->local_bytes, result->n_local_bytes), "median_ns",
      (json_int_t)result->median_ns, "time", (json_int_t)result->time, "device", result->device,
      "driver", result->driver, "program", result->program, "built", result->built);
  return valid && object && json_dumpf(object, stream, 0) == 0;
}

static bool replace_file(const char *path, int directory, const char *text, size_t length) {
  AUTO_FREE char *temporary = xformat("%s.new", path);
  int descriptor = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0)
    return false;
  FILE *file = must(fdopen(descriptor, "w"));
  bool written = fwrite(text, length, 1, file) == 1 && fflush(file) == 0 && fsync(descriptor) == 0;
  if (fclose(file) == 0 && written && rename(temporary, path) == 0)
    return fsync(directory) == 0;
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

enum readiness tuning_file_write(const Hd__WinnerList *list, int directory,
                                 struct problem *problem) {
  AUTO_FREE char *text = NULL;
  size_t length;
  FILE *stream = must(open_memstream(&text, &length));
  bool valid = true;
  fprintf(stream, "{\"version\": %d, \"winners\": [", FILE_VERSION);
  for (size_t i = 0; i < list->n_items && valid; i++) {
    fputs(i ? ",\n  " : "\n  ", stream);
    valid = write_result(stream, list->items[i]);
  }
  fputs("\n]}\n", stream);
  must_succeed(fclose(stream) == 0);
  if (!valid)
    return problem_set(problem, HD__STATUS__INVALID, "a winner's names and macros must be UTF-8");
  if (list->n_items > MAX_TUNING_RESULTS || length > MAX_TUNING_FILE_BYTES)
    return problem_set(problem, HD__STATUS__LIMIT,
                       "a user can have %d winners in %d MiB; forget those that are done with",
                       MAX_TUNING_RESULTS, MAX_TUNING_FILE_BYTES >> 20);
  if (!replace_file(list->file, directory, text, length))
    return problem_set(problem, HD__STATUS__SYSTEM, "cannot write %s: %m", list->file);
  return READY;
}
