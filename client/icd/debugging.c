#include "debugging.h"

#include "capture.h"
#include "checking.h"
#include "options.h"
#include "proto/messages/rules.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static struct {
  bool resumable;
  bool tuned;
  uint64_t vector_width;
  struct strings kernels; /* globs, like the next */
  struct strings skipped_kernels;
  struct strings breakpoints;
  atomic_bool *used; /* by breakpoint */
  uint64_t first_launch, last_launch;
  const char *sources;
  const char *captures;
  const char *url; /* which another terminal may not know */
  pid_t process;
} settings;

static atomic_uint_fast64_t launches;

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? strdup(value) : NULL;
}

static void read_lines(const char *name, struct strings *lines) {
  const char *value = getenv(name);
  if (value)
    argz_create_sep(value, '\n', &lines->text, &lines->bytes);
}

static void read_launches(void) {
  char *end;
  const char *range = getenv("HEDDLE_LAUNCH");
  if (!range)
    return;
  uint64_t first = strtoull(range, &end, 10);
  uint64_t last = strncmp(end, "..", 2) == 0 ? strtoull(end + 2, &end, 10) : first;
  if (*end || strchr(range, '-') || (last && last < first)) {
    fprintf(stderr, "heddle: warning: ignoring HEDDLE_LAUNCH '%s': give 3, 3..5, 3.. or ..5\n",
            range);
    return;
  }
  settings.first_launch = first;
  settings.last_launch = last;
}

static void read_vector_width(void) {
  char *end;
  const char *text = getenv("HEDDLE_VECTOR_WIDTH");
  if (!text || !*text)
    return;
  uint64_t width = strtoull(text, &end, 10);
  if (*end || !width || width > MAX_VECTOR_WIDTH)
    fprintf(stderr, "heddle: warning: ignoring HEDDLE_VECTOR_WIDTH '%s': give 1 to %d\n", text,
            MAX_VECTOR_WIDTH);
  else
    settings.vector_width = width;
}

static bool is_on(const char *name) {
  const char *value = getenv(name);
  return value && strcmp(value, "1") == 0;
}

static void read_settings(void) {
  settings.resumable = is_on("HEDDLE_RESUMABLE");
  settings.tuned = is_on("HEDDLE_TUNED");
  const heddle_check_options *check = checking_options();
  settings.resumable |= check && !check->faults_only;
  read_vector_width();
  read_launches();
  settings.sources = variable("HEDDLE_DUMP_SOURCES");
  settings.captures = variable("HEDDLE_CAPTURE");
  settings.url = variable("HEDDLE_URL");
  read_lines("HEDDLE_KERNEL", &settings.kernels);
  read_lines("HEDDLE_SKIP_KERNEL", &settings.skipped_kernels);
  read_lines("HEDDLE_BREAK", &settings.breakpoints);
  settings.used = calloc(settings.breakpoints.bytes + 1, sizeof *settings.used);
  settings.process = getpid();
}

static void read_settings_once(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
}

bool debugging_instruments(void) {
  read_settings_once();
  return settings.resumable || settings.breakpoints.bytes;
}

__attribute__((destructor)) static void warn_of_unused_breakpoints(void) {
  size_t index = 0;
  FOR_EACH_STRING (breakpoint, settings.breakpoints)
    if (settings.used && !settings.used[index++] && settings.process == getpid())
      fprintf(stderr, "heddle: warning: no chosen launch was of the kernel in --break '%s'\n",
              breakpoint);
}

static void save_source(const char *name, const char *source) {
  char *path;
  if (asprintf(&path, "%s/%s", settings.sources, name) < 0)
    return;
  FILE *file = fopen(path, "we");
  bool written = file && fputs(source, file) >= 0;
  if ((file && fclose(file)) || !written)
    fprintf(stderr, "heddle: cannot write %s: %m\n", path);
  free(path);
}

char *debugging_name_source(const char *source) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
  for (const char *at = source; *at; at++)
    hash = (hash ^ (unsigned char)*at) * UINT64_C(0x100000001b3);
  char *name;
  if (asprintf(&name, "program-%012" PRIx64 ".cl", hash >> 16) < 0)
    return NULL;
  read_settings_once();
  if (settings.sources)
    save_source(name, source);
  return name;
}

static bool is_among(const char *kernel, const struct strings *globs) {
  FOR_EACH_STRING (glob, *globs)
    if (fnmatch(glob, kernel, 0) == 0)
      return true;
  return false;
}

static bool is_skipped(const char *kernel) {
  static atomic_bool told;
  bool skipped = is_among(kernel, &settings.skipped_kernels);
  if (skipped && !atomic_exchange(&told, true))
    checking_tell(LINK_SKIPPED, 0, 0);
  return skipped;
}

/* Its number among the launches of chosen kernels, or 0 if it is not chosen. */
static uint64_t choose(const char *kernel) {
  bool matches = !settings.kernels.bytes || is_among(kernel, &settings.kernels);
  uint64_t number = matches ? ++launches : 0;
  bool in_range =
      number >= settings.first_launch && (!settings.last_launch || number <= settings.last_launch);
  return in_range ? number : 0;
}

/* The daemon reads "KERNEL:LINE" as a line of that kernel's file. */
static size_t find_breakpoints(const char *kernel, const char **found) {
  size_t count = 0;
  size_t index = 0;
  FOR_EACH_STRING (breakpoint, settings.breakpoints) {
    const char *name = breakpoint + strspn(breakpoint, " \t");
    size_t length = strcspn(name, ": \t");
    if (length == strlen(kernel) && strncmp(name, kernel, length) == 0) {
      found[count++] = breakpoint;
      settings.used[index] = true;
    }
    index++;
  }
  return count;
}

/* If `heddle exec` follows the launches, it warns instead, once for all processes. */
static void warn_of_native_run(const heddle_job_info *job) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static struct strings warned;
  pthread_mutex_lock(&lock);
  if (!is_among(job->kernel, &warned) && !strings_add(&warned, job->kernel))
    fprintf(stderr, NATIVE_RUN_WARNING "\n", job->kernel, job->native_reason);
  pthread_mutex_unlock(&lock);
}

/* The job's note may say that a breakpoint has moved, or that a barrier was missed. */
static void announce(void *context, heddle_event *watch, heddle_status status) {
  static atomic_bool noted;
  const heddle_job_info *job = NULL;
  (void)context;
  if (status == HEDDLE_INVALID || status == HEDDLE_NOT_FOUND || status == HEDDLE_BUILD_FAILED) {
    heddle_event_poll(watch); /* for its message */
    fprintf(stderr, "heddle: %s\n", heddle_error());
    skips_are_explained();
  }
  if (status == HEDDLE_OK && heddle_event_job(watch, &job) == HEDDLE_OK) {
    if (*job->native_reason && !checking_options())
      warn_of_native_run(job);
    if (job->resumable && *job->note && !atomic_exchange(&noted, true))
      fprintf(stderr, "heddle: %s: %s\n", job->kernel, job->note);
    if (job->stop && job->check)
      checking_tell(LINK_STOPPED, job->id, 0);
    if (job->stop)
      fprintf(stderr,
              "heddle: job %" PRIu64 " stopped in %s at %s:%u: %s\n"
              "heddle: inspect it from another terminal with: heddle attach %" PRIu64 "%s%s\n",
              job->id, job->kernel, job->stop->file, job->stop->line, job->stop->message, job->id,
              settings.url ? " --connect " : "", settings.url ? settings.url : "");
  }
  heddle_free(job);
  heddle_event_release(watch);
}

/* Through a watch, since waiting on the launch's own event would take its failure from the program.
 */
static void watch_for_stop(uint64_t job) {
  heddle_event *watch;
  if (heddle_job_watch_stop(connection, job, &watch) == HEDDLE_OK &&
      heddle_event_notify(watch, announce, NULL) != HEDDLE_OK)
    heddle_event_release(watch);
}

static void follow(heddle_event *launch, uint64_t number) {
  const heddle_job_info *job = NULL;
  if (heddle_event_job(launch, &job) == HEDDLE_OK) {
    checking_tell(LINK_LAUNCHED, job->id, number);
    watch_for_stop(job->id);
  }
  heddle_free(job);
}

static heddle_status launch_resumable(struct command *command, const struct device_kernel *kernel,
                                      heddle_launch_options options, uint64_t number) {
  const heddle_check_options *asked = checking_options();
  heddle_check_options check;
  heddle_buffer_mode *modes = NULL;
  if (asked) {
    check = *asked;
    check.modes = modes = checking_modes(kernel);
    check.mode_count = asked->faults_only ? 0 : kernel->info->argument_count;
    options.check = &check;
    if (!modes)
      return HEDDLE_NO_MEMORY;
  }
  options.resumable = true;
  options.native_fallback = true;
  options.vector_width = settings.vector_width;
  heddle_status status =
      heddle_launch(command->handle, kernel->handle, &options, &command->after, &command->event);
  free(modes);
  if (!status)
    follow(command->event, number);
  return status;
}

heddle_status debugging_launch(struct command *command, const struct device_kernel *kernel,
                               heddle_launch_options *options) {
  read_settings_once();
  heddle_queue *queue = command->handle;
  options->untuned = !settings.tuned;
  uint64_t number = choose(kernel->info->name);
  if (number && settings.captures)
    capture_launch(settings.captures, number, command, kernel, options);
  if (!number || (!settings.resumable && !settings.breakpoints.bytes) ||
      is_skipped(kernel->info->name))
    return heddle_launch(queue, kernel->handle, options, &command->after, command->done);

  const char **breakpoints = calloc(settings.breakpoints.bytes + 1, sizeof *breakpoints);
  if (!breakpoints || !settings.used) {
    free(breakpoints);
    return HEDDLE_NO_MEMORY;
  }
  options->breakpoints = breakpoints;
  options->breakpoint_count = find_breakpoints(kernel->info->name, breakpoints);
  heddle_status status =
      settings.resumable || options->breakpoint_count
          ? launch_resumable(command, kernel, *options, number)
          : heddle_launch(queue, kernel->handle, options, &command->after, command->done);
  free(breakpoints);
  return status;
}
