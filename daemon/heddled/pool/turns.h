/* Giving out device time. In each pass, whatever is ready to run bids; the policy picks among the
 * bids, and each winner sends steps to its worker as one turn. */
#pragma once

#include "daemon/heddled/pool/pool.h"

struct turn;

struct bid {
  struct seat *seat; /* has a worker that is ready */
  const void *queue;
  int priority;
  uint64_t estimate_ns;
  uint64_t since; /* when it first bid; set by turns_bid(), and cleared when it wins */
  /* Calls turn_add() for each step that it sends, if it still has any. */
  void (*won)(struct bid *bid, struct turn *turn);
};

/* Whether `queue` could have a turn on the worker. A queue may have a second turn lined up, so that
 * the device does not wait for a round trip, unless another queue wants the worker. */
bool turns_open(struct worker *worker, const void *queue);

/* The bid must last through the pass. */
void turns_bid(struct bid *bid);
void turns_award(void);

void turn_add(struct turn *turn, uint64_t estimate_ns);

/* Whether another short step may join. */
bool turn_has_room(const struct turn *turn);

/* Whether the worker has got to it. */
bool turn_is_current(const struct turn *turn);

/* One of its steps has ended. `more_soon` says that its client is likely to follow up at once, and
 * that the device should wait a moment if the client is owed time. */
void turn_step_ended(struct turn *turn, const struct outcome *outcome, bool more_soon);
