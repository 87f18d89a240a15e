#include "support/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/signals.h"

/* A slow disk takes about 10 ms for a chunk, and under a second for a sync. */
enum { CHUNK_BYTES = 1 << 20, SYNC_BYTES = 64 << 20 };

static struct writer standard_output = {.descriptor = STDOUT_FILENO};

/* Gives an errno value, or 0. */
static int write_chunk(struct writer *writer, const char *data, size_t bytes, size_t *done) {
  if (writer->interruptible && writer->written && signals_pending())
    return EINTR;
  ssize_t count = TEMP_FAILURE_RETRY(write(writer->descriptor, data, MIN(bytes, CHUNK_BYTES)));
  if (count < 0)
    return errno;
  *done += (size_t)count;
  writer->written += (uint64_t)count;
  bool sync_is_due = writer->syncs && writer->written % SYNC_BYTES < (uint64_t)count;
  return sync_is_due && fdatasync(writer->descriptor) != 0 && errno != EINVAL ? errno : 0;
}

static ssize_t write_all(void *cookie, const char *data, size_t bytes) {
  struct writer *writer = cookie;
  for (size_t done = 0; done < bytes && !writer->error;)
    writer->error = write_chunk(writer, data + done, bytes - done, &done);
  return writer->error ? 0 : (ssize_t)bytes;
}

FILE *writer_open(struct writer *writer) {
  return must(fopencookie(writer, "w", (cookie_io_functions_t){.write = write_all}));
}

void stdout_init(void) {
  /* If it is closed, its number will soon belong to the daemon's socket. */
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
    standard_output.descriptor = -1;
  stdout = writer_open(&standard_output);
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
