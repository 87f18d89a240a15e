#include "command_line.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/suggest.h"

enum {
  OPERAND = 1,
  OPTION_CONNECT = 256,
  OPTION_TOKEN_FILE,
  OPTION_CA_FILE,
  OPTION_JSON,
  OPTION_CSV,
  OPTION_VERSION
};

static const struct option common_options[] = {
    {"connect", required_argument, NULL, OPTION_CONNECT},
    {"token-file", required_argument, NULL, OPTION_TOKEN_FILE},
    {"ca-file", required_argument, NULL, OPTION_CA_FILE},
    {"json", no_argument, NULL, OPTION_JSON},
    {"csv", no_argument, NULL, OPTION_CSV},
    {"version", no_argument, NULL, OPTION_VERSION},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static void add_options(struct option **options, size_t *count, const struct option *table) {
  for (; table && table->name; table++) {
    *options = xgrow(*options, *count, sizeof **options);
    (*options)[(*count)++] = *table;
  }
}

static struct option *all_options(const struct verb *verb) {
  struct option *options = NULL;
  size_t count = 0;
  add_options(&options, &count, verb ? verb->options : NULL);
  for (size_t i = 0; verb && i < COUNT(verb->shared_options); i++)
    add_options(&options, &count, verb->shared_options[i]);
  add_options(&options, &count, common_options);
  return xgrow(options, count, sizeof *options);
}

static bool unknown_option(const char *word, const struct option *options,
                           const struct verb *verb) {
  const char *name = word + strspn(word, "-");
  AUTO_FREE char *typed = xstrndup(name, strcspn(name, "="));
  struct suggestion suggestion = {.typed = typed};
  for (; options->name; options++) {
    if (text_after(word, "--") && strcmp(options->name, typed) == 0)
      return REFUSE("--%s takes no value", typed);
    suggestion_offer(&suggestion, options->name);
  }
  failure_set(STATUS_BAD_INPUT, "unknown option '%s'", word);
  if (suggestion.best)
    return FAILED_WITH_HINT("did you mean '--%s'?", suggestion.best);
  return FAILED_WITH_HINT("see 'heddle %s%s--help'", verb ? verb->name : "", verb ? " " : "");
}

static bool set_format(struct invocation *invocation, enum output_format format) {
  if (invocation->format != OUTPUT_TEXT && invocation->format != format)
    return REFUSE("--json and --csv cannot be given together");
  invocation->format = format;
  return true;
}

static bool take_option(struct invocation *invocation, int id, const char *value) {
  if (id == OPTION_JSON || id == OPTION_CSV)
    return set_format(invocation, id == OPTION_JSON ? OUTPUT_JSON : OUTPUT_CSV);
  if (id == OPERAND)
    invocation->operands[invocation->operand_count++] = value;
  else if (id == OPTION_CONNECT)
    invocation->url = value;
  else if (id == OPTION_TOKEN_FILE)
    invocation->token_file = value;
  else if (id == OPTION_CA_FILE)
    invocation->ca_file = value;
  else if (id == OPTION_VERSION)
    invocation->version = true;
  else if (id == 'h')
    invocation->help = true;
  else
    invocation->options[invocation->option_count++] = (struct given_option){id, value};
  return true;
}

/* The verbs that inspect a job have no short options, so "-x[i]" is an expression. */
static bool is_negation(const struct verb *verb, const char *word) {
  return verb && verb->inspect && word && word[0] == '-' && word[1] != '-' &&
         strcmp(word, "-h") != 0;
}

/* Until the verb is known, it stops at the first operand. It leaves `optind` at what remains. */
static bool parse_options(int argc, char **argv, struct invocation *invocation) {
  const struct verb *verb = invocation->verb;
  AUTO_FREE struct option *options = all_options(verb);
  char order = verb && !verb->takes_command ? '-' : '+';
  AUTO_FREE char *letters =
      xformat("%c:h%s", order, verb && verb->short_options ? verb->short_options : "");
  optind = 0;
  for (;;) {
    const char *word = argv[optind ? optind : 1];
    if (optind && is_negation(verb, word)) {
      take_option(invocation, OPERAND, argv[optind++]);
      continue;
    }
    int id = getopt_long(argc, argv, letters, options, NULL);
    if (id == -1)
      return true;
    if (id == '?')
      return unknown_option(word, options, verb);
    if (id == ':')
      return REFUSE("%s needs a value", word);
    if (!take_option(invocation, id, optarg))
      return false;
  }
}

static bool find_verb(const char *name, const struct verb *const *verbs,
                      struct invocation *invocation) {
  struct suggestion suggestion = {.typed = name};
  for (; *verbs; verbs++) {
    if (strcmp((*verbs)->name, name) == 0) {
      invocation->verb = *verbs;
      return true;
    }
    suggestion_offer(&suggestion, (*verbs)->name);
  }
  failure_set(STATUS_BAD_INPUT, "unknown command '%s'", name);
  suggestion_add_hint(&suggestion);
  return FAILED_WITH_HINT("see 'heddle --help'");
}

static bool check_use(const struct invocation *invocation) {
  const struct verb *verb = invocation->verb;
  if (invocation->format == OUTPUT_CSV && !verb->prints_table)
    return REFUSE("'%s' prints no table, so it does not take --csv", verb->name);
  if (invocation->operand_count < verb->min_operands)
    return invocation_misused(invocation, "an operand is missing");
  if (invocation->operand_count <= verb->max_operands)
    return true;
  AUTO_FREE char *problem = xformat("unexpected '%s'", invocation->operands[verb->max_operands]);
  return invocation_misused(invocation, problem);
}

bool command_line_parse(int argc, char **argv, const struct verb *const *verbs,
                        struct invocation *invocation) {
  *invocation = (struct invocation){.operands = xalloc((size_t)argc, sizeof(const char *)),
                                    .options = xalloc((size_t)argc, sizeof(struct given_option))};
  if (!parse_options(argc, argv, invocation))
    return false;
  int first = optind;
  if (first < argc && strcmp(argv[first], "help") == 0) {
    invocation->help = true;
    first++;
  }
  if (first >= argc)
    return invocation->help || invocation->version ||
           REFUSE("a command is missing\nsee 'heddle --help'");
  if (!find_verb(argv[first], verbs, invocation) ||
      !parse_options(argc - first, argv + first, invocation))
    return false;
  for (int i = first + optind; i < argc; i++)
    invocation->operands[invocation->operand_count++] = argv[i];
  return invocation->help || invocation->version || check_use(invocation);
}

void invocation_clear(struct invocation *invocation) {
  free(invocation->operands);
  free(invocation->options);
}

bool invocation_has(const struct invocation *invocation, int option) {
  for (size_t i = 0; i < invocation->option_count; i++)
    if (invocation->options[i].id == option)
      return true;
  return false;
}

bool invocation_misused(const struct invocation *invocation, const char *problem) {
  return REFUSE("%s\nusage: heddle %s %s", problem, invocation->verb->name,
                invocation->verb->usage);
}
