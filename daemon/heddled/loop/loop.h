/* The event loop, which owns all of the daemon's state. Other threads only post tasks to it.
 *
 * There are no timers and no wait lists. After each round of events, every part that has unfinished
 * business looks at it again, and says when it next wants to. */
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

/* Stops watching, and closes the descriptor unless it is -1. */
void loop_close(struct event_source *source);

/* Takes a `struct task`. Any thread may call it; posting a posted task does nothing. */
void loop_post(void *posted);
void loop_unpost(struct task *task);

/* These hold for the next wait only. */
void loop_wake_at(uint64_t time);
void loop_again(void);

/* Whether `time` has come. If not, the loop wakes for it. */
bool loop_due(uint64_t time);

/* Waits for events and handles them, which begins a new pass. */
void loop_wait(void);
