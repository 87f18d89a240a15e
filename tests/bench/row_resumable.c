/* Each bundled kernel in the resumable build, with a breakpoint on its hot line whose condition
 * never holds: against plain OpenCL, and against Oclgrind. */
#include "baselines.h"
#include "fatal.h"
#include "measure.h"
#include "stops.h"

#include <stdio.h>
#include <stdlib.h>

static uint32_t hot_line(const struct bundled *bundled) {
  const struct path path = build_path(bundled->file);
  char *source = read_source(path.text);
  uint32_t line = line_with(source, bundled->hot_line);
  free(source);
  return line;
}

static double run_watched(void *context) {
  const struct bundled_job *job = context;
  char breakpoint[64];
  snprintf(breakpoint, sizeof breakpoint, "%u if %s", hot_line(job->bundled), job->bundled->never);
  heddle_launch_options launch = job->launch;
  launch.breakpoints = (const char *[]){breakpoint};
  launch.breakpoint_count = 1;
  heddle_event *done;
  const heddle_job_info *info;
  double start = now();
  HEDDLE(heddle_launch(job->client.queue, job->kernel, &launch, NULL, &done));
  HEDDLE(heddle_event_wait_stop(done, &info));
  double seconds = now() - start;
  if (info->stop || !info->resumable)
    fatal("%s: %s", info->kernel, info->stop ? info->stop->message : "it ran natively");
  heddle_free(info);
  heddle_event_release(done);
  return seconds;
}

void row_resumable(struct bench *bench) {
  compare_with_native(bench, run_watched,
                      (struct result){"resumable / native, geometric mean", MILLISECONDS,
                                      .comparison = RATIO_AT_MOST, .bar = bench->gpu ? 10 : 6});
}

void row_oclgrind(struct bench *bench) {
  compare_with_oclgrind(bench, run_watched, (const char *[]){"oclgrind", NULL},
                        (struct result){"Oclgrind / resumable, geometric mean", MILLISECONDS,
                                        .comparison = SPEEDUP_AT_LEAST, .bar = 100});
}
