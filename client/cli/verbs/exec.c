/* The verb exec. Its options reach the OpenCL driver as environment variables, so they cover the
 * program's children too. docs/guides/opencl.md lists them. Those of a check go by exec_link.h. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command_line.h"
#include "exec/child.h"
#include "exec/loader.h"
#include "exec/monitor.h"
#include "proto/base/alloc.h"
#include "proto/base/text.h"
#include "session.h"
#include "support/failure.h"
#include "support/overwrite_guard.h"
#include "support/quantity.h"
#include "support/writer.h"

enum setting {
  RESUMABLE,
  BREAK,
  KERNEL,
  SKIP_KERNEL,
  LAUNCH,
  DUMP_SOURCES,
  CAPTURE,
  ALL_DEVICES,
  TUNED,
  VECTOR_WIDTH,
  SETTINGS
};
enum { OPTION_CHECK = FIRST_VERB_OPTION + SETTINGS, OPTION_ON_FAULT };

/* In the order of the settings. */
static const struct option options[] = {
    {"resumable", no_argument, NULL, FIRST_VERB_OPTION + RESUMABLE},
    {"break", required_argument, NULL, FIRST_VERB_OPTION + BREAK},
    {"kernel", required_argument, NULL, FIRST_VERB_OPTION + KERNEL},
    {"skip-kernel", required_argument, NULL, FIRST_VERB_OPTION + SKIP_KERNEL},
    {"launch", required_argument, NULL, FIRST_VERB_OPTION + LAUNCH},
    {"dump-sources", required_argument, NULL, FIRST_VERB_OPTION + DUMP_SOURCES},
    {"capture", required_argument, NULL, FIRST_VERB_OPTION + CAPTURE},
    {"all-devices", no_argument, NULL, FIRST_VERB_OPTION + ALL_DEVICES},
    {"tuned", no_argument, NULL, FIRST_VERB_OPTION + TUNED},
    {"vector-width", required_argument, NULL, FIRST_VERB_OPTION + VECTOR_WIDTH},
    {"check", no_argument, NULL, OPTION_CHECK},
    {"on-fault", required_argument, NULL, OPTION_ON_FAULT},
    {0},
};

static const char *const variables[SETTINGS] = {
    [RESUMABLE] = "HEDDLE_RESUMABLE", [BREAK] = "HEDDLE_BREAK",
    [KERNEL] = "HEDDLE_KERNEL",       [SKIP_KERNEL] = "HEDDLE_SKIP_KERNEL",
    [LAUNCH] = "HEDDLE_LAUNCH",       [DUMP_SOURCES] = "HEDDLE_DUMP_SOURCES",
    [CAPTURE] = "HEDDLE_CAPTURE",     [ALL_DEVICES] = "HEDDLE_ALL_DEVICES",
    [TUNED] = "HEDDLE_TUNED",         [VECTOR_WIDTH] = "HEDDLE_VECTOR_WIDTH",
};

struct settings {
  char *values[SETTINGS]; /* NULL where the option is not given */
  struct check_settings check;
  bool checks;
  bool skips_faults; /* without checking for more */
};

static void settings_clear(struct settings *settings) {
  for (size_t i = 0; i < SETTINGS; i++)
    free(settings->values[i]);
  check_settings_clear(&settings->check);
}

static const char *skip_blanks(const char *text) {
  return text + strspn(text, " \t");
}

static const char *skip_name(const char *text) {
  while (isalnum((unsigned char)*text) || *text == '_')
    text++;
  return text;
}

/* The condition itself can be judged only with the kernel in hand. */
static bool is_breakpoint(const char *text) {
  const char *rest = skip_name(text);
  if (rest == text || isdigit((unsigned char)*text))
    return false;
  if (*rest == ':') {
    char *end = NULL;
    if (!isdigit((unsigned char)rest[1]) || strtoull(rest + 1, &end, 10) - 1 >= UINT32_MAX)
      return false;
    rest = end;
  }
  const char *word = skip_blanks(rest);
  const char *condition = text_after(word, "if");
  return !*word ||
         (word != rest && condition && condition == skip_name(word) && *skip_blanks(condition));
}

static bool add_line(char **lines, const char *line) {
  if (!*line || strchr(line, '\n'))
    return REFUSE("expected one line of text");
  text_join(lines, "\n", line);
  return true;
}

static bool parse_bound(const char *text, uint64_t *bound) {
  return !*text || (count_parse(text, bound) && *bound > 0);
}

static bool parse_range(const char *text, char **range) {
  const char *dots = strstr(text, "..");
  AUTO_FREE char *first = xstrndup(text, dots ? (size_t)(dots - text) : strlen(text));
  const char *last = dots ? dots + 2 : text;
  uint64_t from = 1;
  uint64_t to = UINT64_MAX;
  if (!*text || !parse_bound(first, &from) || !parse_bound(last, &to))
    return REFUSE("expected launches counted from 1, such as 3, 3..5, 3.. or ..5");
  if (from > to)
    return REFUSE("the range ends before it starts");
  *range = xformat("%s..%s", first, last);
  return true;
}

/* Makes it and its parents. The path becomes absolute, since the program may change directory. */
static bool prepare_directory(const char *path, char **absolute) {
  for (const char *end = path; *end;) {
    end = strchrnul(end + 1, '/');
    AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
    if (mkdir(part, 0777) < 0 && errno != EEXIST)
      return REFUSE("cannot make the directory: %s", strerror(errno));
  }
  AUTO_FREE char *inside = xformat("%s/.", path);
  *absolute = realpath(path, NULL);
  return (*absolute && access(inside, W_OK) == 0) ||
         REFUSE("cannot write files there: %s", strerror(errno));
}

static bool parse_setting(enum setting setting, const char *text, char **value) {
  if (*value && setting != BREAK && setting != KERNEL && setting != SKIP_KERNEL)
    return !text || REFUSE("it can be given only once");
  switch (setting) {
  case BREAK:
    if (!is_breakpoint(skip_blanks(text)))
      return REFUSE("expected 'KERNEL[:LINE] [if EXPR]', such as 'step:43 if isnan(v)'\n"
                    "--dump-sources DIR shows the program's kernels and their lines");
    return add_line(value, skip_blanks(text));
  case KERNEL:
  case SKIP_KERNEL:
    return add_line(value, text);
  case LAUNCH:
    return parse_range(text, value);
  case VECTOR_WIDTH:
    *value = xstrdup(text);
    return vector_width_parse(text, &(uint64_t){0});
  case DUMP_SOURCES:
  case CAPTURE:
    *value = xstrdup(text);
    return true;
  default:
    *value = xstrdup("1");
    return true;
  }
}

/* Unless somebody is there to attach, a stop would hold the program for ever. */
static bool choose_fault_handling(struct settings *settings, const char *asked) {
  bool stops =
      asked ? strcmp(asked, "stop") == 0 : settings->values[BREAK] || isatty(STDERR_FILENO);
  if (asked && !stops && strcmp(asked, "skip") != 0)
    return REFUSE("--on-fault '%s': give stop or skip", asked);
  if (asked && !settings->checks && !settings->values[BREAK] && !settings->values[RESUMABLE])
    settings->values[RESUMABLE] = xstrdup("1");
  heddle_check_options *check = &settings->check.options;
  if (settings->checks && asked && stops)
    check->stop_on |= HEDDLE_KIND_BIT(HEDDLE_FINDING_OUT_OF_BOUNDS);
  settings->skips_faults =
      !settings->checks && !stops && (settings->values[RESUMABLE] || settings->values[BREAK]);
  if (settings->skips_faults)
    *check = (heddle_check_options)HEDDLE_OPTIONS(heddle_check_options, .faults_only = true);
  return true;
}

static bool parse_settings(const struct invocation *invocation, struct settings *settings) {
  const char *on_fault = NULL;
  for (size_t i = 0; i < invocation->option_count; i++) {
    const struct given_option *option = &invocation->options[i];
    if (option->id == OPTION_ON_FAULT)
      on_fault = option->value;
    if (option->id >= FIRST_VERB_OPTION + SETTINGS)
      continue;
    enum setting setting = (enum setting)(option->id - FIRST_VERB_OPTION);
    if (!parse_setting(setting, option->value, &settings->values[setting]))
      return FAILED_IN("--%s '%s'", options[setting].name, option->value);
  }
  if (!check_settings_parse(invocation, &settings->check))
    return false;
  settings->checks = settings->check.given || invocation_has(invocation, OPTION_CHECK);
  return choose_fault_handling(settings, on_fault);
}

/* A report must not replace the program, its script or its data. */
static bool guard_command(const struct invocation *invocation) {
  for (size_t i = 0; i < invocation->operand_count; i++) {
    const char *word = invocation->operands[i];
    const char *value = strchr(word, '='); /* as in --input=FILE */
    if (!guard_input(word, i ? "an argument of the program" : "the program") ||
        (value && !guard_input(value + 1, "an argument of the program")))
      return false;
  }
  return guard_input("/dev/stdin", "the program's input");
}

/* This writes, so it comes only once the whole command line has been accepted. */
static bool prepare_directories(struct settings *settings) {
  static const enum setting directories[] = {DUMP_SOURCES, CAPTURE};
  for (size_t i = 0; i < COUNT(directories); i++) {
    char **value = &settings->values[directories[i]];
    AUTO_FREE char *given = *value;
    *value = NULL;
    if (given && !prepare_directory(given, value))
      return FAILED_IN("--%s '%s'", options[directories[i]].name, given);
  }
  return true;
}

/* What an outer exec has set is replaced or removed. */
static void export_settings(const struct settings *settings) {
  for (size_t i = 0; i < SETTINGS; i++)
    if (settings->values[i])
      setenv(variables[i], settings->values[i], true);
    else
      unsetenv(variables[i]);
  unsetenv(LINK_VARIABLE);
}

/* The program may change its directory. */
static void export_path(const char *variable, const char *given) {
  const char *path = given ? given : getenv(variable);
  AUTO_FREE char *absolute = path ? realpath(path, NULL) : NULL;
  if (absolute)
    setenv(variable, absolute, true);
}

static void export_connection(const struct invocation *invocation) {
  if (invocation->url)
    setenv("HEDDLE_URL", invocation->url, true);
  if (invocation->token_file)
    unsetenv("HEDDLE_TOKEN");
  export_path("HEDDLE_TOKEN_FILE", invocation->token_file);
  export_path("HEDDLE_CA_FILE", invocation->ca_file);
}

/* The connection comes first, so that a daemon started on demand sees the real drivers, and it is
 * held so that such a daemon stays. */
static bool run_program(const struct invocation *invocation, struct child_ending *ending) {
  AUTO(settings_clear) struct settings settings = {0};
  AUTO(monitor_clear) struct monitor monitor = {0};
  AUTO(session_close) struct session session = {0};
  AUTO_FREE char *driver = NULL;
  if (!parse_settings(invocation, &settings) || !guard_command(invocation) ||
      !loader_find_driver(&driver) || !session_open(&session, invocation, SESSION_SILENT_BUILDS) ||
      !prepare_directories(&settings))
    return false;
  export_settings(&settings);
  export_connection(invocation);
  loader_offer_only(driver);
  AUTO_FREE char **command = xalloc(invocation->operand_count + 1, sizeof *command);
  memcpy(command, invocation->operands, invocation->operand_count * sizeof *command);
  if (!settings.checks && !settings.skips_faults)
    return child_run(command, ending);
  if (!monitor_start(&monitor, session.connection, &settings.check))
    return false;
  bool ran = child_run(command, ending);
  monitor_stop(&monitor);
  if (!ran)
    return false;
  int verdict = settings.checks ? monitor_conclude(&monitor, invocation->format)
                                : monitor_conclude_skipping(&monitor);
  if (!ending->status)
    ending->status = verdict;
  return true;
}

/* Stdout and the status are the program's: its failure is not one for main() to report. */
static bool run(const struct invocation *invocation) {
  struct child_ending ending = {0};
  if (!run_program(invocation, &ending))
    return false;
  if (!stdout_finish()) {
    failure_report();
    ending.status = ending.status ? ending.status : STATUS_FAILED;
  }
  child_exit_as(ending);
}

const struct verb exec_verb = {
    .name = "exec",
    .summary = "Run an unmodified OpenCL program through the daemon",
    .usage = "[OPTION]... -- PROGRAM [ARGUMENT]...",
    .help = "  --break 'KERNEL[:LINE] [if EXPR]'\n"
            "                      stop there, or at the kernel's start; may be repeated\n"
            "  --resumable         use the resumable build, in which a fault stops the kernel\n"
            "  --on-fault stop|skip\n"
            "                      skip drops a stray access and goes on; it is the default\n"
            "                      unless stderr is a terminal or --break is given\n"
            "  --check             look for stray accesses, races and other bugs\n"
            "  --capture DIR       save each launch's source, inputs and 'heddle run' line\n"
            "  --vector-width N    on a CPU, move their threads in lockstep, in warps of N\n"
            "  --kernel GLOB       apply all those only to these kernels; may be repeated\n"
            "  --launch FROM..TO   and only to these of their launches, counted from 1\n"
            "  --skip-kernel GLOB  run these kernels natively, and still count a check as\n"
            "                      complete; may be repeated\n"
            "  --dump-sources DIR  save the source of each program that is built\n"
            "  --all-devices       add a first device that splits launches across all\n"
            "  --tuned             let launches without a local size use stored tuning results\n"
            "\nChecking (each implies --check):\n" CHECK_OPTIONS_HELP
            "\nThe program and its children see the daemon's real platforms and devices.\n"
            "A kernel that cannot be instrumented runs natively, with a warning.\n"
            "The exit status is the program's, or 1 if that is 0 and a check found something\n"
            "or is incomplete, or a fault was skipped.\n",
    .options = options,
    .shared_options = {check_options},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .takes_command = true,
    .run = run,
};
