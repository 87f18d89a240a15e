#include "daemon/heddled/config/settings.h"

#include "daemon/heddled/config/uid.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/base/duration.h"
#include "proto/base/text.h"
#include "proto/messages/rules.h"
#include "proto/transport/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define MAX_ID (UINT32_MAX - 1)

struct config settings_defaults(void) {
  return (struct config){
      .socket_mode = S_IRUSR | S_IWUSR,
      .max_workers = 32,
      .idle_exit_ns = 5 * MINUTE,
      .drain_ns = 30 * SECOND,
      .worker_timeout_ns = 20 * SECOND,
      .admin_group = NO_LIMIT,
      .limits = {.memory_bytes = NO_LIMIT,
                 .buffers = 1 << 16,
                 .cache_bytes = 1 << 30,
                 .workers = NO_LIMIT,
                 .queued_jobs = NO_LIMIT,
                 .connections = 1024,
                 .kernel_ns = NO_LIMIT,
                 .build_ns = 10 * MINUTE,
                 .build_bytes = UINT64_C(4) << 30,
                 .stopped_ns = NO_LIMIT,
                 .result_ns = DAY,
                 .kept_ns = NO_LIMIT},
      .ready_descriptor = -1,
  };
}

struct unit {
  const char *suffix;
  uint64_t factor;
};

static const struct unit no_units[] = {{"", 1}, {NULL, 0}};
static const struct unit byte_units[] = {
    {"", 1},          {"K", 1 << 10},           {"KiB", 1 << 10},
    {"M", 1 << 20},   {"MiB", 1 << 20},         {"G", 1 << 30},
    {"GiB", 1 << 30}, {"T", UINT64_C(1) << 40}, {"TiB", UINT64_C(1) << 40},
    {NULL, 0}};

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

/* Parses the text into the field. Returns NULL, or what the value should have been. */
typedef const char *reader(const char *text, void *field);

static const char *read_flag(const char *text, void *flag) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
  for (size_t i = 0; i < COUNT(words); i++) {
    if (strcasecmp(text, words[i]) == 0) {
      *(bool *)flag = i % 2;
      return NULL;
    }
  }
  return "true or false";
}

static const char *read_size(const char *text, void *bytes) {
  return parse_number(text, 10, byte_units, 1, NO_LIMIT, bytes) ? NULL
                                                                : "a size such as 512M or 2G";
}

static const char *read_time(const char *text, void *field) {
  uint64_t *nanoseconds = field;
  return duration_parse(text, DURATION_NEEDS_UNIT, nanoseconds) && *nanoseconds <= NO_LIMIT
             ? NULL
             : "a time such as 30s or 5m";
}

static const char *read_count(const char *text, void *count) {
  return parse_number(text, 10, no_units, 1, NO_LIMIT, count) ? NULL : "a number above 0";
}

static const char *read_partitions(const char *text, void *count) {
  return parse_number(text, 10, no_units, 1, MAX_DEVICES, count) ? NULL : "a number from 1 to 64";
}

static const char *read_workers(const char *text, void *count) {
  return parse_number(text, 10, no_units, 1, 1024, count) ? NULL : "a number from 1 to 1024";
}

static const char *read_mode(const char *text, void *mode) {
  return parse_number(text, 8, no_units, 0600, 0777, mode) ? NULL
                                                           : "permissions such as 0600 or 0666";
}

static const char *read_group(const char *text, void *gid) {
  const struct group *group = getgrnam(text);
  if (group)
    *(uint64_t *)gid = group->gr_gid;
  return group || parse_number(text, 10, no_units, 0, MAX_ID, gid)
             ? NULL
             : "the name or number of a group that exists";
}

static const char *read_path(const char *text, void *field) {
  char **path = field;
  if (!*text)
    return "a path";
  AUTO_FREE char *here = *text == '/' ? NULL : getcwd(NULL, 0);
  free(*path);
  *path = here ? xformat("%s/%s", here, text) : xstrdup(text);
  return NULL;
}

static const char *read_another_path(const char *text, void *field) {

  AUTO_FREE char *path = NULL;
  if (read_path(text, &path))
    return "a path";
  text_join(field, ":", path);
  return NULL;
}

/* The host of a HOST:PORT, to be freed, or NULL. */
static char *host_of(const char *text) {
  const char *colon = strrchr(text, ':');
  uint64_t port;
  return colon && parse_number(colon + 1, 10, no_units, 1, UINT16_MAX, &port)
             ? xformat("%.*s", (int)(colon - text), text)
             : NULL;
}

static const char *read_loopback(const char *text, void *field) {
  AUTO_FREE char *host = host_of(text);
  struct in_addr address;
  if (!host || (strcmp(host, "[::1]") != 0 && (inet_pton(AF_INET, host, &address) != 1 ||
                                               ntohl(address.s_addr) >> 24 != IN_LOOPBACKNET)))
    return "a loopback address and a port, such as 127.0.0.1:9464";
  free(*(char **)field);
  *(char **)field = xstrdup(text);
  return NULL;
}

static const char *read_listener(const char *url, void *field) {
  struct config *settings = field;
  struct sockaddr_un side;
  AUTO_FREE char *host = address_is_remote(url) ? host_of(url + strlen(TLS_SCHEME)) : NULL;
  if (!host && !address_path(url))
    return "a URL of the form ipc:///PATH or " TLS_SCHEME "HOST:PORT";
  if (!host && !address_of_side_socket(address_path(url), &side))
    return "a shorter path, since a socket's can have about 100 bytes";
  for (size_t i = 0; i < settings->listen_count; i++)
    if (strcmp(settings->listen[i], url) == 0)
      return "a URL that has not been given before";
  if (settings->listen_count == MAX_LISTENERS)
    return "at most 8 URLs";
  settings->listen[settings->listen_count++] = xstrdup(url);
  return NULL;
}

#define FIELD(name) offsetof(struct config, name), sizeof(((struct config *)0)->name)
#define LIMIT(name) offsetof(struct limits, name), sizeof(uint64_t)

static const struct setting {
  const char *section;
  const char *name;
  reader *read;
  size_t offset, size;
  bool reloads;
} table[] = {
    {"daemon", "listen", read_listener, 0, 0, false},
    {"daemon", "socket_mode", read_mode, FIELD(socket_mode), false},
    {"daemon", "cache_dir", read_path, FIELD(cache_directory), false},
    {"daemon", "data_dir", read_path, FIELD(data_directory), false},
    {"daemon", "cpu_partitions", read_partitions, FIELD(cpu_partitions), false},
    {"daemon", "separate_memory", read_flag, FIELD(separate_memory), false},
    {"daemon", "remote_devices", read_flag, FIELD(remote_devices), false},
    {"daemon", "readable", read_another_path, FIELD(readable), false},
    {"daemon", "max_workers", read_workers, FIELD(max_workers), true},
    {"daemon", "resumable_memory", read_size, FIELD(resumable_bytes), true},
    {"daemon", "idle_exit", read_time, FIELD(idle_exit_ns), true},
    {"daemon", "drain_timeout", read_time, FIELD(drain_ns), true},
    {"daemon", "worker_timeout", read_time, FIELD(worker_timeout_ns), true},
    {"daemon", "admin_group", read_group, FIELD(admin_group), true},
    {"daemon", "cache_size", read_size, FIELD(limits.cache_bytes), true},
    {"metrics", "listen", read_loopback, FIELD(metrics), false},
    {"remote", "certificate", read_path, FIELD(certificate), false},
    {"remote", "key", read_path, FIELD(key), false},
    {"remote", "tokens", read_path, FIELD(tokens), false},
    {"limits", "memory", read_size, LIMIT(memory_bytes), true},
    {"limits", "buffers", read_count, LIMIT(buffers), true},
    {"limits", "cache_size", read_size, LIMIT(cache_bytes), true},
    {"limits", "workers", read_count, LIMIT(workers), true},
    {"limits", "queued_jobs", read_count, LIMIT(queued_jobs), true},
    {"limits", "connections", read_count, LIMIT(connections), true},
    {"limits", "kernel_time", read_time, LIMIT(kernel_ns), true},
    {"limits", "build_time", read_time, LIMIT(build_ns), true},
    {"limits", "build_memory", read_size, LIMIT(build_bytes), true},
    {"limits", "stopped_time", read_time, LIMIT(stopped_ns), true},
    {"limits", "result_time", read_time, LIMIT(result_ns), true},
    {"limits", "kept_time", read_time, LIMIT(kept_ns), true},
};

#define FOR_EACH_SETTING(setting)                                                                  \
  for (const struct setting *(setting) = table; (setting) < table + COUNT(table); (setting)++)

static bool is_limit(const struct setting *setting) {
  return strcmp(setting->section, "limits") == 0;
}

static bool is_text(const struct setting *setting) {
  return setting->read == read_path || setting->read == read_another_path ||
         setting->read == read_loopback;
}

static void *field_of(void *owner, const struct setting *setting) {
  return (char *)owner + setting->offset;
}

/* Returns NULL if there is no such user. */
static struct limits *limits_of_user(struct config *settings, const char *name) {
  uid_t uid;
  if (!uid_parse(name, &uid))
    return NULL;
  struct exception *exception;
  LL_SEARCH_SCALAR(settings->exceptions, exception, uid, uid);
  if (!exception) {
    exception = xalloc(1, sizeof *exception);
    exception->uid = uid;
    LL_PREPEND(settings->exceptions, exception);
  }
  return &exception->limits;
}

static char *apply(const struct setting *setting, void *owner, const char *value) {
  if (is_limit(setting) && strcasecmp(value, "none") == 0) {
    *(uint64_t *)field_of(owner, setting) = NO_LIMIT;
    return NULL;
  }
  const char *expected = setting->read(value, field_of(owner, setting));
  return expected ? xformat("%s takes %s%s, not '%s'", setting->name, expected,
                            is_limit(setting) ? ", or none" : "", value)
                  : NULL;
}

char *settings_set(struct config *settings, const char *section, const char *name,
                   const char *value) {
  struct limits *limits = &settings->limits;
  if (strncasecmp(section, "user ", strlen("user ")) == 0) {
    const char *user = section + strlen("user ");
    limits = limits_of_user(settings, user + strspn(user, " "));
    if (!limits)
      return xformat("there is no user '%s'", user);
    section = "limits";
  }
  const struct setting *namesake = NULL;
  FOR_EACH_SETTING (setting) {
    if (strcasecmp(setting->name, name) != 0)
      continue;
    if (strcasecmp(setting->section, section) == 0)
      return apply(setting, is_limit(setting) ? (void *)limits : settings, value);
    namesake = setting;
  }
  return namesake ? xformat("'%s' is not under [%s]", name, namesake->section)
                  : xformat("there is no setting '%s'", name);
}

void settings_forget_listeners(struct config *settings) {
  while (settings->listen_count)
    free(settings->listen[--settings->listen_count]);
}

const char *settings_complete(struct config *settings) {
  struct exception *exception;
  LL_FOREACH (settings->exceptions, exception) {
    FOR_EACH_SETTING (setting) {
      uint64_t *own = is_limit(setting) ? field_of(&exception->limits, setting) : NULL;
      if (own && !*own)
        *own = *(uint64_t *)field_of(&settings->limits, setting);
    }
  }
  for (size_t i = 0; i < settings->listen_count; i++)
    if (address_is_remote(settings->listen[i]) &&
        !(settings->certificate && settings->key && settings->tokens))
      return "a " TLS_SCHEME " address needs certificate, key and tokens under [remote]";
  return NULL;
}

static bool differs(struct config *a, struct config *b, const struct setting *setting) {
  if (setting->read == read_listener) {
    bool same = a->listen_count == b->listen_count;
    for (size_t i = 0; same && i < a->listen_count; i++)
      same = strcmp(a->listen[i], b->listen[i]) == 0;
    return !same;
  }
  if (!is_text(setting))
    return memcmp(field_of(a, setting), field_of(b, setting), setting->size) != 0;
  const char *first = *(char **)field_of(a, setting);
  const char *second = *(char **)field_of(b, setting);
  return first && second ? strcmp(first, second) != 0 : first != second;
}

void settings_update(struct config *current, struct config *fresh) {
  FOR_EACH_SETTING (setting) {
    if (setting->reloads && !is_limit(setting))
      memcpy(field_of(current, setting), field_of(fresh, setting), setting->size);
    else if (!setting->reloads && differs(current, fresh, setting))
      log_line("warning: the new %s under [%s] takes effect at the next start", setting->name,
               setting->section);
  }
  struct exception *old = current->exceptions;
  current->limits = fresh->limits;
  current->exceptions = fresh->exceptions;
  fresh->exceptions = old;
}

void settings_free(struct config *settings) {
  settings_forget_listeners(settings);
  FOR_EACH_SETTING (setting)
    if (is_text(setting))
      free(*(char **)field_of(settings, setting));
  for (struct exception *next; settings->exceptions; settings->exceptions = next) {
    next = settings->exceptions->next;
    free(settings->exceptions);
  }
}
