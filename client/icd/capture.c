/* Inputs are read by commands ahead of the launch on its queue, so the program never waits here.
 * The launch does wait until they are saved: a capture survives whatever its kernel does. The
 * command is written last, and a directory without it is incomplete. */
#include "capture.h"

#include "capture_inputs.h"
#include "capture_line.h"
#include "client/common/saved_headers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION "2\n"
#define RUN_SCRIPT                                                                                 \
  "#!/bin/sh\n"                                                                                    \
  "capture=$(dirname -- \"$(readlink -f -- \"$0\")\")\n"                                           \
  "eval \"exec $(cat \"$capture/command\")\" '\"$@\"'\n"

enum { EXIT_PATIENCE_SECONDS = 10 };

struct input {
  char *file;
  void *data;
  size_t bytes;
};

struct capture {
  char *directory;
  char *line;
  heddle_event *saved;
  uint32_t input_count;
  struct input inputs[];
};

static struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  size_t count;
  _Atomic pid_t process;
} unsaved = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void complain(const char *directory, const char *cause) {
  fprintf(stderr, "heddle: cannot capture a launch in %s: %s\n", directory, cause);
}

/* These leave errno set when they fail. */
static bool write_file(const char *directory, const char *name, const void *data, size_t bytes,
                       mode_t mode) {
  char path[PATH_MAX];
  if (snprintf(path, sizeof path, "%s/%s", directory, name) >= PATH_MAX) {
    errno = ENAMETOOLONG;
    return false;
  }
  for (char *slash = path + strlen(directory); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0777);
    *slash = '/';
  }
  int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w");
  if (!file)
    return false;
  bool written = fwrite(data, 1, bytes, file) == bytes;
  return fclose(file) == 0 && written;
}

static bool write_text(const char *directory, const char *name, const char *text, mode_t mode) {
  return write_file(directory, name, text, strlen(text), mode);
}

/* Two parts may have one source, and clCompileProgram may be given one name twice, of which the
 * first counts. */
static bool write_text_once(const char *directory, const char *name, const char *text) {
  return write_text(directory, name, text, 0666) || errno == EEXIST;
}

static bool write_sources(const char *directory, const struct device_kernel *kernel) {
  for (size_t index = 0; index < capture_part_count(kernel); index++) {
    const heddle_build_options *part = capture_part(kernel, index);
    for (size_t i = 0; i < part->header_count; i++) {
      char name[PATH_MAX];
      errno = ENAMETOOLONG;
      if (!saved_header_path(capture_header_directory(index).name, part->headers[i].name, name) ||
          !write_text_once(directory, name, part->headers[i].text))
        return false;
    }
    if (!write_text_once(directory, part->path, part->source))
      return false;
  }
  return write_text(directory, "version", FORMAT_VERSION, 0666);
}

static bool write_rest(const struct capture *capture) {
  for (uint32_t i = 0; i < capture->input_count; i++) {
    const struct input *input = &capture->inputs[i];
    if (!write_file(capture->directory, input->file, input->data, input->bytes, 0666))
      return false;
  }
  return write_text(capture->directory, "run", RUN_SCRIPT, 0777) &&
         write_text(capture->directory, "command", capture->line, 0666);
}

/* Other processes, and earlier runs, count their launches from 1 too. */
static bool claim_directory(struct capture *capture, const char *parent, const char *kernel,
                            uint64_t number) {
  char suffix[16] = "";
  for (unsigned attempt = 2;; attempt++) {
    char *path = NULL;
    if (asprintf(&path, "%s/%s-%" PRIu64 "%s", parent, kernel, number, suffix) < 0)
      return false;
    free(capture->directory);
    capture->directory = path;
    if (mkdir(path, 0777) == 0)
      return true;
    if (errno != EEXIST)
      return false;
    snprintf(suffix, sizeof suffix, ".%u", attempt);
  }
}

static void capture_free(struct capture *capture) {
  for (uint32_t i = 0; i < capture->input_count; i++) {
    free(capture->inputs[i].file);
    free(capture->inputs[i].data);
  }
  heddle_event_release(capture->saved);
  free(capture->line);
  free(capture->directory);
  free(capture);
}

static void count_unsaved(bool more) {
  pthread_mutex_lock(&unsaved.lock);
  unsaved.process = getpid();
  unsaved.count = more ? unsaved.count + 1 : unsaved.count - 1;
  pthread_cond_broadcast(&unsaved.changed);
  pthread_mutex_unlock(&unsaved.lock);
}

static void save(void *context, heddle_event *event, heddle_status status) {
  (void)event;
  struct capture *capture = context;
  if (status)
    complain(capture->directory, "a command before it failed");
  else if (capture->line && !write_rest(capture))
    complain(capture->directory, strerror(errno));
  heddle_user_event_complete(capture->saved, HEDDLE_OK);
  capture_free(capture);
  count_unsaved(false);
}

/* What a launch waits for may never come, so this gives up once nothing moves. */
__attribute__((destructor)) static void await_unsaved(void) {
  if (unsaved.process != getpid())
    return;
  pthread_mutex_lock(&unsaved.lock);
  for (int error = 0; unsaved.count && !error;) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += EXIT_PATIENCE_SECONDS;
    error = pthread_cond_clockwait(&unsaved.changed, &unsaved.lock, CLOCK_MONOTONIC, &deadline);
  }
  if (unsaved.count)
    fprintf(stderr, "heddle: captures left incomplete, as their launches never started: %zu\n",
            unsaved.count);
  pthread_mutex_unlock(&unsaved.lock);
}

static heddle_status read_input(struct capture *capture, heddle_queue *queue, const char *name,
                                const struct saved_input *input) {
  char *file = NULL;
  if (asprintf(&file, "%s" CAPTURED_INPUT_ENDING, name) < 0)
    return HEDDLE_NO_MEMORY;
  void *data = calloc(input->padded, 1);
  capture->inputs[capture->input_count++] = (struct input){file, data, input->padded};
  const heddle_region region = {.offset = input->start, .width = input->bytes};
  return data ? heddle_enqueue_read(queue, input->memory->handle, &region, data, NULL, NULL, NULL)
              : HEDDLE_NO_MEMORY;
}

static heddle_status read_inputs(struct capture *capture, heddle_queue *queue,
                                 const heddle_wait_list *after,
                                 const struct device_kernel *kernel) {
  heddle_status status = heddle_enqueue_marker(queue, after, NULL);
  for (uint32_t i = 0; i < kernel->info->argument_count && !status; i++) {
    if (!kernel->arguments[i].memory)
      continue;
    struct saved_input input = capture_input(kernel, i);
    if (input.owner == i)
      status = read_input(capture, queue, kernel->info->arguments[i]->name, &input);
  }
  return status;
}

/* Takes `capture`, which must outlive the reads that have been enqueued. */
static void save_after_reads(struct capture *capture, heddle_queue *queue) {
  heddle_event *read = NULL;
  heddle_status status = heddle_enqueue_marker(queue, NULL, &read);
  if (!status)
    status = heddle_enqueue_marker(queue, &(heddle_wait_list){1, &capture->saved}, NULL);
  count_unsaved(true);
  if (status || (status = heddle_event_notify(read, save, capture))) {
    heddle_user_event_complete(capture->saved, HEDDLE_OK);
    heddle_queue_finish(queue);
    save(capture, read, status);
  }
  heddle_event_release(read);
  heddle_queue_flush(queue);
}

void capture_launch(const char *parent, uint64_t number, const struct command *command,
                    const struct device_kernel *kernel, const heddle_launch_options *options) {
  heddle_queue *queue = command->handle;
  struct capture *capture =
      calloc(1, sizeof *capture + kernel->info->argument_count * sizeof *capture->inputs);
  if (!capture) {
    complain(parent, strerror(errno));
    return;
  }
  if (!claim_directory(capture, parent, kernel->info->name, number) ||
      !write_sources(capture->directory, kernel) ||
      !(capture->line = capture_line(kernel, options)) ||
      heddle_user_event_create(connection, &capture->saved)) {
    complain(capture->directory ? capture->directory : parent,
             capture->line ? heddle_error() : strerror(errno));
    capture_free(capture);
    return;
  }
  heddle_status status = read_inputs(capture, queue, &command->after, kernel);
  if (status) {
    complain(capture->directory, status == HEDDLE_NO_MEMORY ? strerror(ENOMEM) : heddle_error());
    free(capture->line);
    capture->line = NULL;
  }
  save_after_reads(capture, queue);
}
