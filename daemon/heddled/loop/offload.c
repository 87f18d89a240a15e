#include "daemon/heddled/loop/offload.h"

#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

/* The offloads of a user who has some waiting or being done. */
struct line {
  uid_t uid;
  bool served; /* by a thread, just now */
  struct offload *waiting;
  struct line *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static struct line *lines; /* in the order of their turns */
static size_t line_count;

static size_t unfinished, thread_count; /* the loop's own */

static struct line *await_turn(void) {
  for (;; pthread_cond_wait(&arrived, &lock)) {
    struct line *line;
    DL_SEARCH_SCALAR(lines, line, served, false);
    if (line)
      return line;
  }
}

static void end_turn(struct line *line) {
  line->served = false;
  DL_DELETE(lines, line);
  if (line->waiting) {
    DL_APPEND(lines, line);
    return;
  }
  line_count--;
  free(line);
}

static void *work_forever(void *unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  for (;;) {
    struct line *line = await_turn();
    struct offload *offload = line->waiting;
    DL_DELETE(line->waiting, offload);
    line->served = true;
    pthread_mutex_unlock(&lock);
    offload->work(offload);
    loop_post(&offload->task);
    pthread_mutex_lock(&lock);
    end_turn(line);
  }
  return NULL;
}

/* With one thread the work gets done, so failing to start another is no fault. */
static void add_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work_forever, NULL) == 0) {
    pthread_detach(thread);
    thread_count++;
  } else if (!thread_count) {
    log_fatal("cannot start a thread");
  }
}

static void finish(struct task *task) {
  struct offload *offload = CONTAINER_OF(task, struct offload, task);
  unfinished--;
  offload->done(offload);
}

void offload_start(struct offload *offload) {
  offload->task = (struct task){.run = finish};
  unfinished++;
  pthread_mutex_lock(&lock);
  struct line *line;
  DL_SEARCH_SCALAR(lines, line, uid, offload->uid);
  if (!line) {
    line = xalloc(1, sizeof *line);
    line->uid = offload->uid;
    DL_APPEND(lines, line);
    line_count++;
  }
  DL_APPEND(line->waiting, offload);
  bool short_handed = thread_count < line_count;
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&arrived);
  if (short_handed && thread_count < MAX_OFFLOAD_THREADS)
    add_thread();
}

bool offload_pending(void) {
  return unfinished;
}
