#include "daemon/heddled/builds/driver_input.h"

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"
#include "proto/messages/source.h"

#include <stdlib.h>

/* The names of a prelude's functions begin so. */
#define PRELUDE_NAMESPACE "heddle_"

/* The one option that asks for more accuracy, so that it holds if any part has it. */
#define STRICTER_OPTION "-cl-fp32-correctly-rounded-divide-sqrt"

#define LANGUAGE_OPTION "-cl-std="

static void add_option(char **joined, const char *option) {
  char *longer = xformat("%s %s", *joined, option);
  free(*joined);
  *joined = longer;
}

static char *first_option(bool argument_info) {
  return xstrdup(argument_info ? "-cl-kernel-arg-info" : "");
}

char *driver_part_options(const struct source *source, size_t index, bool argument_info) {
  Hd__Part part = source_part(source->message, index);
  char *joined = first_option(argument_info);
  for (size_t i = 0; i < part.n_options; i++)
    if (!option_for_preprocessor(part.options[i]))
      add_option(&joined, part.options[i]);
  return joined;
}

static bool is_among(const char *option, char *const *options, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (equal(options[i], option))
      return true;
  return false;
}

static size_t parts_with(const Hd__Source *message, const char *option) {
  size_t count = 0;
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    count += is_among(option, part.options, part.n_options);
  }
  return count;
}

/* NULL if no part names a version of the language. */
static const char *newest_language(const Hd__Source *message) {
  const char *newest = NULL;
  for (size_t index = 0; index < source_part_count(message); index++) {
    Hd__Part part = source_part(message, index);
    for (size_t i = 0; i < part.n_options; i++)
      if (starts_with(part.options[i], LANGUAGE_OPTION) &&
          (!newest || strcmp(part.options[i], newest) > 0))
        newest = part.options[i];
  }
  return newest;
}

char *driver_options(const struct source *source, bool argument_info) {
  const Hd__Source *message = source->message;
  if (!message->n_linked)
    return driver_part_options(source, 0, argument_info);
  char *joined = first_option(argument_info);
  for (size_t i = 0; i < message->n_options; i++) {
    const char *option = message->options[i];
    if (!option_for_preprocessor(option) && !equal(option, STRICTER_OPTION) &&
        !starts_with(option, LANGUAGE_OPTION) &&
        parts_with(message, option) == source_part_count(message))
      add_option(&joined, option);
  }
  if (parts_with(message, STRICTER_OPTION))
    add_option(&joined, STRICTER_OPTION);
  const char *language = newest_language(message);
  if (language)
    add_option(&joined, language);
  return joined;
}

Hd__Linking *driver_linking(const struct source *source, const Hd__CompileResult *compiled,
                            bool argument_info, struct arena *arena) {
  const Hd__Source *message = source->message;
  Hd__Linking *linking = must(arena_alloc(arena, sizeof *linking));
  hd__linking__init(linking);
  linking->compile_only = message->compile_only;
  linking->n_sources = compiled->n_linked_sources;
  linking->sources = compiled->linked_sources;
  linking->n_options = source_part_count(message);
  linking->options = must(arena_array(arena, linking->n_options, sizeof(char *)));
  for (size_t i = 0; i < linking->n_options; i++) {
    AUTO_FREE char *options = driver_part_options(source, i, argument_info);
    linking->options[i] = must(arena_string(arena, options));
  }
  AUTO_FREE char *link_options = xstrdup("");
  for (size_t i = 0; i < message->n_link_options; i++)
    if (!is_among(message->link_options[i], message->link_options, i))
      add_option(&link_options, message->link_options[i]);
  linking->link_options = must(arena_string(arena, link_options));
  return linking;
}

/* OpenCL C 1.1 has no `static`, so each part's copy of the prelude gets names of its own. */
static void add_renamed(struct bytes *text, const char *prelude, size_t part) {
  for (const char *name; (name = strstr(prelude, PRELUDE_NAMESPACE));) {
    text_append(text, prelude, (size_t)(name - prelude));
    text_format(text, PRELUDE_NAMESPACE "%zu_", part);
    prelude = name + strlen(PRELUDE_NAMESPACE);
  }
  text_add(text, prelude);
}

Hd__Linking *driver_linking_with_prelude(const Hd__Linking *linking, const char *prelude,
                                         struct arena *arena) {
  Hd__Linking *copy = linking ? must(arena_clone(arena, &linking->base)) : NULL;
  for (size_t i = 0; copy && i < copy->n_sources; i++) {
    struct bytes text = {0};
    add_renamed(&text, prelude, i + 1);
    text_add(&text, copy->sources[i]);
    copy->sources[i] = text_finish(&text, arena);
  }
  return copy;
}

char *driver_stand_in(const Hd__Reflection *reflection, struct arena *arena) {
  struct bytes text = {0};
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    text_format(&text, "kernel void %s(", reflection->kernels[i]->name);
    for (size_t argument = 0; argument < reflection->kernels[i]->n_arguments; argument++)
      text_format(&text, "%sint unused%zu", argument ? ", " : "", argument);
    text_add(&text, ") {}\n");
  }
  return text_finish(&text, arena);
}

char *driver_stand_in_options(const struct source *source, const Hd__Device *device) {
  const char *version = starts_with(device->platform_version, "OpenCL 3") ? "CL3.0" : "CL1.2";
  AUTO_FREE char *given = driver_options(source, false);
  char *joined = first_option(false);
  for (char *rest = given, *word; (word = strsep(&rest, " "));) {
    AUTO_FREE char *option =
        starts_with(word, LANGUAGE_OPTION) ? xformat(LANGUAGE_OPTION "%s", version) : xstrdup(word);
    add_option(&joined, option);
  }
  return joined;
}

Hd__Load driver_load(const Hd__CacheEntry *entry, uint64_t id) {
  Hd__Load load = HD__LOAD__INIT;
  load.program = id;
  load.source = entry->driver_source;
  load.linking = entry->linking;
  load.options = entry->linking ? "" : entry->driver_options;
  return load;
}
