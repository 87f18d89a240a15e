/* Each bundled kernel with the default checks: its time against plain OpenCL's and Oclgrind's, and
 * its shadow memory. */
#include "baselines.h"
#include "fatal.h"
#include "measure.h"

#include <stdio.h>

/* Its log is dropped, as it takes the size of blur's image for an unset value in every thread. */
static const char *const CHECKING_OCLGRIND[] = {"oclgrind", "--data-races", "--uninitialized",
                                                "--log",    "/dev/null",    NULL};

/* Ends the benchmark if anything is found. The caller frees the job's description. */
static const heddle_job_info *check_job(const struct bundled_job *job) {
  const heddle_check_options defaults = {.size = sizeof defaults};
  heddle_launch_options launch = job->launch;
  launch.check = &defaults;
  heddle_event *done;
  const heddle_job_info *info;
  HEDDLE(heddle_launch(job->client.queue, job->kernel, &launch, NULL, &done));
  HEDDLE(heddle_event_wait_stop(done, &info));
  heddle_event_release(done);
  if (info->state != HEDDLE_JOB_DONE || !info->check)
    fatal("%s was not checked to its end", info->kernel);
  if (info->check->finding_count)
    fatal("%s has a finding: %s", info->kernel, info->check->findings[0]->message);
  return info;
}

static double run_checked(void *job) {
  double start = now();
  heddle_free(check_job(job));
  return now() - start;
}

static size_t buffer_bytes(const struct workload *workload) {
  size_t bytes = 0;
  for (size_t i = 0; i < MAX_ARGUMENTS; i++)
    if (workload->arguments[i].kind == INPUT || workload->arguments[i].kind == OUTPUT)
      bytes += workload->arguments[i].bytes;
  return bytes;
}

static void report_shadow(const struct bench *bench, const struct bundled *bundled) {
  uint32_t size = bench->gpu ? bundled->gpu_size : bundled->cpu_size;
  const struct workload workload = bundled->workload(size);
  struct bundled_job job = open_on_bench(bench, bundled);
  bundled_resize(&job, size);
  const heddle_job_info *info = check_job(&job);
  char title[64];
  snprintf(title, sizeof title, "shadow / buffers, %s", bundled->name);
  report((struct result){title, MEBIBYTES, (double)info->check->shadow_bytes,
                         (double)buffer_bytes(&workload), RATIO_AT_MOST, 8});
  heddle_free(info);
  bundled_close(&job);
}

void row_check(struct bench *bench) {
  compare_with_native(bench, run_checked,
                      (struct result){"checked / native, geometric mean", MILLISECONDS,
                                      .comparison = RATIO_AT_MOST, .bar = bench->gpu ? 30 : 0});
  for (size_t i = 0; i < BUNDLED_COUNT; i++)
    report_shadow(bench, &bundled_kernels[i]);
  if (!bench->gpu)
    compare_with_oclgrind(bench, run_checked, CHECKING_OCLGRIND,
                          (struct result){"Oclgrind / checked, geometric mean", MILLISECONDS,
                                          .comparison = SPEEDUP_AT_LEAST, .bar = 30});
}
