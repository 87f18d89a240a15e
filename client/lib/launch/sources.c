#include "client/lib/launch/sources.h"

#include "client/lib/launch/part.h"
#include "proto/messages/source.h"

#include <string.h>

static heddle_status add_link_options(struct sources *sources,
                                      const heddle_build_options *options) {
  sources->link_options = arena_array(&sources->arena, options->link_option_count, sizeof(char *));
  for (size_t i = 0; i < options->link_option_count; i++) {
    const char *word = options->link_options ? options->link_options[i] : NULL;
    if (!word || !link_option_allowed(word))
      return fail(HEDDLE_INVALID, "'%.200s' is not an option of OpenCL's linker", word ? word : "");
    if (!sources->link_options || !(sources->link_options[i] = arena_string(&sources->arena, word)))
      return fail_no_memory();
    sources->link_option_count++;
  }
  return HEDDLE_OK;
}

/* Room for the files of `count` parts. */
static heddle_status make_room(struct sources *sources, size_t count) {
  sources->parts = arena_array(&sources->arena, count, sizeof *sources->parts);
  sources->part_count = count;
  sources->paths_read = arena_array(&sources->arena, count * MAX_SOURCE_FILES, sizeof(char *));
  return sources->parts && sources->paths_read ? HEDDLE_OK : fail_no_memory();
}

heddle_status sources_gather(struct sources *sources, const heddle_build_options *options) {
  if (options->linked_count >= MAX_PARTS || options->link_option_count > MAX_OPTIONS)
    return fail(HEDDLE_LIMIT, "a program can have %d parts and %d link options", MAX_PARTS,
                MAX_OPTIONS);
  sources->compile_only = options->compile_only;
  sources->instrumented = options->instrumented;
  TRY(add_link_options(sources, options));
  TRY(make_room(sources, 1 + options->linked_count));
  TRY(part_gather(sources, &sources->parts[0], options));
  for (size_t i = 0; i < options->linked_count; i++) {
    heddle_build_options known;
    if (!options->linked || !options->linked[i])
      return fail(HEDDLE_INVALID, "linked part %zu is NULL", i);
    TRY(OPTIONS_READ(heddle_build_options, &known, options->linked[i]));
    TRY(part_gather(sources, &sources->parts[i + 1], &known));
  }
  return HEDDLE_OK;
}

heddle_status sources_add_missing(struct sources *sources, const Hd__MissingHeader *missing,
                                  bool *added) {
  *added = false;
  if (missing->part >= sources->part_count)
    return HEDDLE_OK;
  return part_add_missing(sources, &sources->parts[missing->part], missing, added);
}

/* The copy can be given further files, and `more` options. */
static heddle_status copy_part(struct arena *arena, struct part *part, const struct part *model,
                               size_t more) {
  const Hd__Part *given = &model->message;
  *part = *model;
  part->message.files = arena_copy(arena, given->files, MAX_SOURCE_FILES * sizeof(Hd__File *));
  part->identities =
      arena_copy(arena, model->identities, MAX_SOURCE_FILES * sizeof *part->identities);
  part->message.options = arena_array(arena, given->n_options + more + 1, sizeof(char *));
  if (!part->message.files || !part->identities || !part->message.options)
    return fail_no_memory();
  memcpy(part->message.options, given->options, given->n_options * sizeof(char *));
  return HEDDLE_OK;
}

heddle_status sources_redefine(struct sources *sources, const struct sources *model,
                               const char *const *macros, size_t count) {
  *sources = *model;
  sources->arena = (struct arena){0};
  TRY(make_room(sources, model->part_count));
  memcpy(sources->paths_read, model->paths_read, model->paths_read_count * sizeof(char *));
  for (size_t i = 0; i < model->part_count; i++)
    TRY(copy_part(&sources->arena, &sources->parts[i], &model->parts[i], count));

  const Hd__Part *given = &model->parts->message;
  Hd__Part *message = &sources->parts->message;
  message->n_options = 0;
  for (size_t at = 0; at < given->n_options; at++) {
    bool replaced = false;
    for (size_t i = 0; i < count; i++)
      replaced |= option_names_macro(given->options[at], macros[i]);
    if (!replaced)
      message->options[message->n_options++] = given->options[at];
  }
  for (size_t i = 0; i < count; i++) {
    char *option = arena_format(&sources->arena, "-D%s", macros[i]);
    if (!option)
      return fail_no_memory();
    message->options[message->n_options++] = option;
  }
  return HEDDLE_OK;
}

bool sources_allow_non_uniform_groups(const struct sources *sources) {
  bool allows = false;
  for (size_t i = 0; i < sources->part_count; i++) {
    const Hd__Part *part = &sources->parts[i].message;
    allows |= options_allow_non_uniform_groups((const char *const *)part->options, part->n_options);
  }
  return allows;
}

heddle_status sources_message(struct sources *sources, Hd__Source *message) {
  const Hd__Part *first = &sources->parts->message;
  hd__source__init(message);
  message->n_files = first->n_files;
  message->files = first->files;
  message->n_options = first->n_options;
  message->options = first->options;
  message->n_link_options = sources->link_option_count;
  message->link_options = sources->link_options;
  message->compile_only = sources->compile_only;
  message->instrumented = sources->instrumented;
  message->linked = arena_array(&sources->arena, sources->part_count, sizeof(Hd__Part *));
  if (!message->linked)
    return fail_no_memory();
  for (size_t i = 1; i < sources->part_count; i++)
    message->linked[message->n_linked++] = &sources->parts[i].message;
  return HEDDLE_OK;
}

static heddle_build_options *snapshot_part(struct arena *arena, const Hd__Part *part) {
  heddle_build_options *options = arena_alloc(arena, sizeof *options);
  heddle_header *headers = arena_array(arena, part->n_files, sizeof *headers);
  if (!options || !headers)
    return NULL;
  for (size_t i = 0; i < part->n_files; i++)
    headers[i] = (heddle_header){part->files[i]->path, (const char *)part->files[i]->text.data};
  *options = (heddle_build_options)HEDDLE_OPTIONS(
      heddle_build_options, .path = headers->name, .source = headers->text,
      .options = (const char *const *)part->options, .option_count = part->n_options,
      .headers = headers + 1, .header_count = part->n_files - 1, .self_contained = true);
  return options;
}

heddle_status sources_snapshot(struct sources *sources, const heddle_build_options **snapshot) {
  heddle_build_options **parts =
      arena_array(&sources->arena, sources->part_count, sizeof(heddle_build_options *));
  for (size_t i = 0; i < sources->part_count; i++)
    if (!parts || !(parts[i] = snapshot_part(&sources->arena, &sources->parts[i].message)))
      return fail_no_memory();
  parts[0]->linked = (const heddle_build_options *const *)parts + 1;
  parts[0]->linked_count = sources->part_count - 1;
  parts[0]->link_options = (const char *const *)sources->link_options;
  parts[0]->link_option_count = sources->link_option_count;
  parts[0]->compile_only = sources->compile_only;
  parts[0]->instrumented = sources->instrumented;
  *snapshot = parts[0];
  return HEDDLE_OK;
}
