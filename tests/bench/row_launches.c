/* The cost of launching: one long kernel, many tiny ones in a pipeline, and one tiny one alone. */
#include "echo.h"
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <stdlib.h>
#include <string.h>

enum { PIPELINED_LAUNCHES = 20000 };

/* One kernel and its buffer, on both sides. A sample is `launches` of it and a wait. */
struct work {
  struct bench *bench;
  size_t items;
  size_t local;
  size_t launches;
  cl_mem native_buffer;
  cl_kernel native_kernel;
  heddle_buffer *buffer;
  heddle_kernel *kernel;
};

static struct work work_open(struct bench *bench, const char *name, size_t items, size_t local) {
  struct work work = {.bench = bench, .items = items, .local = local, .launches = 1};
  work.native_buffer = native_buffer(&bench->native, items * sizeof(cl_uint));
  work.native_kernel = native_kernel(&bench->native, name, work.native_buffer);
  work.buffer = client_buffer(&bench->client, items * sizeof(cl_uint));
  work.kernel = client_kernel(&bench->client, name, work.buffer);
  return work;
}

static void work_close(const struct work *work) {
  CL(clReleaseKernel(work->native_kernel));
  CL(clReleaseMemObject(work->native_buffer));
}

/* Both sides have run the same launches, so they must hold the same values. */
static void compare_and_close(const struct work *work) {
  size_t bytes = work->items * sizeof(cl_uint);
  char *values = malloc(2 * bytes);
  if (!values)
    fatal("out of memory");
  native_read(&work->bench->native, work->native_buffer, bytes, values);
  HEDDLE(heddle_read(work->bench->client.queue, work->buffer, 0, bytes, values + bytes));
  if (memcmp(values, values + bytes, bytes) != 0)
    fatal("Heddle's result differs from plain OpenCL's");
  free(values);
  work_close(work);
}

static double launch_natively(void *context) {
  const struct work *work = context;
  double start = now();
  for (size_t i = 0; i < work->launches; i++)
    native_launch(&work->bench->native, work->native_kernel, work->items, work->local);
  CL(clFinish(work->bench->native.queue));
  return (now() - start) / (double)work->launches;
}

static double launch_through_heddle(void *context) {
  const struct work *work = context;
  double start = now();
  for (size_t i = 0; i < work->launches; i++)
    client_launch(&work->bench->client, work->kernel, work->items, work->local);
  HEDDLE(heddle_queue_finish(work->bench->client.queue));
  return (now() - start) / (double)work->launches;
}

static struct work churn_open(struct bench *bench, cl_uint rounds) {
  struct work work = work_open(bench, "churn", bench->client.device->compute_units * 8192UL, 64);
  CL(clSetKernelArg(work.native_kernel, 1, sizeof rounds, &rounds));
  HEDDLE(heddle_set_int(work.kernel, "rounds", rounds));
  return work;
}

/* The bar is hardest for the shortest kernel that it covers, so this aims just above 10 ms. */
static cl_uint rounds_for_a_long_kernel(struct bench *bench) {
  const double target_seconds = 0.011;
  for (cl_uint rounds = 16;; rounds *= 2) {
    struct work work = churn_open(bench, rounds);
    struct contender native = {.sample = launch_natively, .context = &work};
    measure(&native, 1, 9, 1);
    work_close(&work);
    if (native.median > target_seconds / 2)
      return (cl_uint)(rounds * target_seconds / native.median) + 1;
  }
}

void row_long_kernel(struct bench *bench) {
  struct work work = churn_open(bench, rounds_for_a_long_kernel(bench));
  struct contender sides[] = {{.sample = launch_through_heddle, .context = &work},
                              {.sample = launch_natively, .context = &work}};
  measure(sides, 2, 200, 1);
  compare_and_close(&work);
  report((struct result){"a kernel of about 11 ms", MILLISECONDS, sides[0].median, sides[1].median,
                         RATIO_AT_MOST, 1.03});
}

void row_pipelined(struct bench *bench) {
  struct work work = work_open(bench, "tick", 1, 1);
  work.launches = PIPELINED_LAUNCHES;
  struct contender sides[] = {{.sample = launch_through_heddle, .context = &work},
                              {.sample = launch_natively, .context = &work}};
  measure(sides, 2, 11, 1);
  compare_and_close(&work);
  report((struct result){"20,000 pipelined tiny launches, each", MICROSECONDS, sides[0].median,
                         sides[1].median, RATIO_AT_MOST, 3});
}

void row_blocking(struct bench *bench) {
  struct work work = work_open(bench, "tick", 1, 1);
  struct echoes echoes;
  echoes_start(&echoes, bench->daemon.directory.text);
  enum { THROUGH_HEDDLE, NATIVE, NNG, SOCKETPAIR, SIDES };
  struct contender sides[SIDES] = {
      [THROUGH_HEDDLE] = {.sample = launch_through_heddle, .context = &work},
      [NATIVE] = {.sample = launch_natively, .context = &work},
      [NNG] = {.sample = echo_over_nng, .context = &echoes},
      [SOCKETPAIR] = {.sample = echo_over_socketpair, .context = &echoes},
  };
  measure(sides, SIDES, 40, 100);
  echoes_stop(&echoes);
  compare_and_close(&work);
  report((struct result){"one blocking launch", MICROSECONDS, sides[THROUGH_HEDDLE].median,
                         sides[NNG].median + sides[SOCKETPAIR].median + sides[NATIVE].median,
                         RATIO_AT_MOST, 1.25});
  report_note("baseline: nng echo %.1f + socketpair echo %.1f + native launch %.1f us",
              sides[NNG].median * 1e6, sides[SOCKETPAIR].median * 1e6, sides[NATIVE].median * 1e6);
}
