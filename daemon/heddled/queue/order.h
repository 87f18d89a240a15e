/* What a command has to wait for, and whose failures it shares.
 *
 * A command follows the earlier commands of its queue, and those of its wait list, which may be on
 * other queues. If one of the wait list fails, the command fails without running. It does so too if
 * an earlier command of its queue and *epoch* has failed. The client starts a new epoch when it has
 * learnt of a failure, so the commands that it sends after that run as usual. */
#pragma once

#include "daemon/common/problem.h"

#include <stdbool.h>

struct command;
struct session;

struct order {
  uint64_t epoch;
  struct command **after; /* the rest of its wait list; each is retained */
  size_t after_count;
  bool awaited; /* it is in another command's wait list */
  bool needed;  /* it is a detached job, or one waits for it, so it outlives its client */
};

/* Returns READY once the wait list is satisfied, or FAILED if the command has a problem, whether
 * its own or inherited. Its place in the queue is for the caller to check. */
enum readiness order_check(struct command *command);

/* Records the failure, if any, of a command that is leaving its queue. */
void order_pass_on_failure(const struct command *command);

/* Gives it the failure of an earlier command of its queue and epoch, if there has been one. */
void order_inherit_failure(struct command *command);

/* Sets `needed` in each of the session's commands that a needed one has to wait for. */
void order_mark_needed(const struct session *session);

/* Drops the rest of the wait list. */
void order_release(struct order *order);
