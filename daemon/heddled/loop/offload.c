#include "daemon/heddled/loop/offload.h"

#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

/* The offloads of a user who has some waiting or being done. */
struct user_queue {
  uid_t uid;
  bool served; /* by a thread, just now */
  struct offload *waiting;
  struct user_queue *prev, *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static struct user_queue *queues; /* in the order in which they will be served */
static size_t queue_count;

static size_t unfinished, thread_count; /* the loop's own */

static struct user_queue *await_work(void) {
  for (;; pthread_cond_wait(&arrived, &lock)) {
    struct user_queue *queue;
    DL_SEARCH_SCALAR(queues, queue, served, false);
    if (queue)
      return queue;
  }
}

static void finish_work(struct user_queue *queue) {
  queue->served = false;
  DL_DELETE(queues, queue);
  if (queue->waiting) {
    DL_APPEND(queues, queue);
    return;
  }
  queue_count--;
  free(queue);
}

static void *work_forever(void *unused) {
  (void)unused;
  pthread_mutex_lock(&lock);
  for (;;) {
    struct user_queue *queue = await_work();
    struct offload *offload = queue->waiting;
    DL_DELETE(queue->waiting, offload);
    queue->served = true;
    pthread_mutex_unlock(&lock);
    offload->work(offload);
    loop_post(&offload->task);
    pthread_mutex_lock(&lock);
    finish_work(queue);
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
  struct user_queue *queue;
  DL_SEARCH_SCALAR(queues, queue, uid, offload->uid);
  if (!queue) {
    queue = xalloc(1, sizeof *queue);
    queue->uid = offload->uid;
    DL_APPEND(queues, queue);
    queue_count++;
  }
  DL_APPEND(queue->waiting, offload);
  bool short_handed = thread_count < queue_count;
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&arrived);
  if (short_handed && thread_count < MAX_OFFLOAD_THREADS)
    add_thread();
}

bool offload_pending(void) {
  return unfinished;
}
