/* The command's end of the socket that client/common/exec_link.h describes. A thread accepts each
 * process of the program, sends it the check's options, and passes its news of launches to a
 * handler. */
#pragma once

#include <heddle.h>
#include <pthread.h>
#include <stdatomic.h>

#include "client/common/exec_link.h"

/* Both run on the link's thread. */
struct link_handlers {
  void (*on_news)(void *context, const struct link_news *news);
  void (*on_wake)(void *context);
  void *context;
};

/* It must not move while it is open. */
struct link {
  const heddle_check_options *options;
  struct link_handlers handlers;
  struct pollfd *polled; /* the wake-up, the listener, then the processes */
  size_t polled_count;
  int wake;
  pthread_t thread;
  bool serving;
  atomic_bool stopping;
};

/* Starts serving, and names the socket in the environment. Close `*link` even if this fails. */
bool link_open(struct link *link, const heddle_check_options *options,
               struct link_handlers handlers);

/* Has `on_wake` called soon. For any thread, until the link is closed. */
void link_wake(const struct link *link);

/* Once this returns, no handler runs. */
void link_stop(struct link *link);
void link_close(struct link *link);
