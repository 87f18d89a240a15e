/* The event loop. One thread runs it and owns all of the daemon's state, so that state needs no
 * locks. Other threads, nng's and those of offload.h, only post tasks to it.
 *
 * The daemon works in *passes* (see serve() in server/main.c). A pass begins with loop_wait(),
 * which sleeps until there are events and calls their handlers. A handler mostly just records what
 * has happened. Then every module that has unfinished work looks at all of it again, and does what
 * has become possible.
 *
 * There are no timers and no wait lists. Code that cannot go on returns NOT_YET, and is asked again
 * in the next pass. So when a job is cancelled or a worker dies, there is no registration to undo.
 * In exchange, the code must make sure that there is a next pass:
 *
 *  - If it waits for a descriptor or a task, that event starts one.
 *  - If it waits for a time, it calls loop_due() in every pass until then.
 *  - If it unblocks something that this pass has already looked at, it calls loop_again().
 *
 * For example, this gives a process ten seconds, and is called in every pass:
 *
 *     if (!build->deadline)
 *       build->deadline = loop_now + 10 * SECOND;
 *     if (loop_due(build->deadline))
 *       give_up(build);
 *
 * If the build ends sooner and is freed, nothing asks for that time any more, and the loop no
 * longer wakes for it. */
#pragma once

#include "proto/base/clock.h"

#include <stdbool.h>
#include <stddef.h>

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The time at which this pass began, and its number, from 1. */
extern uint64_t loop_now;
extern uint64_t loop_pass;

struct event_source {
  int descriptor;
  void (*ready)(struct event_source *source);
  uint32_t events;
};

struct task {
  void (*run)(struct task *task);
  bool posted;
  struct task *prev, *next;
};

/* A source of events that is quicker to ask than to be woken by, while the loop is awake anyway. */
struct poller {
  struct task *(*poll)(void); /* gives a task to run if something has come */
  void (*sleep)(void);        /* from now on it must wake the loop */
};

void loop_init(void);
void loop_set_poller(const struct poller *wanted);

/* Sets the epoll events of interest. With none, no more callbacks come, even in this round. */
void loop_set_events(struct event_source *source, uint32_t wanted);

/* Removes the source from the loop, and closes the descriptor unless it is -1. */
void loop_close(struct event_source *source);

/* Has the loop run a `struct task`. Any thread may call it. Posting a task that is already posted
 * does nothing. */
void loop_post(void *posted);
void loop_unpost(struct task *task);

/* Asks for a pass no later than `time`. This holds for the next wait only. */
void loop_wake_at(uint64_t time);

/* Asks for another pass straight after this one. */
void loop_again(void);

/* Whether `time` has come. If not, the loop wakes for it. */
bool loop_due(uint64_t time);

/* Waits for events and handles them, which begins a new pass. */
void loop_wait(void);
