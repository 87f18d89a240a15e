/* 256 MiB to and from a device that has memory of its own. A kernel adds one to every word between
 * the two directions, so each download shows that both really happened. */
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <stdlib.h>

enum { BYTES = 256 << 20, WORDS = BYTES / sizeof(uint32_t), LOCAL = 256, ROUNDS = 7 };

struct transfers {
  const struct native *native;
  const struct client *client;
  cl_mem native_buffer;
  cl_kernel native_tick;
  heddle_buffer *buffer;
  heddle_kernel *tick;
  uint32_t *host;        /* from malloc */
  uint32_t native_value; /* of every word in each buffer */
  uint32_t value;
};

static void set_words(uint32_t *words, uint32_t value) {
  for (size_t i = 0; i < WORDS; i++)
    words[i] = value;
}

static void check_words(const uint32_t *words, uint32_t value) {
  for (size_t i = 0; i < WORDS; i++)
    if (words[i] != value)
      fatal("word %zu of a transfer is %u, not %u", i, words[i], value);
}

static double upload_natively(void *context) {
  struct transfers *work = context;
  set_words(work->host, work->native_value += 100);
  double start = now();
  CL(clEnqueueWriteBuffer(work->native->queue, work->native_buffer, CL_TRUE, 0, BYTES, work->host,
                          0, NULL, NULL));
  CL(clFinish(work->native->queue));
  return now() - start;
}

static double finish_upload(const struct transfers *work, double start) {
  HEDDLE(heddle_enqueue_prefetch(work->client->queue, work->buffer, NULL, NULL));
  HEDDLE(heddle_queue_finish(work->client->queue));
  return now() - start;
}

static double upload_from_map(void *context) {
  struct transfers *work = context;
  void *mapped;
  HEDDLE(heddle_map(work->client->queue, work->buffer, 0, BYTES, HEDDLE_MAP_DISCARD, &mapped));
  set_words(mapped, work->value += 100);
  double start = now();
  HEDDLE(heddle_unmap(work->client->queue, work->buffer, mapped));
  return finish_upload(work, start);
}

static double upload_from_malloc(void *context) {
  struct transfers *work = context;
  set_words(work->host, work->value += 100);
  double start = now();
  HEDDLE(heddle_write(work->client->queue, work->buffer, 0, BYTES, work->host));
  return finish_upload(work, start);
}

static double download_natively(void *context) {
  struct transfers *work = context;
  native_launch(work->native, work->native_tick, WORDS, LOCAL);
  CL(clFinish(work->native->queue));
  double start = now();
  native_read(work->native, work->native_buffer, BYTES, work->host);
  double seconds = now() - start;
  check_words(work->host, ++work->native_value);
  return seconds;
}

static void write_on_device(struct transfers *work) {
  client_launch(work->client, work->tick, WORDS, LOCAL);
  HEDDLE(heddle_queue_finish(work->client->queue));
  work->value++;
}

static double download_to_map(void *context) {
  struct transfers *work = context;
  write_on_device(work);
  void *mapped;
  double start = now();
  HEDDLE(heddle_map(work->client->queue, work->buffer, 0, BYTES, HEDDLE_MAP_READ, &mapped));
  double seconds = now() - start;
  check_words(mapped, work->value);
  HEDDLE(heddle_unmap(work->client->queue, work->buffer, mapped));
  return seconds;
}

static double download_to_malloc(void *context) {
  struct transfers *work = context;
  write_on_device(work);
  double start = now();
  HEDDLE(heddle_read(work->client->queue, work->buffer, 0, BYTES, work->host));
  double seconds = now() - start;
  check_words(work->host, work->value);
  return seconds;
}

static void report_rate(const char *measure, double seconds, double native_seconds, double bar) {
  report((struct result){measure, GIGABYTES_PER_SECOND, BYTES / seconds, BYTES / native_seconds,
                         RATIO_AT_LEAST, bar});
}

void row_transfers(struct bench *bench) {
  if (bench->client.device->shares_memory) {
    report_note("transfers: skipped, as this device works in place");
    return;
  }
  struct transfers work = {.native = &bench->native, .client = &bench->client};
  work.host = malloc(BYTES);
  if (!work.host)
    fatal("out of memory");
  work.native_buffer = native_buffer(work.native, BYTES);
  work.native_tick = native_kernel(work.native, "tick", work.native_buffer);
  work.buffer = client_buffer(work.client, BYTES);
  work.tick = client_kernel(work.client, "tick", work.buffer);

  struct contender up[] = {{.sample = upload_from_map, .context = &work},
                           {.sample = upload_from_malloc, .context = &work},
                           {.sample = upload_natively, .context = &work}};
  struct contender down[] = {{.sample = download_to_map, .context = &work},
                             {.sample = download_to_malloc, .context = &work},
                             {.sample = download_natively, .context = &work}};
  measure(up, 3, ROUNDS, 1);
  measure(down, 3, ROUNDS, 1);
  double bar = bench->gpu ? 2 : 0;
  report_rate("256 MiB to the device, from a map", up[0].median, up[2].median, bar);
  report_rate("256 MiB from the device, to a map", down[0].median, down[2].median, bar);
  report_rate("256 MiB to the device, by heddle_write", up[1].median, up[2].median, 0);
  report_rate("256 MiB from the device, by heddle_read", down[1].median, down[2].median, 0);

  CL(clReleaseKernel(work.native_tick));
  CL(clReleaseMemObject(work.native_buffer));
  free(work.host);
}
