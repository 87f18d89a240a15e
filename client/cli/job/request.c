#include "job/request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command_line.h"
#include "job/report.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/quantity.h"

enum {
  OPTION_GLOBAL = FIRST_VERB_OPTION,
  OPTION_ITEMS,
  OPTION_GROUPS,
  OPTION_LOCAL,
  OPTION_OFFSET,
  OPTION_DEVICE,
  OPTION_TIMEOUT,
  OPTION_PRIORITY,
  OPTION_SEED,
  OPTION_DETACH,
  OPTION_CL_OPTION,
  OPTION_OUT,
  OPTION_PRINT,
  OPTION_KEEP,
  OPTION_TRACE,
  OPTION_BREAK,
  OPTION_RESUMABLE,
  OPTION_ACTIVE_GROUPS,
  OPTION_VECTOR_WIDTH,
  OPTION_UNTUNED,
  OPTION_TABLE,
  OPTION_HEADERS,
  OPTION_LINK,
  OPTION_LINK_OPTION
};

const struct option request_options[] = {
    {"global", required_argument, NULL, OPTION_GLOBAL},
    {"items", required_argument, NULL, OPTION_ITEMS},
    {"groups", required_argument, NULL, OPTION_GROUPS},
    {"local", required_argument, NULL, OPTION_LOCAL},
    {"offset", required_argument, NULL, OPTION_OFFSET},
    {"device", required_argument, NULL, OPTION_DEVICE},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"priority", required_argument, NULL, OPTION_PRIORITY},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"detach", no_argument, NULL, OPTION_DETACH},
    {"cl-option", required_argument, NULL, OPTION_CL_OPTION},
    {"out", required_argument, NULL, OPTION_OUT},
    {"print", required_argument, NULL, OPTION_PRINT},
    {"keep", required_argument, NULL, OPTION_KEEP},
    {"trace", required_argument, NULL, OPTION_TRACE},
    {"break", required_argument, NULL, OPTION_BREAK},
    {"resumable", no_argument, NULL, OPTION_RESUMABLE},
    {"active-groups", required_argument, NULL, OPTION_ACTIVE_GROUPS},
    {"vector-width", required_argument, NULL, OPTION_VECTOR_WIDTH},
    {"untuned", no_argument, NULL, OPTION_UNTUNED},
    {"table", required_argument, NULL, OPTION_TABLE},
    {"headers", required_argument, NULL, OPTION_HEADERS},
    {"link", required_argument, NULL, OPTION_LINK},
    {"link-option", required_argument, NULL, OPTION_LINK_OPTION},
    {0},
};

static bool parse_axes(const char *text, bool zero_allowed, uint64_t axes[3]) {
  size_t count = 0;
  memset(axes, 0, 3 * sizeof *axes);
  if (!count_list_parse(text, ",x", 3, axes, &count))
    return FAILED_WITH_HINT("sizes are decimal and x comes first: 1024, 1024,768 or 1024x768");
  for (size_t axis = 0; axis < count && !zero_allowed; axis++)
    if (axes[axis] == 0)
      return REFUSE("every size must be at least 1");
  return true;
}

static bool parse_local(const char *text, uint64_t local[3]) {
  heddle_group_size size;
  if (!library_ok(heddle_group_size_parse(text, &size)))
    return false;
  heddle_group_size_to_array(size, local);
  return true;
}

static bool parse_extent(struct request *request, const char *name, heddle_extent_unit unit,
                         const char *text) {
  if (request->extent_option && request->launch.unit != unit)
    return REFUSE("--%s already gives the grid's size", request->extent_option);
  request->extent_option = name;
  request->launch.unit = unit;
  return parse_axes(text, false, request->launch.extent);
}

static bool parse_devices(struct request *request, const char *text) {
  heddle_devices *devices = &request->queue.devices;
  *devices = (heddle_devices){.placement = HEDDLE_PLACE_AUTO};
  if (strcmp(text, "all") == 0)
    devices->placement = HEDDLE_PLACE_ALL;
  if (strcmp(text, "all") == 0 || strcmp(text, "auto") == 0)
    return true;
  uint64_t ids[MAX_LISTED_DEVICES];
  size_t count = 0;
  if (!count_list_parse(text, ",", COUNT(ids), ids, &count))
    return FAILED_WITH_HINT("give auto, all, or ids from 'heddle devices'");
  for (size_t i = 0; i < count; i++) {
    if (ids[i] > UINT32_MAX)
      return REFUSE("there is no device %" PRIu64, ids[i]);
    request->device_ids[i] = (uint32_t)ids[i];
  }
  *devices = (heddle_devices){HEDDLE_PLACE_LIST, (uint32_t)count, request->device_ids};
  return true;
}

static bool parse_priority(struct request *request, const char *text) {
  for (int priority = HEDDLE_PRIORITY_LOW; priority <= HEDDLE_PRIORITY_HIGH; priority++) {
    if (strcmp(text, job_priority_name((heddle_priority)priority)) == 0) {
      request->queue.priority = priority;
      return true;
    }
  }
  return REFUSE("give low, normal or high");
}

static bool parse_keep(struct request *request, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || equals == text || !equals[1])
    return REFUSE("give NAME=LABEL");
  for (size_t i = 0; i < request->launch.keep_count; i++)
    if (strcmp(request->keep[i].label, equals + 1) == 0)
      return REFUSE("the label is used twice");
  request->keep[request->launch.keep_count++] =
      (heddle_keep){xstrndup(text, (size_t)(equals - text)), equals + 1};
  return true;
}

static struct table_options *find_table(const struct request *request, const char *argument) {
  for (size_t i = 0; i < request->table_count; i++)
    if (strcmp(request->tables[i].argument, argument) == 0)
      return &request->tables[i];
  return NULL;
}

static bool parse_table(struct request *request, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || equals == text)
    return REFUSE("give NAME=WORD[,WORD]..., such as x=heading,index");
  AUTO_FREE char *name = xstrndup(text, (size_t)(equals - text));
  if (!find_table(request, name))
    request->tables[request->table_count++].argument = xstrdup(name);
  return table_options_parse(equals + 1, find_table(request, name));
}

static bool parse_trace(struct request *request, const char *path) {
  output_file_clear(&request->trace);
  if (!output_file_plan_document(&request->trace, path, DOCUMENT_JSON))
    return false;
  return request->trace.standard != stdout || request->results.format != OUTPUT_JSON ||
         REFUSE("stdout holds the JSON document");
}

static bool parse_setting(struct request *request, const char *name, int id, const char *value) {
  switch (id) {
  case OPTION_GLOBAL:
    return parse_extent(request, name, HEDDLE_EXTENT_EXACT, value);
  case OPTION_ITEMS:
    return parse_extent(request, name, HEDDLE_EXTENT_ITEMS, value);
  case OPTION_GROUPS:
    return parse_extent(request, name, HEDDLE_EXTENT_GROUPS, value);
  case OPTION_LOCAL:
    return parse_local(value, request->launch.local);
  case OPTION_OFFSET:
    return parse_axes(value, true, request->launch.offset);
  case OPTION_DEVICE:
    return parse_devices(request, value);
  case OPTION_TIMEOUT:
    return time_limit_parse(value, &request->launch.timeout_ns);
  case OPTION_PRIORITY:
    return parse_priority(request, value);
  case OPTION_SEED:
    return count_parse(value, &request->seed);
  case OPTION_TABLE:
    return parse_table(request, value);
  case OPTION_KEEP:
    return parse_keep(request, value);
  case OPTION_BREAK:
    request->launch.resumable = true;
    request->breakpoints[request->launch.breakpoint_count++] = value;
    return true;
  case OPTION_ACTIVE_GROUPS:
    request->launch.resumable = true;
    return count_parse(value, &request->launch.active_groups) &&
           (request->launch.active_groups > 0 || REFUSE("at least one group must be active"));
  case OPTION_VECTOR_WIDTH:
    request->launch.resumable = true;
    return vector_width_parse(value, &request->launch.vector_width);
  default:
    return parse_trace(request, value);
  }
}

/* The source that build options apply to: that of the last --link so far, or else FILE. */
static heddle_build_options *current_part(struct request *request) {
  size_t count = request->build.linked_count;
  return count ? &request->linked_parts[count - 1] : &request->build;
}

static void add_build_word(struct request *request, const char *word) {
  request->build_words[request->build_word_count++] = word;
  current_part(request)->option_count++;
}

static bool add_linked_part(struct request *request, const char *path) {
  size_t at = request->build.linked_count++;
  request->linked_parts[at] = (heddle_build_options)HEDDLE_OPTIONS(
      heddle_build_options, .path = path,
      .options = request->build_words + request->build_word_count);
  request->linked[at] = &request->linked_parts[at];
  return guard_input(path, "a source of the kernel");
}

static const char *compiler_flag(int letter) {
  if (letter == 'I')
    return "-I";
  return letter == 'D' ? "-D" : "-U";
}

static bool parse_option(struct request *request, const struct given_option *option) {
  if (option->id >= FIRST_SHARED_OPTION)
    return true;
  if (option->id < FIRST_VERB_OPTION) {
    if (!strchr(REQUEST_SHORT_OPTIONS, option->id))
      return true; /* the verb's own */
    add_build_word(request, compiler_flag(option->id));
    add_build_word(request, option->value);
  } else if (option->id == OPTION_CL_OPTION) {
    add_build_word(request, option->value);
  } else if (option->id == OPTION_HEADERS) {
    current_part(request)->header_directory = option->value;
  } else if (option->id == OPTION_LINK) {
    return add_linked_part(request, option->value);
  } else if (option->id == OPTION_LINK_OPTION) {
    request->link_options[request->build.link_option_count++] = option->value;
  } else if (option->id == OPTION_DETACH) {
    request->launch.detach = true;
  } else if (option->id == OPTION_UNTUNED) {
    request->launch.untuned = true;
  } else if (option->id == OPTION_RESUMABLE) {
    request->launch.resumable = true;
  } else if (option->id == OPTION_PRINT) {
    results_add_print(&request->results, option->value);
  } else if (option->id == OPTION_OUT) {
    return results_add_out_option(&request->results, option->value);
  } else {
    const char *name = request_options[option->id - FIRST_VERB_OPTION].name;
    return parse_setting(request, name, option->id, option->value) ||
           FAILED_IN("--%s %s", name, option->value);
  }
  return true;
}

static bool check_combination(const struct request *request) {
  if (request->launch.detach && request->results.count > 0)
    return REFUSE("--detach returns before there are results\n"
                  "give --out and --print to 'heddle wait JOB' instead");
  if (request->launch.detach && request->trace.path)
    return REFUSE("--trace follows the job to its end, so it cannot go with --detach");
  return true;
}

/* A bare name, as the bundled kernels have, may stand for both the file and its kernel. */
static bool parse_operands(const struct invocation *invocation, struct request *request) {
  const char *file = invocation->operands[0];
  const char *next = invocation->operand_count > 1 ? invocation->operands[1] : NULL;
  size_t names = next && !strchr(next, '=') ? 2 : 1;
  if (names == 1 && strpbrk(file, "./="))
    return next ? REFUSE("the kernel's name is missing before '%s'", next)
                : invocation_misused(invocation, "the kernel's name is missing");
  request->kernel = invocation->operands[names - 1];
  request->arguments = invocation->operands + names;
  request->argument_count = invocation->operand_count - names;
  return true;
}

/* The file of `name`'s value, as in x=@in.npy or o=image:8x8:r8:@in.bin; NULL if it has none. */
static const char *file_of(const struct invocation *invocation, const char *name) {
  for (size_t i = 1; i < invocation->operand_count; i++) {
    const char *rest = text_after(invocation->operands[i], name);
    if (rest && *rest == '=' && strchr(rest, '@'))
      return strchr(rest, '@') + 1;
  }
  return NULL;
}

/* This goes by the words alone, so that a clash with an output is found before anything runs. */
static bool guard_operands(const struct invocation *invocation) {
  for (size_t i = 1; i < invocation->operand_count; i++) {
    const char *word = invocation->operands[i];
    AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
    const char *same = text_after(word + strlen(name), "=same:");
    const char *given = file_of(invocation, same ? same : name);
    struct data_file file;
    if (given && *given && data_file_name(given, &file))
      guard_buffer_input(strcmp(file.path, "-") == 0 ? "/dev/stdin" : file.path, name);
  }
  return guard_input(invocation->operands[0], "the kernel's source");
}

bool request_parse(const struct invocation *invocation, struct request *request) {
  *request = (struct request){
      .build = HEDDLE_OPTIONS(heddle_build_options, .path = invocation->operands[0]),
      .queue = HEDDLE_OPTIONS(heddle_queue_options),
      .launch = HEDDLE_OPTIONS(heddle_launch_options),
      .results = {.format = invocation->format},
      .build_words = xalloc(2 * invocation->option_count, sizeof *request->build_words),
      .linked_parts = xalloc(invocation->option_count, sizeof *request->linked_parts),
      .linked = xalloc(invocation->option_count, sizeof(heddle_build_options *)),
      .link_options = xalloc(invocation->option_count, sizeof *request->link_options),
      .breakpoints = xalloc(invocation->option_count, sizeof *request->breakpoints),
      .tables = xalloc(invocation->option_count, sizeof *request->tables),
      .keep = xalloc(invocation->option_count, sizeof *request->keep)};
  request->build.options = request->build_words;
  request->build.linked = request->linked;
  request->build.link_options = request->link_options;
  request->launch.keep = request->keep;
  request->launch.breakpoints = request->breakpoints;
  if (!guard_operands(invocation))
    return false;
  for (size_t i = 0; i < invocation->option_count; i++)
    if (!parse_option(request, &invocation->options[i]))
      return false;
  for (size_t i = 0; i < request->table_count; i++)
    if (!file_of(invocation, request->tables[i].argument))
      return REFUSE("--table: no argument '%s' is read from a file", request->tables[i].argument);
  request->build.devices = request->queue.devices;
  return parse_operands(invocation, request) && check_combination(request);
}

bool request_load(const struct request *request, const struct session *session,
                  struct arguments *arguments) {
  for (uint32_t i = 0; i < arguments->info->argument_count; i++) {
    struct argument *argument = &arguments->items[i];
    const struct table_options *given = find_table(request, argument->info->name);
    argument->value.table = argument->image.contents.table =
        given ? *given : (struct table_options){.argument = argument->info->name};
  }
  return arguments_load(arguments, session, request->seed);
}

void request_clear(struct request *request) {
  for (size_t i = 0; i < request->launch.keep_count; i++)
    free((char *)request->keep[i].argument);
  for (size_t i = 0; i < request->table_count; i++)
    free((char *)request->tables[i].argument);
  free(request->tables);
  free(request->keep);
  free(request->breakpoints);
  free(request->build_words);
  free(request->linked_parts);
  free(request->linked);
  free(request->link_options);
  results_clear(&request->results);
  output_file_clear(&request->trace);
}
