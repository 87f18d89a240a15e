#include "daemon/server/config.h"

#include "daemon/base/alloc.h"
#include "daemon/loop/log.h"
#include "proto/address.h"
#include "proto/clock.h"
#include "proto/rules.h"

#include <errno.h>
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

#define FILE_VERSION "1"

enum { EXIT_USAGE = 2 };

#define refuse(...) (log_line(__VA_ARGS__), exit(EXIT_USAGE))

struct config config = {
    .socket_mode = S_IRUSR | S_IWUSR,
    .cache_bytes = 1 << 30,
    .max_workers = 32,
    .idle_exit_ns = 300 * SECOND,
    .ready_descriptor = -1,
};

static const char usage[] =
    "usage: heddled [OPTION]...\n"
    "Own this machine's OpenCL devices, and run kernels for clients.\n\n"
    "  --listen URL        listen at ipc:///PATH; may be repeated\n"
    "                      (default: where this user's clients look for their own daemon)\n"
    "  --config FILE       read settings from FILE (default: ~/.config/heddle/heddled.conf)\n"
    "  --cache-dir DIR     keep built kernels in DIR (default: ~/.cache/heddle)\n"
    "  --data-dir DIR      keep the winners of tuning in DIR\n"
    "                      (default: the --cache-dir given, else ~/.local/share/heddle)\n"
    "  --cpu-partitions N  offer the CPU as N devices on disjoint cores\n"
    "  --separate-memory   give each CPU device its own copy of every buffer\n"
    "  --ready-fd N        write a newline to descriptor N once clients can connect\n"
    "  --on-demand         go to the background, and leave when idle; clients use this\n"
    "  --help, --version\n";

bool config_shared(void) {
  return config.socket_mode & (S_IWGRP | S_IWOTH);
}

struct unit {
  const char *suffix;
  uint64_t factor;
};

static const struct unit no_units[] = {{"", 1}, {NULL, 0}};
static const struct unit byte_units[] = {{"", 1},          {"K", 1 << 10},   {"KiB", 1 << 10},
                                         {"M", 1 << 20},   {"MiB", 1 << 20}, {"G", 1 << 30},
                                         {"GiB", 1 << 30}, {NULL, 0}};
static const struct unit time_units[] = {{"ms", MILLISECOND},  {"s", SECOND},
                                         {"m", 60 * SECOND},   {"min", 60 * SECOND},
                                         {"h", 3600 * SECOND}, {NULL, 0}};

static bool parse_number(const char *text, int base, const struct unit *units, uint64_t least,
                         uint64_t most, uint64_t *value) {
  char *end;
  errno = 0;
  uint64_t number = strtoull(text, &end, base);
  if (errno || *text < '0' || *text > '9')
    return false;
  for (end += strspn(end, " "); units->suffix; units++)
    if (strcasecmp(end, units->suffix) == 0)
      return !__builtin_mul_overflow(number, units->factor, value) && *value >= least &&
             *value <= most;
  return false;
}

static const char *set_flag(const char *text, bool *flag) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    if (strcasecmp(text, words[i]) == 0) {
      *flag = i % 2;
      return NULL;
    }
  }
  return "true or false";
}

static const char *set_size(const char *text, uint64_t *bytes) {
  return parse_number(text, 10, byte_units, 1, INT64_MAX, bytes) ? NULL
                                                                 : "a size such as 512M or 2G";
}

static const char *set_path(const char *text, char **path) {
  if (!*text)
    return "a path";
  AUTO_FREE char *here = *text == '/' ? NULL : getcwd(NULL, 0);
  free(*path);
  *path = here ? xformat("%s/%s", here, text) : xstrdup(text);
  return NULL;
}

static const char *add_listener(const char *url) {
  struct sockaddr_un side;
  if (!address_path(url))
    return "a URL of the form ipc:///PATH";
  if (!address_of_side_socket(address_path(url), &side))
    return "a shorter path, since a socket's can have about 100 bytes";
  if (config.listen_count == MAX_LISTENERS)
    return "at most 8 URLs";
  config.listen[config.listen_count++] = xstrdup(url);
  return NULL;
}

static const char unknown_setting[] = "";

/* Gives NULL, `unknown_setting`, or what the value should have been. */
static const char *set(const char *name, const char *value) {
  uint64_t mode;
  if (strcasecmp(name, "listen") == 0)
    return add_listener(value);
  if (strcasecmp(name, "cache_dir") == 0)
    return set_path(value, &config.cache_directory);
  if (strcasecmp(name, "data_dir") == 0)
    return set_path(value, &config.data_directory);
  if (strcasecmp(name, "readable") == 0)
    return set_path(value, &config.readable);
  if (strcasecmp(name, "separate_memory") == 0)
    return set_flag(value, &config.separate_memory);
  if (strcasecmp(name, "remote_devices") == 0)
    return set_flag(value, &config.remote_devices);
  if (strcasecmp(name, "cache_size") == 0)
    return set_size(value, &config.cache_bytes);
  if (strcasecmp(name, "resumable_memory") == 0)
    return set_size(value, &config.resumable_bytes);
  if (strcasecmp(name, "cpu_partitions") == 0)
    return parse_number(value, 10, no_units, 1, MAX_DEVICES, &config.cpu_partitions)
               ? NULL
               : "a number from 1 to 64";
  if (strcasecmp(name, "max_workers") == 0)
    return parse_number(value, 10, no_units, 1, 1024, &config.max_workers)
               ? NULL
               : "a number from 1 to 1024";
  if (strcasecmp(name, "idle_exit") == 0)
    return parse_number(value, 10, time_units, 1, INT64_MAX, &config.idle_exit_ns)
               ? NULL
               : "a time such as 30s or 5m";
  if (strcasecmp(name, "socket_mode") != 0)
    return unknown_setting;
  if (!parse_number(value, 8, no_units, 0600, 0777, &mode))
    return "permissions such as 0600 or 0666";
  config.socket_mode = (mode_t)mode;
  return NULL;
}

struct reading {
  const char *path;
  FILE *file;
  int line;
};

/* Indentation is dropped, or inih would take an indented setting as more of the one before. */
static char *read_line(char *line, int size, void *context) {
  struct reading *reading = context;
  if (!fgets(line, size, reading->file))
    return NULL;
  reading->line++;
  if (!strchr(line, '\n') && !feof(reading->file))
    refuse("%s:%d: the line is not text of at most %d bytes", reading->path, reading->line,
           size - 2);
  const char *start = line + strspn(line, " \t");
  return memmove(line, start, strlen(start) + 1);
}

static int take_setting(void *context, const char *section, const char *name, const char *given) {
  const struct reading *reading = context;
  AUTO_FREE char *text = xstrdup(given);
  char *comment = strstr(text, " #");
  size_t length = comment ? (size_t)(comment - text) : strlen(text);
  while (length && text[length - 1] == ' ')
    length--;
  bool quoted = length > 1 && *text == '"' && text[length - 1] == '"';
  text[length - quoted] = '\0';
  const char *value = text + quoted;

  if (strcasecmp(name, "version") == 0) {
    if (strcmp(value, FILE_VERSION) != 0)
      refuse("%s:%d: this heddled reads version " FILE_VERSION " of the file, not '%s'",
             reading->path, reading->line, value);
    return true;
  }
  if (strcasecmp(section, "daemon") != 0)
    refuse("%s:%d: '%s' is not under [daemon]", reading->path, reading->line, name);
  const char *expected = set(name, value);
  if (expected == unknown_setting)
    refuse("%s:%d: there is no setting '%s'", reading->path, reading->line, name);
  if (expected)
    refuse("%s:%d: %s takes %s, not '%s'", reading->path, reading->line, name, expected, value);
  return true;
}

static void read_file(const char *path, bool optional) {
  struct reading reading = {path, fopen(path, "re"), 0};
  if (!reading.file && optional && (errno == ENOENT || errno == ENOTDIR))
    return;
  int line = reading.file ? ini_parse_stream(read_line, &reading, take_setting, &reading) : 0;
  if (!reading.file || ferror(reading.file))
    refuse("cannot read %s: %m", path);
  if (line)
    refuse("%s:%d: expected 'name = value' or '[section]'", path, line);
  fclose(reading.file);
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
    {"ready-fd", required_argument, NULL, OPTION_READY},
    {"on-demand", no_argument, NULL, OPTION_ON_DEMAND},
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

/* Handles all but the settings, which have to wait for the file. Gives the file, or NULL. */
static const char *read_modes(int count, char **arguments) {
  const char *path = NULL;
  uint64_t descriptor;
  for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
    if (option == OPTION_HELP || option == OPTION_VERSION) {
      fputs(option == OPTION_HELP ? usage : "heddled " HEDDLE_VERSION "\n", stdout);
      exit(EXIT_SUCCESS);
    }
    if (option == '?')
      refuse("see heddled --help");
    if (option == OPTION_READY && !parse_number(optarg, 10, no_units, 0, INT_MAX, &descriptor))
      refuse("--ready-fd takes a descriptor, not '%s'", optarg);
    if (option == OPTION_READY)
      config.ready_descriptor = (int)descriptor;
    config.on_demand |= option == OPTION_ON_DEMAND;
    path = option == OPTION_CONFIG ? optarg : path;
  }
  if (optind < count)
    refuse("'%s' is not an option; see heddled --help", arguments[optind]);
  return path;
}

static void forget_listeners(void) {
  while (config.listen_count)
    free(config.listen[--config.listen_count]);
}

static void read_settings(int count, char **arguments) {
  bool listens = false;
  int index;
  optind = 0;
  for (int option; (option = getopt_long(count, arguments, "", options, &index)) != -1;) {
    if (option != OPTION_SETTING)
      continue;
    AUTO_FREE char *name = xstrdup(options[index].name);
    for (char *dash; (dash = strchr(name, '-'));)
      *dash = '_';
    if (strcasecmp(name, "listen") == 0 && !listens) {
      forget_listeners();
      listens = true;
    }
    const char *expected = set(name, optarg ? optarg : "true");
    if (expected)
      refuse("--%s takes %s, not '%s'", options[index].name, expected, optarg);
  }
}

void config_load(int count, char **arguments) {
  const char *path = read_modes(count, arguments);
  AUTO_FREE char *directory = user_directory("XDG_CONFIG_HOME", ".config");
  AUTO_FREE char *usual = xformat("%s/heddled.conf", directory);
  read_file(path ? path : usual, !path);
  read_settings(count, arguments);

  /* A daemon that was given a place of its own may have no home. */
  if (!config.data_directory)
    config.data_directory = config.cache_directory
                                ? xstrdup(config.cache_directory)
                                : user_directory("XDG_DATA_HOME", ".local/share");
  if (!config.cache_directory)
    config.cache_directory = user_directory("XDG_CACHE_HOME", ".cache");
  /* The client that started it is waiting at the usual address. */
  if (config.on_demand)
    forget_listeners();
  if (config.listen_count)
    return;
  AUTO_FREE char *url = address_of_own_daemon();
  if (!url)
    refuse("no private directory for the socket: %m; give --listen, or set XDG_RUNTIME_DIR");
  const char *expected = add_listener(url);
  if (expected)
    refuse("%s needs %s", url, expected);
}
