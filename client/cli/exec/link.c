#include "exec/link.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/un.h>

#include "proto/base/alloc.h"
#include "support/failure.h"

enum { WAKE, LISTENER, FIRST_PROCESS };

static void add_polled(struct link *link, int descriptor) {
  link->polled = xresize(link->polled, link->polled_count + 1, sizeof *link->polled);
  link->polled[link->polled_count++] = (struct pollfd){.fd = descriptor, .events = POLLIN};
}

static bool send_packet(int process, const void *packet, size_t bytes) {
  return TEMP_FAILURE_RETRY(send(process, packet, bytes, MSG_NOSIGNAL)) >= 0;
}

static bool greet(int process, const heddle_check_options *options) {
  const struct link_greeting greeting = {options->kinds,
                                         options->stop_on,
                                         options->same_value,
                                         options->faults_only,
                                         (uint32_t)options->suppression_count,
                                         options->assume_lockstep != 0};
  bool sent = send_packet(process, &greeting, sizeof greeting);
  for (size_t i = 0; sent && i < options->suppression_count; i++) {
    const heddle_suppression *suppression = &options->suppressions[i];
    struct link_suppression packet = {.kinds = suppression->kinds, .line = suppression->line};
    char *end = stpcpy(stpcpy(packet.globs, suppression->kernel) + 1, suppression->file) + 1;
    sent = send_packet(process, &packet, (size_t)(end - (char *)&packet));
  }
  return sent;
}

/* Without a descriptor to spare, newcomers wait until another process has left. */
static void admit(struct link *link) {
  int process = accept4(link->polled[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
  if (process < 0 && errno == EMFILE)
    link->polled[LISTENER].events = 0;
  if (process < 0)
    return;
  if (link_peer_is_own_user(process) && greet(process, link->options))
    add_polled(link, process);
  else
    close(process);
}

static void hear(struct link *link, size_t position) {
  int process = link->polled[position].fd;
  struct link_news news;
  if (TEMP_FAILURE_RETRY(recv(process, &news, sizeof news, 0)) == sizeof news) {
    link->handlers.on_news(link->handlers.context, &news);
    send_packet(process, "", 1);
    return;
  }
  close(process);
  link->polled[position] = link->polled[--link->polled_count];
  link->polled[LISTENER].events = POLLIN;
}

static void *serve(void *argument) {
  struct link *link = argument;
  while (!link->stopping) {
    if (poll(link->polled, link->polled_count, -1) < 0)
      continue;
    eventfd_t wakes;
    if (link->polled[WAKE].revents && eventfd_read(link->wake, &wakes) == 0)
      link->handlers.on_wake(link->handlers.context);
    for (size_t i = link->polled_count; i-- > FIRST_PROCESS;)
      if (link->polled[i].revents)
        hear(link, i);
    if (link->polled[LISTENER].revents)
      admit(link);
  }
  return NULL;
}

/* Binding to no name makes the kernel choose an abstract one, of hexadecimal digits. */
static bool listen_and_export(int listener) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  socklen_t bytes = sizeof address;
  return bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
         listen(listener, SOMAXCONN) == 0 &&
         getsockname(listener, (struct sockaddr *)&address, &bytes) == 0 &&
         setenv(LINK_VARIABLE, address.sun_path + 1, true) == 0;
}

/* Signals are the main thread's to pass on. */
static bool start_thread(struct link *link) {
  sigset_t all;
  sigset_t original;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &original);
  int error = pthread_create(&link->thread, NULL, serve, link);
  pthread_sigmask(SIG_SETMASK, &original, NULL);
  errno = error;
  return link->serving = !error;
}

bool link_open(struct link *link, const heddle_check_options *options,
               struct link_handlers handlers) {
  *link = (struct link){
      .options = options, .handlers = handlers, .wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  add_polled(link, link->wake);
  int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  add_polled(link, listener);
  return (link->wake >= 0 && listener >= 0 && listen_and_export(listener) && start_thread(link)) ||
         FAIL("cannot listen for the program's launches: %s", strerror(errno));
}

void link_wake(const struct link *link) {
  eventfd_write(link->wake, 1);
}

void link_stop(struct link *link) {
  if (!link->serving)
    return;
  link->stopping = true;
  link_wake(link);
  pthread_join(link->thread, NULL);
  link->serving = false;
}

void link_close(struct link *link) {
  link_stop(link);
  for (size_t i = 0; i < link->polled_count; i++)
    if (link->polled[i].fd >= 0)
      close(link->polled[i].fd);
  free(link->polled);
}
