/* Automatic placement against the best single device, for saxpy, Mandelbrot and the two matrix
 * products. */
#include "bundled.h"
#include "extra_daemon.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <math.h>
#include <stdio.h>

enum { MAX_DEVICES = 64, AUTOMATIC = 0, FIRST_RIVAL = 1 };

/* One kernel's job, placed automatically, and then on each device that may still be the best. */
struct field {
  const struct bundled *bundled;
  size_t count;
  struct bundled_job jobs[FIRST_RIVAL + MAX_DEVICES];
};

static void field_open(struct field *field, const struct bundled *bundled, const char *url) {
  field->bundled = bundled;
  field->jobs[AUTOMATIC] = bundled_open(bundled, url, (heddle_devices){0});
  uint32_t devices;
  HEDDLE(heddle_device_count(field->jobs[AUTOMATIC].client.connection, &devices));
  field->count = FIRST_RIVAL;
  for (uint32_t id = 0; id < devices && id < MAX_DEVICES; id++) {
    struct bundled_job *job = &field->jobs[field->count++];
    *job = bundled_open(bundled, url, (heddle_devices){HEDDLE_PLACE_LIST, 1, &id});
    HEDDLE(heddle_device_get(job->client.connection, id, &job->client.device));
  }
}

/* Gives the best rival's time. A rival that is far behind, on a job too long for overheads to
 * explain that, leaves the field: it cannot win at a larger size, and might take minutes. */
static double try_rivals(struct field *field, uint32_t size) {
  double seconds[FIRST_RIVAL + MAX_DEVICES];
  double best = INFINITY;
  for (size_t i = FIRST_RIVAL; i < field->count; i++) {
    bundled_resize(&field->jobs[i], size);
    seconds[i] = bundled_estimate(&field->jobs[i]);
    best = fmin(best, seconds[i]);
  }
  for (size_t i = field->count; i-- > FIRST_RIVAL;)
    if (!field->jobs[i].client.device->automatic && seconds[i] > fmax(0.05, 10 * best)) {
      bundled_close(&field->jobs[i]);
      field->jobs[i] = field->jobs[--field->count];
    }
  return best;
}

/* About a quarter of a second on the best device, or else the largest size. */
static uint32_t long_size(struct field *field) {
  const struct bundled *bundled = field->bundled;
  for (uint32_t size = bundled->short_size;; size = bundled_scale(bundled, size, 3)) {
    double seconds = try_rivals(field, size);
    if (seconds > 0.04 || size == bundled->largest_size)
      return bundled_scale(bundled, size, fmax(1, 0.25 / seconds));
  }
}

static void race(struct field *field, uint32_t size, size_t rounds, size_t turn) {
  struct contender sides[FIRST_RIVAL + MAX_DEVICES] = {0};
  for (size_t i = 0; i < field->count; i++) {
    bundled_resize(&field->jobs[i], size);
    sides[i] = (struct contender){.sample = bundled_run, .context = &field->jobs[i]};
  }
  measure(sides, field->count, rounds, turn);
  double best = INFINITY;
  for (size_t i = FIRST_RIVAL; i < field->count; i++) {
    best = fmin(best, sides[i].median);
    /* Other kinds of device may round differently. */
    if (field->jobs[i].client.device->automatic)
      bundled_compare(&field->jobs[AUTOMATIC], &field->jobs[i]);
  }
  const heddle_job_info *info;
  HEDDLE(heddle_event_job(field->jobs[AUTOMATIC].last_run, &info));
  char title[64];
  snprintf(title, sizeof title, "auto: %s %u, on %u", field->bundled->name, size,
           info->share_count);
  heddle_free(info);
  report((struct result){title, best < 0.01 ? MICROSECONDS : MILLISECONDS, sides[AUTOMATIC].median,
                         best, RATIO_AT_MOST, 1.05});
}

void row_auto(struct bench *bench) {
  const struct daemon_process *daemon =
      bench->gpu ? &bench->daemon : extra_daemon_partitioned(!bench->client.device->shares_memory);
  if (!daemon) {
    report_note("auto: skipped, as there is only one core");
    return;
  }
  for (size_t i = 0; i <= BUNDLED_MATMUL_TILED; i++) {
    struct field field;
    field_open(&field, &bundled_kernels[i], daemon->url.text);
    race(&field, field.bundled->short_size, 40, 10);
    race(&field, long_size(&field), bench->gpu ? 5 : 3, 1);
    for (size_t job = 0; job < field.count; job++)
      bundled_close(&field.jobs[job]);
  }
  report_note("each names its size, and how many devices its last run was placed on");
  extra_daemon_stop();
}
