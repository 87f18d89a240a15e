/* Pipelined tiny launches, beside PoCL-Remote on loopback. Both run on the CPU. */
#include "child.h"
#include "fatal.h"
#include "measure.h"
#include "pocld.h"
#include "report.h"
#include "rows.h"

#include <string.h>

enum { LAUNCHES = 5000, ROUNDS = 5, HANG_SECONDS = 120 };

static void require_remote_device(const struct native *native) {
  cl_device_id device;
  char version[256];
  CL(clGetCommandQueueInfo(native->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL));
  CL(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL));
  if (!strstr(version, "remote"))
    fatal("the device is not PoCL-Remote's, but %s", version);
}

static void time_launches_on_request(void) {
  const struct path source = build_path("tests/bench/bench.cl");
  const struct native native = native_open(false, source.text);
  require_remote_device(&native);
  cl_mem counter = native_buffer(&native, sizeof(cl_uint));
  cl_kernel tick = native_kernel(&native, "tick", counter);
  for (cl_uint launches, total = 0; message_next(PARENT, &launches, sizeof launches);) {
    double start = now();
    for (cl_uint i = 0; i < launches; i++)
      native_launch(&native, tick, 1, 1);
    CL(clFinish(native.queue));
    double seconds = now() - start;
    cl_uint count;
    native_read(&native, counter, sizeof count, &count);
    total += launches;
    if (count != total)
      fatal("%u launches through PoCL-Remote counted to %u", total, count);
    message_send(PARENT, &seconds, sizeof seconds);
  }
}

/* Answers a directory with whether the server started, and each count of launches with a time. */
void role_remote(void) {
  /* PoCL-Remote waits for ever when it loses its server. */
  alarm(HANG_SECONDS);
  struct path directory;
  message_receive(PARENT, &directory, sizeof directory);
  bool started = pocld_start_isolated(directory.text);
  message_send(PARENT, &started, sizeof started);
  if (started)
    time_launches_on_request();
}

static double launch_remotely(void *context) {
  const struct child *child = context;
  const cl_uint launches = LAUNCHES;
  double seconds;
  message_send(child->socket, &launches, sizeof launches);
  message_receive(child->socket, &seconds, sizeof seconds);
  return seconds;
}

struct ticker {
  struct client client;
  heddle_buffer *counter;
  heddle_kernel *tick;
  uint32_t total;
};

static double launch_through_heddle(void *context) {
  struct ticker *ticker = context;
  double start = now();
  for (size_t i = 0; i < LAUNCHES; i++)
    client_launch(&ticker->client, ticker->tick, 1, 1);
  HEDDLE(heddle_queue_finish(ticker->client.queue));
  double seconds = now() - start;
  ticker->total += LAUNCHES;
  client_check_count(&ticker->client, ticker->counter, ticker->total);
  return seconds;
}

static void compare_with_remote(const struct bench *bench, struct child *child) {
  const struct path source = build_path("tests/bench/bench.cl");
  struct ticker ticker = {.client = client_open(bench->daemon.url.text, false, source.text)};
  ticker.counter = client_buffer(&ticker.client, sizeof(uint32_t));
  ticker.tick = client_kernel(&ticker.client, "tick", ticker.counter);
  struct contender sides[] = {{.sample = launch_through_heddle, .context = &ticker},
                              {.sample = launch_remotely, .context = child}};
  measure(sides, 2, ROUNDS, 1);
  client_close(&ticker.client);
  report((struct result){"pipelined launches, against PoCL-Remote", THOUSANDS_PER_SECOND,
                         LAUNCHES / sides[0].median, LAUNCHES / sides[1].median, RATIO_AT_LEAST,
                         10});
}

void row_remote(struct bench *bench) {
  if (!pocld_installed()) {
    const struct path prefix = pocld_prefix();
    report_note("remote: skipped, as %s has no pocld; see deploy/pocl-remote", prefix.text);
    return;
  }
  struct child child = child_start("remote");
  message_send(child.socket, &bench->daemon.directory, sizeof bench->daemon.directory);
  bool started;
  message_receive(child.socket, &started, sizeof started);
  if (started)
    compare_with_remote(bench, &child);
  else
    report_note("remote: skipped, as no private network namespace can be made for pocld");
  child_finish(&child);
}
