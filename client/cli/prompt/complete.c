#include "prompt/complete.h"

#include <ctype.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"

static const char *const columns[] = {
    "$thread",   "$gid.x",   "$gid.y",   "$gid.z",   "$lid.x",  "$lid.y", "$lid.z",
    "$group.x",  "$group.y", "$group.z", "$vector",  "$lane",   "$file",  "$line",
    "$function", "$device",  "$stopped", "$flagged", "$frozen", "$state",
};

static const char *const topics[] = {"locals", "threads", "breakpoints",
                                     "groups", "kernel",  "stack"};

static void add_options(const struct verb *verb, struct words *names) {
  for (const struct option *option = verb->options; option && option->name; option++) {
    AUTO_FREE char *name = xformat("--%s", option->name);
    words_add(names, name);
  }
  words_add(names, "--json");
  if (verb->prints_table)
    words_add(names, "--csv");
}

/* A column is offered without its `$` only where no variable would do. */
static void add_names(const struct inspection *inspection, const char *typed, struct words *names) {
  AUTO_RESULT const heddle_value_list *locals = NULL;
  heddle_thread_locals(inspection->connection, inspection->job, inspection->thread,
                       inspection->frame, &locals);
  for (size_t i = 0; locals && i < locals->count; i++)
    if (text_after(locals->items[i]->name, typed))
      words_add(names, locals->items[i]->name);
  bool bare = *typed && *typed != '$' && !names->count;
  for (size_t i = 0; i < COUNT(columns); i++)
    words_add(names, columns[i] + bare);
}

static const char *last_word(const char *line) {
  const char *space = strrchr(line, ' ');
  if (space && text_after(space + 1, "--") && !strchr(space, '='))
    return space + 1;
  const char *start = line + strlen(line);
  while (start > line && (isalnum((unsigned char)start[-1]) || strchr("_$.", start[-1])))
    start--;
  return start;
}

static bool has_word(const struct words *words, const char *word) {
  for (size_t i = 0; i < words->count; i++)
    if (strcmp(words->items[i], word) == 0)
      return true;
  return false;
}

size_t complete(const struct inspection *inspection, const char *line, struct words *matches) {
  const char *typed = last_word(line);
  const char *rest = line;
  AUTO_FREE char *command = words_take_first(&rest);
  const struct verb *verb = command_verb(command);
  AUTO(words_clear) struct words names = {0};
  if (typed == line + strspn(line, " ") || (text_after("help", command) && typed == rest))
    command_names(&names);
  else if (text_after("info", command) && typed == rest)
    for (size_t i = 0; i < COUNT(topics); i++)
      words_add(&names, topics[i]);
  else if (verb && *typed == '-')
    add_options(verb, &names);
  else
    add_names(inspection, typed, &names);

  for (size_t i = 0; i < names.count; i++)
    if (text_after(names.items[i], typed) && !has_word(matches, names.items[i]))
      words_add(matches, names.items[i]);
  return strlen(typed);
}
