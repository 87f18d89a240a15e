#include "job/results.h"

#include <stdlib.h>
#include <string.h>

#include "data/array_text.h"
#include "data/picture_array.h"
#include "job/interrupt.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/escape.h"
#include "support/failure.h"

static struct result *add(struct results *results, const char *name) {
  results->items = xgrow(results->items, results->count, sizeof *results->items);
  struct result *result = &results->items[results->count++];
  result->name = xstrdup(name);
  return result;
}

bool results_add_file(struct results *results, const char *name, const char *file) {
  struct result *result = add(results, name);
  struct data_file named;
  if (!data_file_name(file, &named) || !output_file_plan_buffer(&result->file, named.path, name) ||
      !data_file_settle(&named, !result->file.target))
    return false;
  result->format = named.format;
  if (result->file.standard == stdout && results->format == OUTPUT_JSON)
    return REFUSE("%s is stdout, which holds the JSON document; use --print", named.path);
  return true;
}

bool results_add_out_option(struct results *results, const char *name_and_file) {
  const char *equals = strchr(name_and_file, '=');
  if (!equals || equals == name_and_file)
    return REFUSE("--out takes NAME=FILE, not '%s'", name_and_file);
  AUTO_FREE char *name = xstrndup(name_and_file, (size_t)(equals - name_and_file));
  return results_add_file(results, name, equals + 1) || FAILED_IN("--out %s", name);
}

void results_add_print(struct results *results, const char *name) {
  for (size_t i = 0; i < results->count; i++)
    if (results->items[i].printed && strcmp(results->items[i].name, name) == 0)
      return;
  add(results, name)->printed = true;
}

/* Fills in the array, but for its data. */
static bool describe(struct result *result) {
  const heddle_buffer_info *info = NULL;
  element_clear(&result->element);
  if (!library_ok(heddle_buffer_describe(result->buffer, &info)) ||
      !element_from_layout(info->layout, &result->element))
    return false;
  struct shape shape = shape_of_buffer(info->layout, &result->element, info->bytes);
  result->array = (struct array){&result->element, shape, NULL};
  const heddle_image *image = info->layout ? info->layout->image : NULL;
  return !image || library_ok(heddle_format_describe(image->format, &result->pixels));
}

bool results_check(struct results *results) {
  for (size_t i = 0; i < results->count; i++) {
    struct result *result = &results->items[i];
    if (result->format == DATA_PNG &&
        !(describe(result) && picture_suits(&result->array, result->pixels)))
      return FAILED_IN("--out %s", result->name);
  }
  return true;
}

static bool map(struct result *result, const struct session *session) {
  void *data = NULL;
  if (!describe(result) ||
      !library_ok(heddle_map(session->queue, result->buffer, 0,
                             shape_count(&result->array.shape) * result->element.dtype.bytes,
                             HEDDLE_MAP_READ, &data)))
    return FAILED_IN("buffer '%s'", result->name);
  result->array.data = data;
  return result->format != DATA_PNG ||
         picture_from_array(&result->array, result->pixels, &result->picture) ||
         FAILED_IN("buffer '%s'", result->name);
}

static bool write_file(struct result *result) {
  if (!output_file_open(&result->file))
    return false;
  if (result->format == DATA_PNG)
    picture_write_png(result->file.stream, &result->picture);
  else
    data_file_write(result->file.stream, result->format, &result->array);
  return output_file_close(&result->file);
}

/* No file takes its place until all are written. */
static bool replace_files(struct results *results) {
  for (size_t i = 0; i < results->count; i++) {
    bool written = !results->items[i].file.target || write_file(&results->items[i]);
    if (!interrupt_check() || !written)
      return false;
  }
  for (size_t i = 0; i < results->count; i++)
    if (!output_file_commit(&results->items[i].file))
      return false;
  return true;
}

static bool replace_files_or_clean_up(struct results *results) {
  int signals = -1;
  if (!interrupt_hold(&signals))
    return false;
  bool replaced = replace_files(results);
  for (size_t i = 0; !replaced && i < results->count; i++)
    output_file_clear(&results->items[i].file);
  interrupt_release(signals);
  return replaced;
}

/* Pipes come last, because a reader that goes away ends the process. */
bool results_fetch(struct results *results, const struct session *session) {
  for (size_t i = 0; i < results->count; i++)
    if (!map(&results->items[i], session))
      return false;
  if (!replace_files_or_clean_up(results))
    return false;
  for (size_t i = 0; i < results->count; i++) {
    struct result *result = &results->items[i];
    if (!result->printed && !result->file.target && !write_file(result))
      return false;
  }
  return true;
}

static void print_json(const struct results *results, const json_t *document) {
  document_open(document);
  size_t printed = 0;
  for (size_t i = 0; i < results->count; i++) {
    if (!results->items[i].printed)
      continue;
    fputs(printed++ ? ", " : ", \"data\": {", stdout);
    document_write_key(stdout, results->items[i].name);
    array_write_json(stdout, &results->items[i].array);
  }
  if (printed)
    putchar('}');
  document_close();
}

/* Headings are comments, which Heddle and numpy.loadtxt skip. */
static void print_text(const struct results *results) {
  size_t printed = 0;
  for (size_t i = 0; i < results->count; i++)
    printed += results->items[i].printed;
  for (size_t i = 0; i < results->count; i++) {
    const struct result *result = &results->items[i];
    if (!result->printed)
      continue;
    AUTO_FREE char *name = text_escape(result->name, strlen(result->name), TEXT_LINE);
    if (printed > 1)
      printf("# %s\n", name);
    array_write_delimited(stdout, &result->array, results->format == OUTPUT_CSV ? ',' : ' ');
  }
}

void results_print(const struct results *results, const json_t *document) {
  stdout_set_interruptible(results->count > 0);
  if (results->format == OUTPUT_JSON)
    print_json(results, document);
  else
    print_text(results);
  stdout_set_interruptible(false);
}

void results_clear(struct results *results) {
  for (size_t i = 0; i < results->count; i++) {
    output_file_clear(&results->items[i].file);
    element_clear(&results->items[i].element);
    picture_clear(&results->items[i].picture);
    free(results->items[i].name);
  }
  free(results->items);
}
