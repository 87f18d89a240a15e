#include "daemon/heddled/service/metrics.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/pool/pool.h"
#include "daemon/heddled/queue/job.h"
#include "daemon/heddled/service/exposition.h"
#include "daemon/heddled/service/lifetime.h"
#include "proto/base/alloc.h"

#include <string.h>
#include <utlist.h>

/* A family with a sample for each user, or each device, from a uint64_t in its struct. */
struct field {
  const char *name;
  const char *type;
  size_t offset;
  const char *help;
};

static const struct field user_fields[] = {
    {"heddle_connections", "gauge", offsetof(struct user, clients), "Open connections."},
    {"heddle_buffers", "gauge", offsetof(struct user, buffers), "Buffers that exist."},
    {"heddle_buffer_bytes", "gauge", offsetof(struct user, buffer_bytes), "Bytes in buffers."},
    {"heddle_resumable_state_bytes", "gauge", offsetof(struct user, state_bytes),
     "Bytes of thread state in resumable jobs."},
    {"heddle_uploaded_bytes_total", "counter", offsetof(struct user, uploaded_bytes),
     "Bytes copied to devices."},
    {"heddle_downloaded_bytes_total", "counter", offsetof(struct user, downloaded_bytes),
     "Bytes copied from devices."},
};

static const struct field device_fields[] = {
    {"heddle_worker_starts_total", "counter", offsetof(struct device, worker_starts),
     "Workers started."},
    {"heddle_worker_deaths_total", "counter", offsetof(struct device, worker_deaths),
     "Workers that crashed, were killed from outside or failed to start."},
};

static uint64_t read_field(const void *object, const struct field *field) {
  return *(const uint64_t *)((const char *)object + field->offset);
}

static void write_daemon(struct exposition *out) {
  expose_family(out, "heddle_build_info", "gauge", "The daemon's version.");
  expose_count(out, LABELS("version", HEDDLE_VERSION), 1);
  expose_family(out, "heddle_uptime_seconds", "gauge", "Time since the daemon started.");
  expose_seconds(out, NULL, lifetime_uptime());
  expose_family(out, "heddle_ready", "gauge", "Whether the daemon takes jobs.");
  expose_count(out, NULL, !lifetime_why_unready());
  expose_family(out, "heddle_cache_lookups_total", "counter", "Lookups in the kernel cache.");
  expose_count(out, LABELS("result", "hit"), counters.cache_hits);
  expose_count(out, LABELS("result", "miss"), counters.cache_misses);
}

static uint64_t count_stopped_jobs(const struct user *user) {
  uint64_t count = 0;
  const struct job *job;
  DL_FOREACH (user->jobs, job)
    count += job->stop && job->started_at;
  return count;
}

static void write_jobs(struct exposition *out) {
  static const char *const outcomes[JOB_OUTCOMES] = {
      [JOB_DONE] = "done", [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled"};
  expose_family(out, "heddle_jobs", "gauge", "Unfinished jobs.");
  for (struct user *user = users_first(); user; user = user->next) {
    const char *name = user_name(user);
    uint64_t stopped = count_stopped_jobs(user);
    expose_count(out, LABELS("user", name, "state", "queued"), user->jobs_queued);
    expose_count(out, LABELS("user", name, "state", "running"), user->jobs_running - stopped);
    expose_count(out, LABELS("user", name, "state", "stopped"), stopped);
  }
  expose_family(out, "heddle_jobs_ended_total", "counter", "Jobs that have ended.");
  for (struct user *user = users_first(); user; user = user->next)
    for (size_t i = 0; i < JOB_OUTCOMES; i++)
      expose_count(out, LABELS("user", user_name(user), "outcome", outcomes[i]),
                   user->job_outcomes[i]);
  expose_family(out, "heddle_user_run_seconds_total", "counter", "Running time of ended jobs.");
  for (struct user *user = users_first(); user; user = user->next)
    expose_seconds(out, LABELS("user", user_name(user)), user->running_ns);
  expose_family(out, "heddle_job_wait_seconds", "histogram", "How long ended jobs were queued.");
  expose_histogram(out, &counters.queue_wait);
  expose_family(out, "heddle_job_run_seconds", "histogram", "How long ended jobs ran.");
  expose_histogram(out, &counters.run_time);
}

static void write_users(struct exposition *out) {
  for (size_t i = 0; i < COUNT(user_fields); i++) {
    const struct field *field = &user_fields[i];
    expose_family(out, field->name, field->type, field->help);
    for (struct user *user = users_first(); user; user = user->next)
      expose_count(out, LABELS("user", user_name(user)), read_field(user, field));
  }
}

static void write_devices(struct exposition *out) {
  expose_family(out, "heddle_device_up", "gauge", "Whether workers can start on the device.");
  for (const struct device *device = devices; device < devices + device_count; device++) {
    AUTO_FREE char *id = xformat("%u", device->id);
    expose_count(out, LABELS("device", id, "name", device->info->name), !device->failure);
  }
  expose_family(out, "heddle_device_busy_seconds_total", "counter",
                "Time in which the device ran kernels or moved data.");
  for (const struct device *device = devices; device < devices + device_count; device++) {
    AUTO_FREE char *id = xformat("%u", device->id);
    expose_seconds(out, LABELS("device", id), device->busy_ns);
  }
}

static uint64_t count_workers(const struct device *device, const char *state) {
  uint64_t count = 0;
  const struct worker *worker;
  DL_FOREACH (device->workers, worker)
    count += strcmp(pool_worker_state(worker), state) == 0;
  return count;
}

static void write_workers(struct exposition *out) {
  static const char *const states[] = {"starting", "warm", "assigned", "busy", "stopping"};
  expose_family(out, "heddle_workers", "gauge", "Worker processes.");
  for (const struct device *device = devices; device < devices + device_count; device++) {
    AUTO_FREE char *id = xformat("%u", device->id);
    for (size_t i = 0; i < COUNT(states); i++)
      expose_count(out, LABELS("device", id, "state", states[i]), count_workers(device, states[i]));
  }
  for (size_t i = 0; i < COUNT(device_fields); i++) {
    const struct field *field = &device_fields[i];
    expose_family(out, field->name, field->type, field->help);
    for (const struct device *device = devices; device < devices + device_count; device++) {
      AUTO_FREE char *id = xformat("%u", device->id);
      expose_count(out, LABELS("device", id), read_field(device, field));
    }
  }
}

void metrics_write(struct bytes *text) {
  struct exposition out = {.text = text};
  write_daemon(&out);
  write_jobs(&out);
  write_users(&out);
  write_devices(&out);
  write_workers(&out);
}
