#include "daemon/loop/chore.h"

#include "daemon/loop/log.h"

#include <pthread.h>
#include <utlist.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived = PTHREAD_COND_INITIALIZER;
static struct chore *waiting;
static size_t unfinished; /* the loop's own */

static void *work_forever(void *unused) {
  (void)unused;
  for (;;) {
    pthread_mutex_lock(&lock);
    while (!waiting)
      pthread_cond_wait(&arrived, &lock);
    struct chore *chore = waiting;
    DL_DELETE(waiting, chore);
    pthread_mutex_unlock(&lock);
    chore->work(chore);
    loop_post(&chore->task);
  }
  return NULL;
}

static void start_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work_forever, NULL) != 0)
    log_fatal("cannot start a thread");
  pthread_detach(thread);
}

static void finish(struct task *task) {
  struct chore *chore = CONTAINER_OF(task, struct chore, task);
  unfinished--;
  chore->done(chore);
}

void chore_start(struct chore *chore) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_thread);
  chore->task = (struct task){.run = finish};
  unfinished++;
  pthread_mutex_lock(&lock);
  DL_APPEND(waiting, chore);
  pthread_mutex_unlock(&lock);
  pthread_cond_signal(&arrived);
}

bool chores_pending(void) {
  return unfinished;
}
