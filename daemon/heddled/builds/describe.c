#include "daemon/heddled/builds/describe.h"

#include "proto/base/alloc.h"
#include "proto/messages/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CARETS = 20 };

static const Hd__Kernel *find_twin(const Hd__Reflection *reflection, const Hd__Kernel *kernel) {
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    const Hd__Kernel *twin = reflection->kernels[i];
    if (strcmp(twin->name, kernel->name) == 0)
      return twin->n_arguments == kernel->n_arguments ? twin : NULL;
  }
  return NULL;
}

static bool add_limits(Hd__Reflection *reflection, const Hd__Reflection *driver) {
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    Hd__Kernel *kernel = reflection->kernels[i];
    const Hd__Kernel *twin = find_twin(driver, kernel);
    if (!twin)
      return false;
    kernel->max_group_size = twin->max_group_size;
    kernel->preferred_group_multiple = twin->preferred_group_multiple;
    kernel->local_memory_derived = kernel->local_memory_bytes && !twin->local_memory_bytes;
    if (!kernel->local_memory_derived)
      kernel->local_memory_bytes = twin->local_memory_bytes;
    kernel->private_memory_bytes = twin->private_memory_bytes;
    kernel->usage = twin->usage;
    if (*twin->attributes)
      kernel->attributes = twin->attributes;
  }
  reflection->variable_bytes = driver->variable_bytes;
  return reflection->n_kernels == driver->n_kernels;
}

void describe_merge(Hd__CacheEntry *entry, const Hd__Loaded *loaded) {
  bool agreed = entry->reflection && add_limits(entry->reflection, loaded->reflection);
  if (!agreed) {
    loaded->reflection->has_variables |= entry->reflection && entry->reflection->has_variables;
    entry->reflection = loaded->reflection;
  }
  if (!agreed || loaded->verbose)
    entry->log = loaded->log;
}

void describe_add_usage(Hd__Reflection *reflection, const Hd__Reflection *driver,
                        struct arena *arena) {
  for (size_t i = 0; i < reflection->n_kernels; i++) {
    const Hd__Kernel *twin = find_twin(driver, reflection->kernels[i]);
    if (twin && twin->usage)
      reflection->kernels[i]->usage = must(arena_clone(arena, &twin->usage->base));
  }
}

static bool mentions_any(const char *log, const char *const *words) {
  while (*words && !strstr(log, *words))
    words++;
  return *words;
}

/* Drivers have many ways to stumble over a generic pointer or a program-scope variable, but in
 * OpenCL C 1.2 each of them is the user's mistake. So those count only if a later version is asked
 * for, and then any complaint does that has no other known cause. */
bool describe_lacks_feature(const char *driver_log, const char *clang_log,
                            const struct source *source) {
  static const char *const lowered[] = {"sub_group",
                                        "work_group_reduce",
                                        "work_group_scan",
                                        "work_group_broadcast",
                                        "work_group_a",
                                        "memory_order",
                                        "memory_scope",
                                        "atomic_int",
                                        "atomic_uint",
                                        "atomic_fetch",
                                        NULL};
  static const char *const other_causes[] = {"uses too much", "_pipe", "enqueue_kernel", NULL};
  bool lacks = mentions_any(driver_log, lowered);
  for (size_t index = 0; index < source_part_count(source->message); index++) {
    Hd__Part part = source_part(source->message, index);
    lacks |= options_name_opencl_2((const char *const *)part.options, part.n_options);
    for (size_t i = 0; i < part.n_options; i++)
      if (strcmp(part.options[i], "-Werror") == 0 && strstr(clang_log, "warning: "))
        return false;
  }
  return lacks && !mentions_any(driver_log, other_causes);
}

static void print_caret(FILE *out, const Hd__File *file, unsigned long line, unsigned long column) {
  const char *text = (const char *)file->text.data;
  const char *end = text + file->text.len;
  for (; line > 1 && text; line--)
    text = (text = memchr(text, '\n', (size_t)(end - text))) ? text + 1 : NULL;
  if (!text)
    return;
  size_t length = 0;
  while (text + length < end && !strchr("\r\n", text[length]))
    length++;
  fprintf(out, "%.*s\n", (int)length, text);
  for (size_t i = 0; i + 1 < column && i < length; i++)
    fputc(text[i] == '\t' ? '\t' : ' ', out);
  fputs("^\n", out);
}

/* Drivers put the place at the start of the line, or after "error: ". */
static bool annotate(FILE *out, const char *line, const Hd__Part *source) {
  for (size_t i = 0; i < source->n_files; i++) {
    const char *path = source->files[i]->path;
    const char *at = strstr(line, path);
    if (!at || (at > line && at[-1] != ' ') || at[strlen(path)] != ':' ||
        !source->files[i]->text.len)
      continue;
    char *end;
    unsigned long number = strtoul(at + strlen(path) + 1, &end, 10);
    if (!number || *end != ':')
      continue;
    print_caret(out, source->files[i], number, strtoul(end + 1, NULL, 10));
    return true;
  }
  return false;
}

char *describe_driver_log(const char *log, const struct source *source) {
  if (!source || strstr(log, "^\n") || strstr(log, "^~"))
    return xstrdup(log);
  char *text = NULL;
  size_t size;
  FILE *out = must(open_memstream(&text, &size));
  AUTO_FREE char *lines = xstrdup(log);
  int carets = 0;
  char *rest;
  for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    fprintf(out, "%s\n", line);
    bool done = carets == MAX_CARETS;
    for (size_t i = 0; !done && i < source_part_count(source->message); i++) {
      Hd__Part part = source_part(source->message, i);
      done = annotate(out, line, &part);
      carets += done;
    }
  }
  must_succeed(fclose(out) == 0);
  return text;
}
