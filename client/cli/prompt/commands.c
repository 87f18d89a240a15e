#include "prompt/commands.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command_line.h"
#include "prompt/frames.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/suggest.h"

static const struct {
  const char *word;
  const char *name;
} aliases[] = {
    {"b", "break"},    {"c", "continue"},   {"s", "step"},          {"n", "next"},
    {"fin", "finish"}, {"u", "until"},      {"p", "print"},         {"l", "list"},
    {"d", "delete"},   {"bt", "backtrace"}, {"where", "backtrace"}, {"t", "thread"},
    {"f", "frame"},    {"i", "info"},       {"h", "help"},          {"q", "quit"},
    {"exit", "quit"},  {"kill", "cancel"},
};

struct own_command {
  const char *name;
  const char *summary;
  bool (*run)(struct prompt *prompt, const char *name, const char *rest);
};

static bool inform(struct prompt *prompt, const char *name, const char *rest);
static bool help(struct prompt *prompt, const char *name, const char *rest);
static bool leave(struct prompt *prompt, const char *name, const char *rest);

static const struct own_command own_commands[] = {
    {"up", "Move the focus to the calling frame", change_frame},
    {"down", "Move the focus to the called frame", change_frame},
    {"frame", "Show the focus's frame, or with a number choose it", change_frame},
    {"info", "With locals, threads, breakpoints, groups or kernel: the same as those", inform},
    {"help", "List the commands, or describe one", help},
    {"detach", "Leave the prompt, and keep the job", leave},
    {"cancel", "Leave the prompt, and end the job", leave},
    {"quit", "Leave the prompt; that ends a job which 'heddle debug' started", leave},
};

static const char *name_at(size_t index) {
  for (const struct verb *const *verb = all_verbs; *verb; verb++)
    if ((*verb)->inspect && index-- == 0)
      return (*verb)->name;
  return index < COUNT(own_commands) ? own_commands[index].name : NULL;
}

void command_names(struct words *names) {
  for (size_t i = 0; name_at(i); i++)
    words_add(names, name_at(i));
}

/* The full name that a word stands for, or NULL after a failure. */
static const char *resolve(const char *word) {
  for (size_t i = 0; i < COUNT(aliases); i++)
    if (strcmp(aliases[i].word, word) == 0)
      return aliases[i].name;
  struct suggestion suggestion = {.typed = word};
  AUTO_FREE char *matches = NULL;
  const char *match = NULL;
  for (size_t i = 0; name_at(i); i++) {
    if (strcmp(name_at(i), word) == 0)
      return name_at(i);
    suggestion_offer(&suggestion, name_at(i));
    if (text_after(name_at(i), word)) {
      match = matches ? NULL : name_at(i);
      text_join(&matches, ", ", name_at(i));
    }
  }
  if (matches && !match) {
    failure_set(STATUS_BAD_INPUT, "'%s' could be %s", word, matches);
  } else if (!match) {
    failure_set(STATUS_BAD_INPUT, "unknown command '%.40s'", word);
    suggestion_add_hint(&suggestion);
    failure_add_line("'help' lists the commands");
  }
  return match;
}

const struct verb *command_verb(const char *word) {
  const char *name = resolve(word);
  for (const struct verb *const *verb = all_verbs; name && *verb; verb++)
    if ((*verb)->inspect && strcmp((*verb)->name, name) == 0)
      return *verb;
  return NULL;
}

static const struct own_command *find_own(const char *name) {
  for (size_t i = 0; i < COUNT(own_commands); i++)
    if (strcmp(own_commands[i].name, name) == 0)
      return &own_commands[i];
  return NULL;
}

static const char *usage_without_job(const struct verb *verb) {
  return verb->usage + strlen("JOB");
}

static void describe_verb(const struct verb *verb) {
  printf("usage: %s%s\n\n%s.\n", verb->name, usage_without_job(verb), verb->summary);
  if (verb->help)
    printf("\n%s", verb->help);
}

/* gdb's `set var x = 1`. */
static const char *skip_var(const char *text) {
  const char *rest = text;
  AUTO_FREE char *word = words_take_first(&rest);
  bool is_filler = strcmp(word, "var") == 0 || strcmp(word, "variable") == 0;
  return is_filler && (isalpha((unsigned char)*rest) || *rest == '_') ? rest : text;
}

/* Makes the command line that a shell would have given. */
static bool spell_out(const struct prompt *prompt, const struct verb *verb, const char *rest,
                      struct words *words) {
  AUTO_FREE char *operand = NULL;
  AUTO_FREE char *job = xformat("%" PRIu64, prompt->inspection.job);
  words_add(words, "heddle");
  words_add(words, verb->name);
  size_t without_options = words->count;
  if (!words_split(verb == &set_verb ? skip_var(rest) : rest, verb->options, words, &operand))
    return false;
  if (operand && verb->max_operands == 1)
    return REFUSE("unexpected '%s'\nusage: %s%s", operand, verb->name, usage_without_job(verb));
  if (!operand && verb->min_operands > 1 && words->count == without_options)
    return REFUSE("an operand is missing\nusage: %s%s", verb->name, usage_without_job(verb));
  words_add(words, "--");
  words_add(words, job);
  if (operand)
    words_add(words, operand);
  return true;
}

static bool run_verb_line(struct prompt *prompt, const struct verb *verb, const char *rest) {
  AUTO(words_clear) struct words words = {0};
  AUTO(invocation_clear) struct invocation invocation = {0};
  if (!spell_out(prompt, verb, rest, &words))
    return false;
  size_t count = words.count;
  words.items = xgrow(words.items, count, sizeof *words.items); /* argv ends with NULL */
  if (!command_line_parse((int)count, words.items, all_verbs, &invocation))
    return false;
  if (invocation.url || invocation.token_file || invocation.ca_file || invocation.version)
    return REFUSE("--connect, --token-file, --ca-file and --version are not for the prompt");
  if (invocation.format == OUTPUT_TEXT && (prompt->format == OUTPUT_JSON || verb->prints_table))
    invocation.format = prompt->format;
  if (invocation.help) {
    describe_verb(verb);
    return true;
  }
  if (verb->inspect(&prompt->inspection, &invocation))
    return true;
  if (invocation.format == OUTPUT_JSON)
    document_print_failure();
  return false;
}

static bool inform(struct prompt *prompt, const char *name, const char *rest) {
  static const struct {
    const char *topic;
    const struct verb *verb;
  } topics[] = {{"locals", &locals_verb}, {"threads", &threads_verb}, {"breakpoints", &break_verb},
                {"groups", &groups_verb}, {"kernel", &kernel_verb},   {"stack", &backtrace_verb}};
  AUTO_FREE char *word = words_take_first(&rest);
  for (size_t i = 0; *word && i < COUNT(topics); i++)
    if (text_after(topics[i].topic, word) && (!*rest || text_after(rest, "--")))
      return run_verb_line(prompt, topics[i].verb, rest);
  return REFUSE("usage: %s locals|threads|breakpoints|groups|kernel|stack [OPTION]...", name);
}

static void list_commands(void) {
  for (size_t i = 0; name_at(i); i++) {
    const struct own_command *own = find_own(name_at(i));
    AUTO_FREE char *names = xstrdup(name_at(i));
    for (size_t alias = 0; alias < COUNT(aliases); alias++)
      if (strcmp(aliases[alias].name, name_at(i)) == 0)
        text_join(&names, ", ", aliases[alias].word);
    printf("  %-21s %s\n", names, own ? own->summary : command_verb(name_at(i))->summary);
  }
  puts("\nExpressions need no quotes. An empty line repeats a step, Tab completes, and Ctrl-C\n"
       "pauses the job. 'help COMMAND' describes a command.");
}

static bool help(struct prompt *prompt, const char *name, const char *rest) {
  (void)prompt;
  if (!*rest) {
    list_commands();
    return true;
  }
  name = resolve(rest);
  if (name && find_own(name))
    printf("%s.\n", find_own(name)->summary);
  else if (name)
    describe_verb(command_verb(name));
  return name != NULL;
}

static bool leave(struct prompt *prompt, const char *name, const char *rest) {
  if (*rest)
    return REFUSE("unexpected '%s'\nusage: %s", rest, name);
  prompt->leaving = QUITTING;
  if (strcmp(name, "detach") == 0)
    prompt->leaving = DETACHING;
  else if (strcmp(name, "cancel") == 0)
    prompt->leaving = CANCELLING;
  return true;
}

/* A repeated `list` goes on from where the last one ended. */
static char *repetition_of(const char *name, const char *line) {
  static const char *const repeated[] = {"step", "next", "up", "down"};
  for (size_t i = 0; i < COUNT(repeated); i++)
    if (strcmp(repeated[i], name) == 0)
      return xstrdup(line);
  return strcmp(name, "list") == 0 ? xstrdup(name) : NULL;
}

static bool dispatch(struct prompt *prompt, const char *line) {
  const char *rest = line;
  AUTO_FREE char *word = words_take_first(&rest);
  if (!*word || *word == '#')
    return true;
  const char *name = resolve(word);
  free(prompt->repeat);
  prompt->repeat = name ? repetition_of(name, line) : NULL;
  if (!name)
    return false;
  const struct own_command *own = find_own(name);
  return own ? own->run(prompt, name, rest) : run_verb_line(prompt, command_verb(name), rest);
}

bool command_run(struct prompt *prompt, const char *line) {
  size_t length = strlen(line);
  while (length && isspace((unsigned char)line[length - 1]))
    length--;
  AUTO_FREE char *trimmed = xstrndup(line, length);
  document_forget();
  bool succeeded = dispatch(prompt, trimmed);
  if (!succeeded && prompt->format == OUTPUT_JSON)
    document_print_failure();
  fflush(stdout);
  if (!succeeded)
    failure_report();
  return succeeded;
}
