/* The daemon's end of a helper process: a worker or a compiler. Helpers handle users' code, so
 * nothing that they send is trusted, and one that sends what is no message is killed. */
#pragma once

#include "daemon/heddled/loop/loop.h"
#include "proto/transport/frame.h"

#include <sys/types.h>

struct helper;

struct helper_class {
  const char *program;
  const ProtobufCMessageDescriptor *message_type;
  /* The message lasts for the call. False if it breaks the protocol. */
  bool (*received)(struct helper *helper, void *message);
  /* Its standard output. False asks for no more until helper_resume_output(). May be NULL. */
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

/* Changes whenever the program's file does. To be freed. */
char *helper_stamp(const char *program);

/* `arguments` ends with NULL, and has room at its front for the program. False with errno set. */
bool helper_start(struct helper *helper, const struct helper_class *class, const char **arguments);

/* Messages go out at the end of the pass. `descriptor` goes along, unless it is -1. It is not
 * duplicated, so sending works when the daemon has none to spare; close it with
 * helpers_close_when_sent(). */
void helper_send(struct helper *helper, const ProtobufCMessage *message, int descriptor);

/* Closes a descriptor as soon as no message is waiting to carry it. Takes -1. */
void helpers_close_when_sent(int descriptor);

/* Hands over all the output written so far, even if it was paused. */
void helper_drain_output(struct helper *helper);
void helper_resume_output(struct helper *helper);

/* What it has written to standard error so far says nothing of how it will end. */
void helper_forget_stderr_tail(struct helper *helper);

/* With everything that it started. */
void helper_kill(struct helper *helper);

/* "SIGABRT (Aborted)", to be freed. */
char *helper_describe_signal(int number);

/* "; it last wrote: ...", or "" if it wrote nothing, to be freed. */
char *helper_describe_stderr_tail(const struct helper *helper);

/* "was ended by SIGABRT: its last words", to be freed. */
char *helper_describe_exit(const struct helper *helper, int wait_status);

/* Once a pass. Sends their messages, continues those that have been stopped for long, and stops
 * waiting for those that outlive SIGKILL. */
void helpers_flush(void);
void helpers_reap(void);
void helpers_kill_all(void);
bool helpers_running(void);
