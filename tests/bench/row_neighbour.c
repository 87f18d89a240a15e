/* How long a tiny job takes while another user's long job has the device. */
#include "child.h"
#include "extra_daemon.h"
#include "fatal.h"
#include "long_job.h"
#include "measure.h"
#include "report.h"

#include <grp.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { SECONDS = 10, NOBODY = 65534, MAX_SAMPLES = 4096, LONGEST_PAUSE_MS = 40 };

struct order {
  struct path url;
  struct path source;
  bool gpu;
  bool change_user;
  uint32_t rounds;
};

struct outcome {
  double seconds;
  uint64_t batches;
};

/* Answers twice: with its user as the long job begins, and with the outcome when that ends. */
void role_neighbour(void) {
  struct order order;
  message_receive(PARENT, &order, sizeof order);
  if (order.change_user && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) != 0)
    fatal("setuid: %m");
  struct client client = client_open(order.url.text, order.gpu, order.source.text);
  const struct long_job job = long_job_open(&client);
  heddle_event_release(long_job_start(&job, order.rounds / 30));
  HEDDLE(heddle_queue_finish(client.queue));

  double start = now();
  heddle_event *done = long_job_start(&job, order.rounds);
  uid_t user = geteuid();
  message_send(PARENT, &user, sizeof user);
  HEDDLE(heddle_event_wait(done, HEDDLE_FOREVER));
  struct outcome outcome = {.seconds = now() - start};
  outcome.batches = long_job_batches(done);
  message_send(PARENT, &outcome, sizeof outcome);
  client_close(&client);
}

static void write_public_file(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  if (!file || fputs(text, file) < 0 || fclose(file) != 0 || chmod(path, 0644) != 0)
    fatal("cannot write %s: %m", path);
}

static void publish_copy(const char *from, const char *to) {
  char *text = read_source(from);
  write_public_file(to, text);
  free(text);
}

/* A daemon that any user can reach, or NULL: it refuses to be shared where it has no sandbox. */
static const struct daemon_process *start_shared_daemon(const struct bench *bench) {
  const struct path config = path_join(bench->daemon.directory.text, "shared.conf");
  write_public_file(config.text, "version = 1\n[daemon]\nsocket_mode = 0666\n");
  const char *options[] = {"--config", config.text,
                           bench->client.device->shares_memory ? NULL : "--separate-memory", NULL};
  const struct daemon_process *daemon = extra_daemon_start(options);
  if (daemon && chmod(daemon->directory.text, 0711) != 0)
    fatal("chmod: %m");
  return daemon;
}

static double run_tiny_job(const struct client *client, heddle_kernel *tick) {
  double start = now();
  client_launch(client, tick, 1, 1);
  HEDDLE(heddle_queue_finish(client->queue));
  return now() - start;
}

/* Random pauses keep the arrivals from falling into step with the batches. */
static size_t sample_until_answer(const struct client *client, heddle_kernel *tick, int socket,
                                  double *samples) {
  size_t count = 0;
  struct pollfd answer = {.fd = socket, .events = POLLIN};
  do
    samples[count++] = run_tiny_job(client, tick);
  while (count < MAX_SAMPLES && poll(&answer, 1, 1 + (int)(lrand48() % LONGEST_PAUSE_MS)) == 0);
  return count;
}

void row_neighbour(struct bench *bench) {
  const struct daemon_process *shared = geteuid() == 0 ? start_shared_daemon(bench) : NULL;
  const struct daemon_process *daemon = shared ? shared : &bench->daemon;
  const struct order order = {daemon->url, path_join(daemon->directory.text, "bench.cl"),
                              bench->gpu, shared != NULL, long_job_rounds(bench, SECONDS)};
  const struct path source = build_path("tests/bench/bench.cl");
  publish_copy(source.text, order.source.text);

  struct client client = client_open(daemon->url.text, bench->gpu, source.text);
  heddle_buffer *counter = client_buffer(&client, sizeof(uint32_t));
  heddle_kernel *tick = client_kernel(&client, "tick", counter);
  const uint32_t warm_ups = 20;
  for (uint32_t i = 0; i < warm_ups; i++)
    run_tiny_job(&client, tick);

  const struct child child = child_start("neighbour");
  message_send(child.socket, &order, sizeof order);
  uid_t user;
  message_receive(child.socket, &user, sizeof user);
  double samples[MAX_SAMPLES];
  size_t count = sample_until_answer(&client, tick, child.socket, samples);
  struct outcome outcome;
  message_receive(child.socket, &outcome, sizeof outcome);
  child_finish(&child);
  client_check_count(&client, counter, warm_ups + (uint32_t)count);
  client_close(&client);
  extra_daemon_stop();

  report((struct result){"a tiny job behind a 10 s job, p99", MILLISECONDS,
                         percentile(samples, count, 99), 0.120, RATIO_AT_MOST, 1});
  report_note("%zu jobs, median %.1f ms, worst %.1f ms; the long one: %.1f s, %" PRIu64 " batches",
              count, median(samples, count) * 1e3, percentile(samples, count, 100) * 1e3,
              outcome.seconds, outcome.batches);
  if (user == geteuid())
    report_note("it was another client's, NOT another user's: that takes root and a sandbox");
  else
    report_note("it was user %u's", user);
}
