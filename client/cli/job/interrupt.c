#include "job/interrupt.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "support/failure.h"
#include "support/signals.h"

static sigset_t held;
static int holds;
static int taken;

bool interrupt_hold(int *descriptor) {
  held = signals_ending();
  *descriptor = signalfd(-1, &held, SFD_CLOEXEC);
  if (*descriptor < 0)
    return FAIL("cannot watch for signals: %s", strerror(errno));
  pthread_sigmask(SIG_BLOCK, &held, NULL);
  holds++;
  return true;
}

bool interrupt_check(void) {
  int number = sigtimedwait(&held, NULL, &(struct timespec){0});
  if (number < 0)
    return true;
  taken = number;
  return FAIL("interrupted by SIG%s", sigabbrev_np(number));
}

bool interrupt_forgive(void) {
  if (taken != SIGINT)
    return false;
  taken = 0;
  return true;
}

bool interrupt_was_taken(void) {
  return taken != 0;
}

/* A signal goes to any thread that does not block it. */
static struct {
  pthread_t thread;
  sem_t dismissed;
  bool started;
} impatience;

static void *admit_signals_later(void *unused) {
  (void)unused;
  struct timespec until = clock_timespec(clock_now() + SECOND);
  if (TEMP_FAILURE_RETRY(sem_clockwait(&impatience.dismissed, CLOCK_MONOTONIC, &until)) == 0)
    return NULL;
  pthread_sigmask(SIG_UNBLOCK, &held, NULL);
  TEMP_FAILURE_RETRY(sem_wait(&impatience.dismissed));
  return NULL;
}

void interrupt_lose_patience_later(void) {
  sem_init(&impatience.dismissed, 0, 0);
  impatience.started = pthread_create(&impatience.thread, NULL, admit_signals_later, NULL) == 0;
}

void interrupt_regain_patience(void) {
  if (!impatience.started)
    return;
  sem_post(&impatience.dismissed);
  pthread_join(impatience.thread, NULL);
  sem_destroy(&impatience.dismissed);
  impatience.started = false;
}

void interrupt_release(int descriptor) {
  close(descriptor);
  if (--holds == 0)
    pthread_sigmask(SIG_UNBLOCK, &held, NULL);
}

void interrupt_die_if_taken(void) {
  if (taken)
    raise(taken);
}
