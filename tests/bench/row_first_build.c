/* From a source that no cache has seen to its first result: thirty kernels, of which one is
 * launched. The same OpenCL program runs natively and under `heddle exec`, with a daemon, workers
 * and caches that are new each time. */
#include "child.h"
#include "extra_daemon.h"
#include "fatal.h"
#include "measure.h"
#include "report.h"
#include "rows.h"

#include <stdio.h>
#include <stdlib.h>

enum { KERNELS = 30, ITEMS = 64 };

/* Heddle may take this many times as long as the driver alone, and this many seconds more. */
#define FACTOR 1.2
#define ALLOWANCE 0.3

struct task {
  bool gpu;
  bool linked;
};

struct side {
  struct task task;
  bool through_heddle;
};

/* The time is in the text, so that it is new to the driver's cache. */
static char *library_source(void) {
  char *text;
  FILE *out = open_memstream(&text, &(size_t){0});
  if (!out)
    fatal("out of memory");
  for (int i = 0; i < KERNELS; i++)
    fprintf(out,
            "kernel void k%d(global float *x) {\n"
            "  local float sums[%d];\n"
            "  int l = get_local_id(0);\n"
            "  sums[l] = x[l] + %d;\n"
            "  for (int step = get_local_size(0) / 2; step; step /= 2) {\n"
            "    barrier(CLK_LOCAL_MEM_FENCE);\n"
            "    if (l < step) sums[l] += sums[l + step];\n"
            "  }\n"
            "  if (!l) x[0] = sums[0], x[1] = %.9ff;\n"
            "}\n",
            i, ITEMS, i + 1, now());
  if (fclose(out) != 0)
    fatal("out of memory");
  return text;
}

void role_first_build(void) {
  struct task task;
  message_receive(PARENT, &task, sizeof task);
  char *source = library_source();
  struct native native = native_build(task.gpu, source, task.linked);
  cl_mem x = native_buffer(&native, ITEMS * sizeof(float));
  native_launch(&native, native_kernel(&native, "k0", x), ITEMS, ITEMS);
  float sum;
  native_read(&native, x, sizeof sum, &sum);
  message_send(PARENT, &sum, sizeof sum);
  free(source);
}

static struct child start_through_heddle(void) {
  const struct daemon_process *daemon = extra_daemon_start((const char *[]){NULL});
  const struct path cli = build_path("heddle");
  struct child child;
  if (!daemon || !child_start_under(
                     (const char *[]){cli.text, "exec", "--connect", daemon->url.text, "--", NULL},
                     "first-build", &child))
    fatal("cannot run a program under heddle exec");
  return child;
}

static double time_first_result(void *context) {
  const struct side *side = context;
  double start = now();
  struct child child = side->through_heddle ? start_through_heddle() : child_start("first-build");
  message_send(child.socket, &side->task, sizeof side->task);
  float sum;
  message_receive(child.socket, &sum, sizeof sum);
  double seconds = now() - start;
  if (sum != ITEMS)
    fatal("the first kernel gave %g", sum);
  child_finish(&child);
  extra_daemon_stop();
  return seconds;
}

static void compare(const char *name, struct task task) {
  struct side ours = {task, true};
  struct side theirs = {task, false};
  struct contender sides[] = {{.sample = time_first_result, .context = &ours},
                              {.sample = time_first_result, .context = &theirs}};
  measure(sides, 2, 5, 1);
  report((struct result){name, MILLISECONDS, sides[0].median, sides[1].median, RATIO_AT_MOST,
                         FACTOR + ALLOWANCE / sides[1].median});
}

void row_first_build(struct bench *bench) {
  compare("cold start, one of 30 kernels", (struct task){bench->gpu, false});
  compare("the same by compile and link", (struct task){bench->gpu, true});
}
