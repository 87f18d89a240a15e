#include "daemon/heddled/config/config.h"

#include "daemon/heddled/config/settings.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/transport/address.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <ini.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define FILE_VERSION "1"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { EXIT_USAGE = 2 };

#define refuse(...) (log_error(__VA_ARGS__), exit(EXIT_USAGE))

struct config config;
unsigned config_generation;

static struct {
  int count;
  char **arguments;
  char *path; /* absolute, as the daemon may change its directory */
  bool optional;
  bool only_checked;
} origin;

static const char usage[] =
    "usage: heddled [OPTION]...\n"
    "Own this machine's OpenCL devices, and run kernels for clients.\n\n"
    "  --listen URL        listen at ipc:///PATH or tls+tcp://HOST:PORT; may be repeated\n"
    "                      (default: where this user's clients look for their own daemon)\n"
    "  --config FILE       read settings from FILE (default: ~/.config/heddle/heddled.conf)\n"
    "  --cache-dir DIR     keep built kernels in DIR (default: ~/.cache/heddle)\n"
    "  --data-dir DIR      keep the winners of tuning in DIR\n"
    "                      (default: the --cache-dir given, else ~/.local/share/heddle)\n"
    "  --cpu-partitions N  offer the CPU as N devices on disjoint cores\n"
    "  --separate-memory   give each CPU device its own copy of every buffer\n"
    "  --check-config      only read the settings, and exit with 2 if they have a mistake\n"
    "  --ready-fd N        write a newline to descriptor N once clients can connect\n"
    "  --on-demand         go to the background, and leave when idle; clients use this\n"
    "  --help, --version\n";

bool config_shared(void) {
  bool remote = false;
  for (size_t i = 0; i < config.listen_count; i++)
    remote |= !address_path(config.listen[i]);
  return remote || config.socket_mode & (S_IWGRP | S_IWOTH);
}

const struct limits *config_limits(uid_t uid) {
  const struct exception *exception;
  LL_SEARCH_SCALAR(config.exceptions, exception, uid, uid);
  return exception ? &exception->limits : &config.limits;
}

struct reading {
  struct config *settings;
  FILE *file;
  int line;
  char *complaint; /* about that line; reading ends there */
};

/* Finds characters that an editor would not show, and that inih would take as part of a name or a
 * value. */
static const char *find_unseen_mistake(const char *line) {
  const char *ending = line + strcspn(line, "\r");
  if (ending[strspn(ending, "\r\n")])
    return "a line ends in CR alone; save the file with LF or CRLF line ends";
  if (memmem(line, strcspn(line, "#;\""), NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)))
    return "the line has a no-break space; use a plain one, or put the value in double quotes";
  return NULL;
}

/* Indentation is dropped, or inih would take an indented setting as more of the one before. */
static char *read_line(char *line, int size, void *context) {
  struct reading *reading = context;
  if (reading->complaint || !fgets(line, size, reading->file))
    return NULL;
  reading->line++;
  const char *mistake = find_unseen_mistake(line);
  if (mistake)
    reading->complaint = xstrdup(mistake);
  else if (!strchr(line, '\n') && !feof(reading->file))
    reading->complaint = xformat("the line is not UTF-8 text of at most %d bytes", size - 2);
  if (reading->complaint)
    return NULL;
  const char *start = line + strspn(line, " \t");
  return memmove(line, start, strlen(start) + 1);
}

static int take_setting(void *context, const char *section, const char *name, const char *given) {
  struct reading *reading = context;
  AUTO_FREE char *text = xstrdup(given);
  size_t length = 0;
  while (text[length] && !(text[length] == '#' && length && strchr(" \t", text[length - 1])))
    length++;
  while (length && strchr(" \t", text[length - 1]))
    length--;
  bool quoted = length > 1 && *text == '"' && text[length - 1] == '"';
  text[length - quoted] = '\0';
  const char *value = text + quoted;

  if (strcasecmp(name, "version") != 0)
    reading->complaint = settings_set(reading->settings, section, name, value);
  else if (strcmp(value, FILE_VERSION) != 0)
    reading->complaint =
        xformat("this heddled reads version " FILE_VERSION " of the file, not '%s'", value);
  return true;
}

/* Like the other readers here, it returns NULL, or a complaint that the caller frees. */
static char *read_file(struct config *settings) {
  struct reading reading = {settings, fopen(origin.path, "re"), 0, NULL};
  if (!reading.file)
    return origin.optional && (errno == ENOENT || errno == ENOTDIR)
               ? NULL
               : xformat("cannot read %s: %m", origin.path);
  int line = ini_parse_stream(read_line, &reading, take_setting, &reading);
  char *complaint = NULL;
  if (ferror(reading.file))
    complaint = xformat("cannot read %s: %m", origin.path);
  else if (line)
    complaint = xformat("%s:%d: expected 'name = value' or '[section]'", origin.path, line);
  else if (reading.complaint)
    complaint = xformat("%s:%d: %s", origin.path, reading.line, reading.complaint);
  free(reading.complaint);
  fclose(reading.file);
  return complaint;
}

/* $variable/heddle, else ~/fallback/heddle. */
static char *user_directory(const char *variable, const char *fallback) {
  const char *base = getenv(variable);
  if (base && *base == '/')
    return xformat("%s/heddle", base);
  const char *home = getenv("HOME");
  const struct passwd *account = home && *home == '/' ? NULL : getpwuid(geteuid());
  return xformat("%s/%s/heddle", account ? account->pw_dir : home ? home : "", fallback);
}

enum {
  OPTION_CONFIG = 1,
  OPTION_SETTING,
  OPTION_READY,
  OPTION_ON_DEMAND,
  OPTION_CHECK,
  OPTION_HELP,
  OPTION_VERSION
};

static const struct option options[] = {
    {"listen", required_argument, NULL, OPTION_SETTING},
    {"cache-dir", required_argument, NULL, OPTION_SETTING},
    {"data-dir", required_argument, NULL, OPTION_SETTING},
    {"cpu-partitions", required_argument, NULL, OPTION_SETTING},
    {"separate-memory", no_argument, NULL, OPTION_SETTING},
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"check-config", no_argument, NULL, OPTION_CHECK},
    {"ready-fd", required_argument, NULL, OPTION_READY},
    {"on-demand", no_argument, NULL, OPTION_ON_DEMAND},
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

/* Handles all but the settings, which have to wait for the file. Returns the file, or NULL. */
static const char *read_modes(void) {
  const char *path = NULL;
  for (int option;
       (option = getopt_long(origin.count, origin.arguments, "", options, NULL)) != -1;) {
    if (option == OPTION_HELP || option == OPTION_VERSION) {
      fputs(option == OPTION_HELP ? usage : "heddled " HEDDLE_VERSION "\n", stdout);
      exit(EXIT_SUCCESS);
    }
    if (option == '?')
      refuse("see heddled --help");
    if (option == OPTION_READY) {
      char *end;
      long descriptor = strtol(optarg, &end, 10);
      if (end == optarg || *end || descriptor < 0 || descriptor > INT_MAX ||
          fcntl((int)descriptor, F_GETFD) < 0)
        refuse("--ready-fd takes an open descriptor, not '%s'", optarg);
      config.ready_descriptor = (int)descriptor;
    }
    origin.only_checked |= option == OPTION_CHECK;
    config.on_demand |= option == OPTION_ON_DEMAND;
    path = option == OPTION_CONFIG ? optarg : path;
  }
  if (optind < origin.count)
    refuse("'%s' is not an option; see heddled --help", origin.arguments[optind]);
  return path;
}

static char *read_options(struct config *settings) {
  bool listens = false;
  int index;
  optind = 0;
  for (int option;
       (option = getopt_long(origin.count, origin.arguments, "", options, &index)) != -1;) {
    if (option != OPTION_SETTING)
      continue;
    AUTO_FREE char *name = xstrdup(options[index].name);
    for (char *dash; (dash = strchr(name, '-'));)
      *dash = '_';
    if (strcmp(name, "listen") == 0 && !listens) {
      settings_forget_listeners(settings);
      listens = true;
    }
    AUTO_FREE char *complaint = settings_set(settings, "daemon", name, optarg ? optarg : "true");
    if (complaint)
      return xformat("--%s%s", options[index].name, complaint + strlen(name));
  }
  return NULL;
}

static char *listen_at_own_address(struct config *settings) {
  AUTO_FREE char *url = address_of_own_daemon();
  if (!url)
    return xformat(
        "no private directory for the socket: %m; give --listen, or set XDG_RUNTIME_DIR");
  settings->at_own_address = true;
  return settings_set(settings, "daemon", "listen", url);
}

static char *read_settings(struct config *settings) {
  char *complaint = read_file(settings);
  if (complaint || (complaint = read_options(settings)))
    return complaint;

  /* A daemon that was given a place of its own may have no home. */
  if (!settings->data_directory)
    settings->data_directory = settings->cache_directory
                                   ? xstrdup(settings->cache_directory)
                                   : user_directory("XDG_DATA_HOME", ".local/share");
  if (!settings->cache_directory)
    settings->cache_directory = user_directory("XDG_CACHE_HOME", ".cache");
  /* The client that started it is waiting at the usual address. */
  if (config.on_demand)
    settings_forget_listeners(settings);
  const char *lack = settings_complete(settings);
  if (lack)
    return xformat("%s: %s", origin.path, lack);
  return settings->listen_count ? NULL : listen_at_own_address(settings);
}

void config_load(int count, char **arguments) {
  config = settings_defaults();
  origin.count = count;
  origin.arguments = arguments;
  const char *path = read_modes();
  AUTO_FREE char *directory = path ? NULL : user_directory("XDG_CONFIG_HOME", ".config");
  AUTO_FREE char *here = path && *path != '/' ? getcwd(NULL, 0) : NULL;
  origin.optional = !path;
  origin.path = !path ? xformat("%s/heddled.conf", directory)
                      : xformat("%s%s%s", here ? here : "", here ? "/" : "", path);
  AUTO_FREE char *complaint = read_settings(&config);
  if (complaint)
    refuse("%s", complaint);
  if (origin.only_checked)
    exit(EXIT_SUCCESS);
}

bool config_reload(void) {
  struct config fresh = settings_defaults();
  AUTO_FREE char *complaint = read_settings(&fresh);
  if (complaint) {
    log_error("%s; the settings stay as they were", complaint);
  } else {
    settings_update(&config, &fresh);
    log_info("read the settings again");
  }
  /* The tokens are read again in either case, so that a mistake here keeps none from being revoked.
   */
  config_generation++;
  settings_free(&fresh);
  return !complaint;
}
