#include "proto/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum { BYTES_PER_PART = 4 << 20 };

unsigned parallel_parts(size_t bytes) {
  cpu_set_t cores;
  size_t parts = MIN(bytes / BYTES_PER_PART, MAX_PARALLEL_PARTS);
  if (parts < 2 || sched_getaffinity(0, sizeof cores, &cores) < 0)
    return 1;
  return MIN((unsigned)parts, (unsigned)CPU_COUNT(&cores));
}

struct part {
  void (*work)(void *context, unsigned part);
  void *context;
  unsigned index;
  bool threaded;
  pthread_t thread;
};

static void *run_part(void *argument) {
  struct part *part = argument;
  part->work(part->context, part->index);
  return NULL;
}

void parallel_run(unsigned count, void (*work)(void *context, unsigned part), void *context) {
  struct part parts[MAX_PARALLEL_PARTS];
  for (unsigned i = 0; i < count; i++) {
    parts[i] = (struct part){.work = work, .context = context, .index = i};
    parts[i].threaded = i && pthread_create(&parts[i].thread, NULL, run_part, &parts[i]) == 0;
  }
  for (unsigned i = 0; i < count; i++) {
    if (parts[i].threaded)
      pthread_join(parts[i].thread, NULL);
    else
      work(context, i);
  }
}

struct copy {
  char *target;
  const char *source;
  size_t bytes;
  size_t part_bytes;
};

static void copy_part(void *context, unsigned part) {
  const struct copy *copy = context;
  size_t offset = part * copy->part_bytes;
  memcpy(copy->target + offset, copy->source + offset, MIN(copy->part_bytes, copy->bytes - offset));
}

void parallel_copy(void *target, const void *source, size_t bytes) {
  unsigned parts = parallel_parts(bytes);
  parallel_run(parts, copy_part, &(struct copy){target, source, bytes, howmany(bytes, parts)});
}
