#include "support/signals.h"

#include <stddef.h>

#include "proto/base/array.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
static sigset_t mask_before_holds;
static int holds;

sigset_t signals_ending(void) {
  sigset_t held;
  sigemptyset(&held);
  /* An ignored signal would become pending if it were blocked, as SIGHUP would under nohup. */
  for (size_t i = 0; i < COUNT(ending_signals); i++) {
    struct sigaction action;
    if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&held, ending_signals[i]);
  }
  return held;
}

void signals_hold(void) {
  sigset_t held = signals_ending();
  if (holds++ == 0)
    pthread_sigmask(SIG_BLOCK, &held, &mask_before_holds);
}

void signals_release(void) {
  if (--holds == 0)
    pthread_sigmask(SIG_SETMASK, &mask_before_holds, NULL);
}

bool signals_pending(void) {
  sigset_t pending;
  sigpending(&pending);
  for (size_t i = 0; i < COUNT(ending_signals); i++)
    if (sigismember(&pending, ending_signals[i]))
      return true;
  return false;
}
