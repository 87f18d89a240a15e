/* The state of a split, shared by split.c, which goes from stage to stage, and lane.c, which runs
 * one device's batches. */
#pragma once

#include "daemon/heddled/run/split/merge.h"

struct lane {
  struct split *split;
  struct seat *seat;
  struct build *build;
  uint64_t worker_serial; /* of the worker that it has pinned, or 0 */
  bool owed_a_batch;      /* it was named, so it must take part */
  bool gone;
  bool folded;
  unsigned load_tries;
  unsigned steps; /* that its worker has not finished */
  struct pace pace;
  struct range batch; /* the groups under way */
  struct turn *turn;  /* NULL unless a batch is under way */
  struct ranges ran;  /* in this stage */
  bool reserved;      /* its device copies count toward its user's memory */
  uint64_t private_bytes;
  struct private_copy *copies;
  struct bid bid;
};

struct split {
  struct command *command;
  bool begun;
  bool harmed; /* a batch may have half run */
  bool spread; /* the stage has all the queue's devices */
  bool may_widen;
  unsigned restarts;
  uint64_t expected_ns;
  struct ranges todo; /* groups that no lane has run or is running */

  bool stage_open;
  bool private_copies;
  bool conflict;
  bool applied;
  struct merge merge;
  struct problem loss; /* why the last lane to go went */
  size_t lane_count;
  struct lane lanes[];
};

/* NULL unless it has joined, and that worker lives. */
struct worker *lane_worker(const struct lane *lane);

bool lane_has_room(const struct lane *lane);

/* Gets the lane a worker with the program loaded, and room for its copies. A lane that cannot have
 * one is lost. */
enum readiness lane_join(struct lane *lane);

/* Bids for a batch, if there is one for it. The lane has joined, and has room. */
void lane_bid(struct lane *lane);

/* Sends the steps of a fold, or of the final write. */
void lane_merge(struct lane *lane, bool apply);

/* Takes the lane out of the stage. What only its device held is to be run again. */
void lane_lose(struct lane *lane, const char *cause);

/* Puts the groups that it ran in this stage back among those to do. */
void lane_undo(struct lane *lane);

void lane_leave(struct lane *lane);
