#include "support/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

/* A slow disk takes about 10 ms for a chunk, and under a second for a sync. */
enum { CHUNK_BYTES = 1 << 20, SYNC_BYTES = 64 << 20 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static sigset_t mask_before_holds;
static int holds;
static struct sink standard_output = {.descriptor = STDOUT_FILENO};

sigset_t sink_ending_signals(void) {
  sigset_t held;
  sigemptyset(&held);
  /* An ignored signal would become pending if it were blocked, as SIGHUP would under nohup. */
  for (size_t i = 0; i < COUNT(ending_signals); i++) {
    struct sigaction action;
    if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&held, ending_signals[i]);
  }
  return held;
}

void sink_hold_signals(void) {
  sigset_t held = sink_ending_signals();
  if (holds++ == 0)
    pthread_sigmask(SIG_BLOCK, &held, &mask_before_holds);
}

void sink_release_signals(void) {
  if (--holds == 0)
    pthread_sigmask(SIG_SETMASK, &mask_before_holds, NULL);
}

static bool ending_signal_is_pending(void) {
  sigset_t pending;
  sigpending(&pending);
  for (size_t i = 0; i < COUNT(ending_signals); i++)
    if (sigismember(&pending, ending_signals[i]))
      return true;
  return false;
}

/* Gives an errno value, or 0. */
static int write_chunk(struct sink *sink, const char *data, size_t bytes, size_t *done) {
  if (sink->interruptible && sink->written && ending_signal_is_pending())
    return EINTR;
  ssize_t count = TEMP_FAILURE_RETRY(write(sink->descriptor, data, MIN(bytes, CHUNK_BYTES)));
  if (count < 0)
    return errno;
  *done += (size_t)count;
  sink->written += (uint64_t)count;
  bool sync_is_due = sink->syncs && sink->written % SYNC_BYTES < (uint64_t)count;
  return sync_is_due && fdatasync(sink->descriptor) != 0 && errno != EINVAL ? errno : 0;
}

static ssize_t write_all(void *cookie, const char *data, size_t bytes) {
  struct sink *sink = cookie;
  for (size_t done = 0; done < bytes && !sink->error;)
    sink->error = write_chunk(sink, data + done, bytes - done, &done);
  return sink->error ? 0 : (ssize_t)bytes;
}

FILE *sink_open(struct sink *sink) {
  return must(fopencookie(sink, "w", (cookie_io_functions_t){.write = write_all}));
}

void stdout_init(void) {
  /* If it is closed, its number will soon belong to the daemon's socket. */
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
    standard_output.descriptor = -1;
  stdout = sink_open(&standard_output);
  if (isatty(STDOUT_FILENO))
    setlinebuf(stdout);
}

int stdout_descriptor(void) {
  return standard_output.descriptor;
}

void stdout_set_interruptible(bool interruptible) {
  fflush(stdout);
  standard_output.interruptible = interruptible;
  if (standard_output.error == EINTR) {
    standard_output.error = 0;
    clearerr(stdout);
  }
}

bool stdout_finish(void) {
  fflush(stdout);
  return !standard_output.error ||
         FAIL("cannot write to stdout: %s", strerror(standard_output.error));
}
