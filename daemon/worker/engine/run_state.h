/* Where a resumable job's run stands, as far as the host knows it: the phase of each group, which
 * slot each active group holds, what the current move has left to do, and how the job last stopped.
 *
 * This is a plain value. It owns all that it points to, and refers to nothing on the device and to
 * nothing else in the engine. A copy of it, with the bytes of the slots and of the buffers, is all
 * that it takes to put a job back where it was. What the user has set, such as breakpoints and
 * marks, is no part of it.
 *
 * Between launches, these hold:
 *
 *   - A group is in `waiting`, or holds a slot, or has completed.
 *   - A slot is in `free_slots` exactly if its `states` are 0.
 *   - The move's `startable` and `admitted` groups are waiting, and no group is in both.
 *   - The active and the admitted groups together are at most `window`. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "proto/base/bytes.h"
#include "proto/inspect.pb-c.h"

struct slot {
  uint64_t group;
  uint32_t states; /* the group's state set; see frame_layout.h */
  uint64_t moved;  /* the serial of the last move that ran or changed the group */
};

/* A continue or a step, from the request to the stop. See moves.h. */
struct move {
  uint64_t serial;
  Hd__Move__Kind kind;
  bool to_entry;        /* it is the job's first, and stops at the first statement */
  uint32_t fresh_level; /* the level of the threads that it starts */
  uint32_t *targets;    /* the points of an `until` */
  size_t target_count;
  uint64_t first_thread; /* the lowest that it has set going in an active group, or UINT64_MAX */
  uint64_t left_behind;  /* the lowest that it holds while others of its warp go, or UINT64_MAX */

  struct ranges startable; /* waiting groups that it may admit */
  struct ranges admitted;  /* waiting groups that have room in the window, and start next */
  struct bytes queue;      /* the uint32_t slots whose groups can run */
  struct bytes moved;      /* the uint32_t slots that it has run or changed, once each */

  /* The startable groups of which only some threads are selected, and, if there are any, a flag for
   * each thread of the grid. Only the flags of those groups are ever set. */
  struct ranges partly_selected;
  bool *unselected;

  bool caught;          /* a thread has stopped, so no more groups are admitted */
  uint64_t idle_ns;     /* spent in launches since then in which no group came to rest */
  bool winding_down;    /* only admitted groups still run, and briefly */
  uint64_t last_starts; /* how many more of them may */
};

struct run_state {
  uint64_t groups;
  uint32_t group_size;
  uint32_t window;

  struct ranges waiting;
  uint32_t active_groups;
  struct slot *slots;
  uint32_t slots_end; /* no slot from here on has ever been used */
  struct ranges free_slots;
  uint32_t *slot_by_group; /* a slot plus 1, or 0 */

  struct move move;
  bool stopped;
  uint64_t shown_thread; /* the one that the last stop named, and that queries mean by default */
  char *first_fault;     /* NULL, or the message with which the job is to fail at its end */
  uint32_t diverged_at;  /* the first barrier that only a part of a group has reached, or 0 */
};

/* All slots are free. The caller adds the groups that are to run to `waiting`. */
void run_state_init(struct run_state *state, uint64_t groups, uint32_t group_size, uint32_t window);

/* Gives a state that shares nothing with the original. The time and memory that this takes depend
 * on the slots that have been used, and not on the size of the grid. */
struct run_state run_state_copy(const struct run_state *state);

/* Takes one that is all zeros. */
void run_state_free(struct run_state *state);

/* Sets `slot` if the group is active. */
enum group_phase run_state_phase(const struct run_state *state, uint64_t group, uint32_t *slot);

/* Gives a free slot to an unfinished group, which the caller has taken out of `waiting`, and goes
 * on as run_state_update() does. */
void run_state_occupy(struct run_state *state, uint32_t slot, uint64_t group, uint32_t states);

/* Records the state set that a slot's group has after a launch or a change of its words. If all its
 * threads have ended, the slot becomes free. If any can run, it joins the move's queue. */
void run_state_update(struct run_state *state, uint32_t slot, uint32_t states);

/* Drops the current move, and puts one with nothing to do in its place. */
void run_state_new_move(struct run_state *state, Hd__Move__Kind kind);

/* Lets the move start a waiting group. `selected` says which of its threads are to run. */
void run_state_select(struct run_state *state, uint64_t group, const bool *selected);
