/* Gives out device time. A *turn* is the right to send a worker one batch, or a run of short
 * commands.
 *
 * In each pass, whatever is ready to run calls turns_request(). Then turns_grant() goes through
 * each device's requests in the order that the policy picks, and calls back those that may start
 * now. The rest are forgotten, and are made again in the next pass. A turn is charged its estimate
 * at once, and corrected when its last operation ends.
 *
 * A worker's unfinished turns all belong to one queue, and form one *failure group*: if the worker
 * refuses one of their operations, it skips those that follow. */
#pragma once

#include "daemon/heddled/pool/pool.h"

struct turn;

struct turn_request;

/* Sends the turn's operations, if there still are any, and calls turn_add() for each. */
typedef void turn_callback(struct turn_request *request, struct turn *turn);

struct turn_request {
  struct worker_slot *slot; /* has a worker that is ready */
  const struct queue_view *queue;
  int priority;
  uint64_t estimate_ns;
  uint64_t since; /* when it was first made; set by turns_request(), and cleared at the grant */
  turn_callback *granted;
};

/* Whether `queue` could have a turn on the worker. A queue may have a second turn lined up, so that
 * the device does not wait for a round trip, unless another queue wants the worker. */
bool turns_open(struct worker *worker, const struct queue_view *queue);

/* Enters a request for this pass. The struct must last until turns_grant(). */
void turns_request(struct turn_request *request);
void turns_grant(void);

void turn_add(struct turn *turn, uint64_t estimate_ns);

/* Whether another short operation may join. */
bool turn_has_room(const struct turn *turn);

/* Whether it is the worker's oldest turn, and so is running rather than lined up. */
bool turn_is_current(const struct turn *turn);

/* One of its operations has ended. `more_soon` says that its client is likely to follow up at once,
 * and that the device should wait a moment if the client is owed time. */
void turn_operation_ended(struct turn *turn, const struct outcome *outcome, bool more_soon);
