#include "daemon/heddled/loop/loop.h"

#include "daemon/heddled/loop/log.h"
#include "proto/transport/descriptors.h"
#include "proto/transport/spin.h"

#include <limits.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <utlist.h>

enum { MAX_EVENTS = 128 };

uint64_t loop_now;
uint64_t loop_pass = 1;

static int epoll;
static const struct poller *poller;
static struct epoll_event events[MAX_EVENTS];
static int event_count;
static uint64_t wake_at = UINT64_MAX;

static struct event_source doorbell;
static pthread_mutex_t tasks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct task *tasks;

static struct task *take_task(void) {
  pthread_mutex_lock(&tasks_lock);
  struct task *task = tasks;
  if (task) {
    DL_DELETE(tasks, task);
    task->posted = false;
  }
  pthread_mutex_unlock(&tasks_lock);
  return task;
}

/* Tasks can be posted as fast as they run, so a round takes only so many. */
static void run_tasks(struct event_source *source) {
  (void)source;
  for (int i = 0; i < MAX_EVENTS; i++) {
    struct task *task = take_task();
    if (!task)
      return;
    task->run(task);
  }
  eventfd_write(doorbell.descriptor, 1);
}

void loop_init(void) {
  epoll = epoll_create1(EPOLL_CLOEXEC);
  doorbell = (struct event_source){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), run_tasks, 0};
  if (epoll < 0 || doorbell.descriptor < 0)
    log_fatal("cannot make an event loop: %m");
  /* Edge-triggered, each write wakes the loop, and the count never has to be read. */
  loop_set_events(&doorbell, EPOLLIN | EPOLLET);
  loop_now = clock_now();
}

void loop_set_events(struct event_source *source, uint32_t wanted) {
  if (wanted == source->events)
    return;
  int change = source->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
  struct epoll_event event = {.events = wanted, .data.ptr = source};
  if (epoll_ctl(epoll, wanted ? change : EPOLL_CTL_DEL, source->descriptor, &event) < 0)
    log_fatal("cannot watch a descriptor: %m");
  source->events = wanted;
  for (int i = 0; i < event_count && !wanted; i++)
    if (events[i].data.ptr == source)
      events[i].data.ptr = NULL;
}

void loop_close(struct event_source *source) {
  loop_set_events(source, 0);
  descriptor_close(&source->descriptor);
}

void loop_post(void *posted) {
  struct task *task = posted;
  pthread_mutex_lock(&tasks_lock);
  bool ring = !tasks;
  if (!task->posted)
    DL_APPEND(tasks, task);
  task->posted = true;
  pthread_mutex_unlock(&tasks_lock);
  if (ring)
    eventfd_write(doorbell.descriptor, 1);
}

void loop_unpost(struct task *task) {
  pthread_mutex_lock(&tasks_lock);
  if (task->posted)
    DL_DELETE(tasks, task);
  task->posted = false;
  pthread_mutex_unlock(&tasks_lock);
}

void loop_wake_at(uint64_t time) {
  wake_at = MIN(wake_at, time);
}

void loop_again(void) {
  wake_at = 0;
}

bool loop_due(uint64_t time) {
  if (time > loop_now)
    loop_wake_at(time);
  return time <= loop_now;
}

static int timeout_ms(void) {
  if (wake_at == UINT64_MAX)
    return -1;
  uint64_t now = clock_now();
  return wake_at <= now ? 0 : (int)MIN(howmany(wake_at - now, MILLISECOND), INT_MAX);
}

void loop_set_poller(const struct poller *wanted) {
  poller = wanted;
}

/* Fills in `events`, and gives the poller's task, if any. */
static struct task *look_for_events(void) {
  event_count = epoll_wait(epoll, events, MAX_EVENTS, 0);
  return poller ? poller->poll() : NULL;
}

static struct task *wait_for_events(void) {
  static struct spin spin;
  if (!wake_at)
    return look_for_events();
  struct task *polled = NULL;
  for (spin_begin(&spin); event_count <= 0 && !polled && spin_again(&spin);)
    polled = look_for_events();
  if (event_count <= 0 && !polled) {
    if (poller)
      poller->sleep();
    event_count = epoll_wait(epoll, events, MAX_EVENTS, timeout_ms());
  }
  spin_end(&spin);
  return polled;
}

void loop_wait(void) {
  struct task *polled = wait_for_events();
  wake_at = UINT64_MAX;
  loop_now = clock_now();
  loop_pass++;
  if (polled)
    polled->run(polled);
  for (int i = 0; i < event_count; i++) {
    struct event_source *source = events[i].data.ptr;
    if (source)
      source->ready(source);
  }
  event_count = 0;
}
