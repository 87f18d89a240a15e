/* The daemon's end of a *helper*: a child process that is a worker or a compiler.
 *
 * This module starts the process, exchanges framed messages with it over a socketpair, reads its
 * standard output and error, and reaps it. What the messages mean is up to its `helper_class`.
 * Nothing here blocks: outgoing messages gather in a buffer and are written at the end of the pass.
 *
 * Helpers handle users' code, so nothing that they send is trusted, and one that breaks the
 * protocol is killed. Each has a process group of its own, so killing it also ends whatever it has
 * started. */
#pragma once

#include "daemon/heddled/loop/loop.h"
#include "proto/transport/frame.h"

#include <sys/types.h>

struct helper;

struct helper_class {
  const char *program;
  const ProtobufCMessageDescriptor *message_type;
  /* The message lasts for the call. Returns false if it breaks the protocol. */
  bool (*received)(struct helper *helper, void *message);
  /* Takes its standard output. Returning false asks for no more until helper_resume_output(). May
   * be NULL. */
  bool (*printed)(struct helper *helper, const uint8_t *text, size_t length);
  /* The last call, made once the process is gone and all it sent has been handled. */
  void (*exited)(struct helper *helper, int wait_status);
};

struct helper {
  const struct helper_class *class;
  pid_t pid;
  bool killed;
  uint64_t killed_at;
  uint64_t stopped_at; /* when a signal stopped it, or 0 */
  struct event_source socket;
  struct event_source output;
  struct event_source errors;
  struct bytes inbox;
  struct bytes outbox;
  uint64_t bytes_sent;
  struct bytes attachments;
  char stderr_tail[512]; /* the end of its standard error */
  struct helper *prev, *next;
};

/* Returns a text that changes whenever the program's file does. The caller frees it. */
char *helper_stamp(const char *program);

/* Starts the class's program. `arguments` ends with NULL, and its first element is left free for
 * the program's path. On failure it returns false and sets errno. */
bool helper_start(struct helper *helper, const struct helper_class *class, const char **arguments);

/* Queues a message, which goes out at the end of the pass. `descriptor` goes along, unless it is
 * -1. It is not duplicated, so that sending works when the daemon has none to spare; close it with
 * helpers_close_when_sent(). */
void helper_send(struct helper *helper, const ProtobufCMessage *message, int descriptor);

/* Closes a descriptor as soon as no message is waiting to carry it. Does nothing for -1. */
void helpers_close_when_sent(int descriptor);

/* Hands over all the output written so far, even if it was paused. */
void helper_drain_output(struct helper *helper);
void helper_resume_output(struct helper *helper);

/* Discards what it has written to standard error so far, so that this is not quoted as the cause if
 * it dies later. */
void helper_forget_stderr_tail(struct helper *helper);

/* Kills it, and every process that it has started. Its `exited` callback comes later. */
void helper_kill(struct helper *helper);

/* Returns a text such as "SIGABRT (Aborted)". The caller frees it. */
char *helper_describe_signal(int number);

/* Returns "; it last wrote: ...", or "" if it wrote nothing. The caller frees it. */
char *helper_describe_stderr_tail(const struct helper *helper);

/* Returns a text such as "exited with status 1; it last wrote: ...". The caller frees it. */
char *helper_describe_exit(const struct helper *helper, int wait_status);

/* Call it once a pass. Sends their messages, continues those that have been stopped for long, and
 * stops waiting for those that outlive SIGKILL. */
void helpers_flush(void);

/* Handles the helpers that have exited or been stopped. Call it on SIGCHLD. */
void helpers_reap(void);
void helpers_kill_all(void);
bool helpers_running(void);
