#include "callbacks.h"

#include "proto/base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

/* How long the next callback waits for the running one. This is longer than a busy machine keeps a
 * thread off its core. It is divided by the number running, so that many waits do not add up. */
#define PATIENCE_NS (SECOND / 10)

/* How long after it was posted a callback can still delay callbacks_settle(). */
#define SETTLE_NS (SECOND / 4)

/* One takes the next callback, and the other stands by in case that one waits. */
enum { MAX_IDLE_THREADS = 2 };

static struct {
  pthread_mutex_t lock;
  pthread_cond_t posted;
  pthread_cond_t returned;
  struct callback *waiting;      /* oldest first */
  struct callback *running;      /* copies, since a callback may free itself */
  const struct callback *latest; /* the last to start, until it returns */
  uint64_t takeover_ns;          /* when to stop waiting for that one */
  unsigned running_count;
  unsigned idle_threads;
  atomic_size_t unfinished;
  _Atomic pid_t process; /* a forked child has none of the threads */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .returned = PTHREAD_COND_INITIALIZER};

static _Thread_local bool in_pool;

static void wait_until(pthread_cond_t *condition, uint64_t deadline_ns) {
  const struct timespec deadline = clock_timespec(deadline_ns);
  pthread_cond_clockwait(condition, &pool.lock, CLOCK_MONOTONIC, &deadline);
}

static void *serve(void *unused);

/* The thread must not take the program's signals. */
static void start_thread(void) {
  sigset_t all;
  sigset_t original;
  pthread_t thread;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &original);
  if (pthread_create(&thread, NULL, serve, NULL) == 0) {
    pthread_detach(thread);
    pool.idle_threads++;
  }
  pthread_sigmask(SIG_SETMASK, &original, NULL);
}

/* If callbacks are waiting, an idle thread must be watching them. */
static void alert_idle_thread(void) {
  if (pool.waiting && !pool.idle_threads)
    start_thread();
  if (pool.waiting)
    pthread_cond_signal(&pool.posted);
}

static void run_oldest(void) {
  struct callback *callback = pool.waiting;
  DL_DELETE(pool.waiting, callback);
  struct callback copy = *callback;
  DL_APPEND(pool.running, &copy);
  pool.latest = &copy;
  pool.takeover_ns = clock_now() + PATIENCE_NS / ++pool.running_count;
  alert_idle_thread();

  pthread_mutex_unlock(&pool.lock);
  copy.run(callback);
  pthread_mutex_lock(&pool.lock);

  DL_DELETE(pool.running, &copy);
  if (pool.latest == &copy)
    pool.latest = NULL;
  pool.running_count--;
  pool.unfinished--;
  pthread_cond_broadcast(&pool.returned);
}

static void *serve(void *unused) {
  in_pool = true;
  pthread_mutex_lock(&pool.lock);
  while (pool.waiting || pool.idle_threads <= MAX_IDLE_THREADS) {
    if (!pool.waiting) {
      pthread_cond_wait(&pool.posted, &pool.lock);
    } else if (pool.latest && clock_now() < pool.takeover_ns) {
      wait_until(&pool.posted, pool.takeover_ns);
    } else {
      pool.idle_threads--;
      run_oldest();
      pool.idle_threads++;
    }
  }
  pool.idle_threads--;
  pthread_mutex_unlock(&pool.lock);
  return unused;
}

void callbacks_post(struct callback *callback) {
  pthread_mutex_lock(&pool.lock);
  callback->posted_ns = clock_now();
  DL_APPEND(pool.waiting, callback);
  pool.process = getpid();
  pool.unfinished++;
  alert_idle_thread();
  /* If no thread can be started at all, running it here is better than never. */
  while (pool.waiting && !pool.idle_threads && !pool.running)
    run_oldest();
  pthread_mutex_unlock(&pool.lock);
}

/* The list's newest callback from that source that was posted in the given time, or NULL. */
static const struct callback *find_recent(const struct callback *list, const void *source,
                                          uint64_t from_ns, uint64_t to_ns) {
  for (const struct callback *at = list ? list->prev : NULL; at && at->posted_ns > from_ns;
       at = at == list ? NULL : at->prev)
    if (at->posted_ns <= to_ns && (!at->source || at->source == source))
      return at;
  return NULL;
}

void callbacks_settle(const void *source) {
  if (!pool.unfinished || in_pool || pool.process != getpid())
    return;
  pthread_mutex_lock(&pool.lock);
  for (uint64_t called_ns = clock_now();;) {
    uint64_t from_ns = clock_now() - SETTLE_NS;
    const struct callback *recent = find_recent(pool.waiting, source, from_ns, called_ns);
    if (!recent)
      recent = find_recent(pool.running, source, from_ns, called_ns);
    if (!recent)
      break;
    wait_until(&pool.returned, recent->posted_ns + SETTLE_NS);
  }
  pthread_mutex_unlock(&pool.lock);
}
