/* The state of a split, which only the files of this folder see. split.c goes from stage to stage,
 * and shard.c runs one device's batches. */
#pragma once

#include "daemon/heddled/run/split/merge.h"

struct shard {
  struct split *split;
  struct worker_slot *slot;
  struct build *build;
  struct pin pin;    /* held once it has joined */
  bool owed_a_batch; /* it was named, so it must take part */
  bool gone;
  bool folded;
  unsigned load_tries;
  unsigned operations; /* that its worker has not finished */
  struct pace pace;
  struct range batch; /* the groups under way */
  struct turn *turn;  /* NULL unless a batch is under way */
  struct ranges ran;  /* in this stage */
  bool reserved;      /* its device copies count toward its user's memory */
  uint64_t private_bytes;
  struct private_copy *copies;
  struct turn_request request;
};

struct split {
  struct run run;
  bool begun;
  bool suspended;
  bool may_have_written; /* a batch may have half run */
  bool spread;           /* the stage has all the queue's devices */
  bool may_widen;
  unsigned restarts;

  struct ranges todo; /* groups that no shard has run or is running */

  bool stage_open;
  bool private_copies;
  bool conflict;
  bool applied;
  struct merge merge;
  struct problem loss; /* why the most recently lost shard was lost */
  size_t shard_count;
  struct shard shards[];
};

/* Whether it is still in the stage, and its worker has no operation of it. */
bool shard_has_room(const struct shard *shard);

/* Gets the shard a worker with the program loaded, and room for its copies. A shard that cannot
 * have one is lost. */
enum readiness shard_join(struct shard *shard);

/* Asks for a turn for its next batch, if there is one for it. The shard has joined, and has
 * room. */
void shard_request_turn(struct shard *shard);

/* Sends the operations of a fold, or of the final write. */
void shard_merge(struct shard *shard, bool apply);

/* Takes the shard out of the stage. What only its device held is to be run again. */
void shard_lose(struct shard *shard, const char *cause);

/* Puts the groups that it ran in this stage back among those to do. */
void shard_undo(struct shard *shard);

/* Releases the shard's worker and its private copies. */
void shard_leave(struct shard *shard);
