#include "tune/settings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

#define DEFAULT_RTOL 1e-5

enum {
  OPTION_SWEEP = OPTION_FORGET + 1,
  OPTION_SIZES,
  OPTION_RTOL,
  OPTION_ATOL,
  OPTION_BUDGET,
  OPTION_NO_STORE,
  OPTION_OF_RUN /* this and those after it are `run`'s, by name */
};

/* In the order of their ids. */
const struct option tune_options[] = {
    {"list", no_argument, NULL, OPTION_LIST},
    {"forget", no_argument, NULL, OPTION_FORGET},
    {"sweep", required_argument, NULL, OPTION_SWEEP},
    {"sizes", required_argument, NULL, OPTION_SIZES},
    {"rtol", required_argument, NULL, OPTION_RTOL},
    {"atol", required_argument, NULL, OPTION_ATOL},
    {"budget", required_argument, NULL, OPTION_BUDGET},
    {"no-store", no_argument, NULL, OPTION_NO_STORE},
    {"global", required_argument, NULL, OPTION_OF_RUN},
    {"items", required_argument, NULL, OPTION_OF_RUN + 1},
    {"groups", required_argument, NULL, OPTION_OF_RUN + 2},
    {"local", required_argument, NULL, OPTION_OF_RUN + 3},
    {"offset", required_argument, NULL, OPTION_OF_RUN + 4},
    {"device", required_argument, NULL, OPTION_OF_RUN + 5},
    {"timeout", required_argument, NULL, OPTION_OF_RUN + 6},
    {"seed", required_argument, NULL, OPTION_OF_RUN + 7},
    {"cl-option", required_argument, NULL, OPTION_OF_RUN + 8},
    {"table", required_argument, NULL, OPTION_OF_RUN + 9},
    {"headers", required_argument, NULL, OPTION_OF_RUN + 10},
    {"link", required_argument, NULL, OPTION_OF_RUN + 11},
    {"link-option", required_argument, NULL, OPTION_OF_RUN + 12},
    {0},
};

static const char *name_of(int id) {
  return tune_options[id - OPTION_LIST].name;
}

/* Up to the next comma outside parentheses, so that a value may be `max(a,b)`. */
static size_t item_length(const char *text) {
  size_t length = 0;
  for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
    depth += (text[length] == '(') - (text[length] == ')');
  return length;
}

/* The list's next item without its spaces, to be freed. `*rest` is NULL after the last. */
static char *take_item(const char **rest) {
  const char *item = *rest + strspn(*rest, " ");
  size_t length = item_length(item);
  *rest = item[length] ? item + length + 1 : NULL;
  while (length && item[length - 1] == ' ')
    length--;
  return xstrndup(item, length);
}

static bool parse_sweep(struct settings *settings, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || equals == text)
    return REFUSE("give a macro and its values, as in TILE=8,16,32");
  const char **values = xalloc(strlen(equals), sizeof *values);
  heddle_sweep *sweep = &settings->sweeps[settings->options.sweep_count++];
  *sweep = (heddle_sweep){xstrndup(text, (size_t)(equals - text)), values, 0};
  for (const char *rest = equals + 1; rest;) {
    const char *value = values[sweep->value_count++] = take_item(&rest);
    if (!*value)
      return REFUSE("a value is empty");
    for (size_t i = 0; i + 1 < sweep->value_count; i++)
      if (strcmp(values[i], value) == 0)
        return REFUSE("%s is listed twice", value);
  }
  return true;
}

static bool parse_sizes(struct settings *settings, const char *text) {
  size_t *count = &settings->options.size_count;
  for (const char *rest = text; rest;) {
    AUTO_FREE char *item = take_item(&rest);
    settings->options.sizes = settings->sizes =
        xgrow(settings->sizes, *count, sizeof *settings->sizes);
    if (!library_ok(heddle_group_size_parse(item, &settings->sizes[(*count)++])))
      return FAILED_WITH_HINT("list sizes as in 64,128,256 or 16x16,32x8");
  }
  return true;
}

static bool parse_tolerance(const char *text, double *tolerance) {
  char *end;
  *tolerance = strtod(text, &end);
  return (end > text && !*end && isfinite(*tolerance) && *tolerance >= 0) ||
         REFUSE("give a number that is not below 0, such as 1e-4");
}

static bool parse_own(struct settings *settings, const struct given_option *option) {
  switch (option->id) {
  case OPTION_SWEEP:
    return parse_sweep(settings, option->value);
  case OPTION_SIZES:
    return parse_sizes(settings, option->value);
  case OPTION_RTOL:
    return parse_tolerance(option->value, &settings->options.rtol);
  case OPTION_ATOL:
    return parse_tolerance(option->value, &settings->options.atol);
  case OPTION_BUDGET:
    return time_limit_parse(option->value, &settings->options.budget_ns);
  default:
    settings->options.no_store = true;
    return true;
  }
}

static struct given_option as_for_run(struct given_option option) {
  for (const struct option *known = request_options; option.id >= OPTION_OF_RUN; known++)
    if (strcmp(known->name, name_of(option.id)) == 0)
      option.id = known->val;
  return option;
}

bool settings_parse(const struct invocation *invocation, struct settings *settings) {
  AUTO_FREE struct given_option *shared = xalloc(invocation->option_count, sizeof *shared);
  struct invocation launch = *invocation;
  launch.options = shared;
  launch.option_count = 0;
  settings->sweeps = xalloc(invocation->option_count, sizeof *settings->sweeps);
  settings->options = (heddle_tune_options)HEDDLE_OPTIONS(
      heddle_tune_options, .sweeps = settings->sweeps, .rtol = DEFAULT_RTOL);
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (option->id < OPTION_LIST || option->id >= OPTION_OF_RUN)
      shared[launch.option_count++] = as_for_run(*option);
    else if (!parse_own(settings, option))
      return FAILED_IN("--%s %.200s", name_of(option->id), option->value);
  }
  if (!request_parse(&launch, &settings->request))
    return false;
  settings->request.launch.untuned = true;
  return settings->request.extent_option ||
         REFUSE("the grid's size is missing: give --global, --items or --groups");
}

void settings_clear(struct settings *settings) {
  for (size_t i = 0; i < settings->options.sweep_count; i++) {
    const heddle_sweep *sweep = &settings->sweeps[i];
    for (size_t value = 0; value < sweep->value_count; value++)
      free((char *)sweep->values[value]);
    free((char **)sweep->values);
    free((char *)sweep->name);
  }
  free(settings->sweeps);
  free(settings->sizes);
  request_clear(&settings->request);
}
