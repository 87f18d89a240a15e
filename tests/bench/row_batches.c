/* What it costs to cut a long job into batches on one device. */
#include "fatal.h"
#include "long_job.h"
#include "measure.h"
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { SECONDS = 5, WARM_UP_DIVISOR = 10 };

struct sides {
  struct long_job job;
  struct native_long_job native_job;
  uint32_t rounds;
  bool warm, native_warm;
  uint64_t fewest_batches;
};

/* The uncounted first turn is a shorter job, which is still long enough to be cut. */
static uint32_t next_rounds(const struct sides *sides, bool *warm) {
  uint32_t rounds = *warm ? sides->rounds : sides->rounds / WARM_UP_DIVISOR;
  *warm = true;
  return rounds;
}

static double run_natively(void *context) {
  struct sides *sides = context;
  return native_long_job_run(&sides->native_job, next_rounds(sides, &sides->native_warm));
}

static double run_through_heddle(void *context) {
  struct sides *sides = context;
  bool counted = sides->warm;
  double start = now();
  heddle_event *done = long_job_start(&sides->job, next_rounds(sides, &sides->warm));
  HEDDLE(heddle_event_wait(done, HEDDLE_FOREVER));
  double seconds = now() - start;
  uint64_t batches = long_job_batches(done);
  if (counted)
    sides->fewest_batches = MIN(sides->fewest_batches, batches);
  heddle_event_release(done);
  return seconds;
}

static void compare_outputs(const struct sides *sides) {
  size_t bytes = sides->job.items * sizeof(uint32_t);
  char *values = malloc(2 * bytes);
  if (!values)
    fatal("out of memory");
  native_read(sides->native_job.native, sides->native_job.output, bytes, values);
  HEDDLE(heddle_read(sides->job.client->queue, sides->job.output, 0, bytes, values + bytes));
  if (memcmp(values, values + bytes, bytes) != 0)
    fatal("a batched job's result differs from plain OpenCL's");
  free(values);
}

void row_batches(struct bench *bench) {
  struct sides sides = {.rounds = long_job_rounds(bench, SECONDS), .fewest_batches = UINT64_MAX};
  sides.job = long_job_open(&bench->client);
  sides.native_job = native_long_job_open(bench);
  struct contender contenders[] = {{.sample = run_through_heddle, .context = &sides},
                                   {.sample = run_natively, .context = &sides}};
  measure(contenders, 2, 3, 1);
  compare_outputs(&sides);
  native_long_job_close(&sides.native_job);
  if (sides.fewest_batches < 2)
    fatal("a job of %d s was not cut into batches", SECONDS);
  report((struct result){"a 5 s job in batches", MILLISECONDS, contenders[0].median,
                         contenders[1].median, RATIO_AT_MOST, 1.03});
  report_note("%zu groups in at least %" PRIu64 " batches", sides.job.items / LONG_JOB_LOCAL,
              sides.fewest_batches);
}
