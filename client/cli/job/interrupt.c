#include "job/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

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

void interrupt_release(int descriptor) {
  close(descriptor);
  if (--holds == 0)
    pthread_sigmask(SIG_UNBLOCK, &held, NULL);
}

void interrupt_die_if_taken(void) {
  if (taken)
    raise(taken);
}
