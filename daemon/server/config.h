/* The daemon's settings: defaults, then the file, then the command line. They do not change while
 * it runs, so any thread may read them. docs/daemon.md describes each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { MAX_LISTENERS = 8 };

struct config {
  char *listen[MAX_LISTENERS];
  size_t listen_count;
  mode_t socket_mode;
  char *cache_directory;
  uint64_t cache_bytes;
  char *data_directory;
  size_t cpu_partitions;
  bool separate_memory;
  size_t max_workers;
  uint64_t resumable_bytes; /* 0: it depends on the device */
  uint64_t idle_exit_ns;
  bool remote_devices;
  char *readable;

  bool on_demand;
  int ready_descriptor;
};

extern struct config config;

/* Exits with a message if anything is wrong, and after --help or --version. */
void config_load(int count, char **arguments);

/* Whether other users can connect. */
bool config_shared(void);
