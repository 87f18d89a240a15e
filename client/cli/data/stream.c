#include "data/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

enum { FIRST_CAPACITY = 1 << 16 };

bool stream_remaining(FILE *stream, uint64_t *bytes) {
  struct stat status;
  off_t position = ftello(stream);
  if (position < 0 || fstat(fileno(stream), &status) != 0 || !S_ISREG(status.st_mode) ||
      status.st_size < position)
    return false;
  *bytes = (uint64_t)(status.st_size - position);
  return true;
}

bool stream_read(FILE *stream, void *data, size_t bytes) {
  if (fread(data, 1, bytes, stream) == bytes)
    return true;
  return ferror(stream) ? REFUSE("%s", strerror(errno)) : REFUSE("the file is cut short");
}

static bool too_long(void) {
  return REFUSE("text files and raw pipes may hold at most 1 GiB; use a .npy file");
}

bool stream_slurp(FILE *stream, char **data, size_t *bytes) {
  uint64_t expected = FIRST_CAPACITY;
  if (stream_remaining(stream, &expected) && expected > MAX_SLURPED_BYTES)
    return too_long();
  size_t used = 0;
  for (size_t capacity = expected + 1;; capacity = MIN(2 * capacity, MAX_SLURPED_BYTES + 1)) {
    *data = xresize(*data, capacity + 1, 1);
    used += fread(*data + used, 1, capacity - used, stream);
    if (ferror(stream))
      return REFUSE("%s", strerror(errno));
    if (used > MAX_SLURPED_BYTES)
      return too_long();
    if (used < capacity)
      break;
  }
  (*data)[used] = '\0';
  *bytes = used;
  return true;
}
