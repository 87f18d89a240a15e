/* The daemon's settings, in the global `config`. They come from the defaults, then the file, then
 * the command line, each overriding the last. docs/reference/daemon.md describes them.
 *
 * A reload changes only some of them, and only the loop's thread may read those. The rest are
 * constant, and any thread may read them. A module that derives something from the settings
 * compares `config_generation` to learn of a reload. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MAX_LISTENERS = 8 };

/* Far enough from overflow that a time can be added to it. */
#define NO_LIMIT (UINT64_C(1) << 62)

/* What one user may have. */
struct limits {
  uint64_t memory_bytes;
  uint64_t buffers;
  uint64_t cache_bytes;
  uint64_t workers; /* on each device */
  uint64_t queued_jobs;
  uint64_t connections;
  uint64_t kernel_ns; /* of one job */
  uint64_t build_ns;
  uint64_t build_bytes; /* by which a driver may grow in a build */
  uint64_t stopped_ns;
  uint64_t result_ns;
  uint64_t kept_ns;
};

/* A [user NAME] section. Its zeros stand for the general limits. */
struct exception {
  uid_t uid;
  struct limits limits;
  struct exception *next;
};

struct config {
  char *listen[MAX_LISTENERS];
  size_t listen_count;
  bool at_own_address; /* `listen` is the user's own address, for want of another */
  uint64_t socket_mode;
  char *cache_directory;
  char *data_directory;
  uint64_t cpu_partitions;
  bool separate_memory;
  bool remote_devices;
  char *readable; /* paths, with colons between */
  char *metrics;  /* a loopback HOST:PORT, or NULL */
  char *certificate;
  char *key;
  char *tokens;

  /* A reload may change these. */
  uint64_t max_workers;
  uint64_t resumable_bytes; /* 0: it depends on the device */
  uint64_t idle_exit_ns;
  uint64_t drain_ns;
  uint64_t worker_timeout_ns;
  uint64_t admin_group; /* a gid, or NO_LIMIT */
  struct limits limits;
  struct exception *exceptions;

  bool on_demand;
  int ready_descriptor;
};

extern struct config config;
extern unsigned config_generation; /* counts the reloads */

/* Reads the settings, and keeps `arguments` for reloads. Exits with a message if anything is wrong,
 * and after --help or --version. */
void config_load(int count, char **arguments);

/* Reads the file again. Returns false, with the reason logged and no setting changed, if it is
 * wrong. */
bool config_reload(void);

/* Returns the user's limits, which are valid until the next reload. */
const struct limits *config_limits(uid_t uid);

/* Whether other users can connect. */
bool config_shared(void);
