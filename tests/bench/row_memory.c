/* A 1 GiB buffer on a device that works in place: nobody copies it, and the daemon stays small. */
#include "fatal.h"
#include "report.h"
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 1 << 30, WORDS = BYTES / sizeof(uint32_t), LOCAL = 256, DAEMON_LIMIT = 30 << 20 };

/* A field of /proc/PID/status in bytes, or 0 where the kernel does not give it. */
static double status_bytes(uint32_t pid, const char *field) {
  char line[256];
  snprintf(line, sizeof line, "/proc/%u/status", pid);
  FILE *file = fopen(line, "re");
  if (!file)
    return 0;
  double bytes = 0;
  while (fgets(line, sizeof line, file))
    if (strncmp(line, field, strlen(field)) == 0)
      bytes = strtod(line + strlen(field), NULL) * 1024;
  fclose(file);
  return bytes;
}

/* The daemon's own count of transfers, and as a check on it, the private memory of the worker in
 * use: a copy would have to lie there. */
static double copied_bytes(const struct client *client) {
  const heddle_daemon_info *daemon;
  HEDDLE(heddle_daemon_query(client->connection, &daemon));
  double bytes = (double)(daemon->uploaded_bytes + daemon->downloaded_bytes);
  for (uint32_t i = 0; i < daemon->worker_count; i++) {
    const heddle_worker_info *worker = daemon->workers[i];
    if (strcmp(worker->state, "assigned") == 0 || strcmp(worker->state, "busy") == 0)
      bytes += status_bytes(worker->pid, "RssAnon:");
  }
  heddle_free(daemon);
  return bytes;
}

static void fill_tick_and_check(const struct client *client, size_t words) {
  heddle_buffer *buffer = client_buffer(client, words * sizeof(uint32_t));
  uint32_t *host;
  HEDDLE(heddle_map(client->queue, buffer, 0, words * sizeof *host, HEDDLE_MAP_DISCARD,
                    (void **)&host));
  for (uint32_t i = 0; i < words; i++)
    host[i] = i;
  HEDDLE(heddle_unmap(client->queue, buffer, host));
  client_launch(client, client_kernel(client, "tick", buffer), words, LOCAL);
  HEDDLE(
      heddle_map(client->queue, buffer, 0, words * sizeof *host, HEDDLE_MAP_READ, (void **)&host));
  for (uint32_t i = 0; i < words; i++)
    if (host[i] != i + 1)
      fatal("word %u of the large buffer is %u", i, host[i]);
  HEDDLE(heddle_unmap(client->queue, buffer, host));
}

void row_memory(struct bench *bench) {
  if (!bench->client.device->shares_memory) {
    report_note("memory: skipped, as this device has memory of its own");
    return;
  }
  /* The driver's compiler takes its memory at the first launch, which must not count as a copy. */
  fill_tick_and_check(&bench->client, 1 << 20);
  double before = copied_bytes(&bench->client);
  fill_tick_and_check(&bench->client, WORDS);
  double copied = copied_bytes(&bench->client) - before;
  report((struct result){"a 1 GiB buffer: copied, of its size", MEBIBYTES, copied > 0 ? copied : 0,
                         BYTES, RATIO_AT_MOST, 0.001});

  double peak = status_bytes((uint32_t)bench->daemon.pid, "VmHWM:");
  double resident = peak > 0 ? peak : status_bytes((uint32_t)bench->daemon.pid, "VmRSS:");
  if (resident == 0)
    fatal("cannot read the daemon's resident size");
  report((struct result){"the daemon's peak resident size", MEBIBYTES, resident, DAEMON_LIMIT,
                         RATIO_AT_MOST, 1});
}
