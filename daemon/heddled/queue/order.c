#include "daemon/heddled/queue/order.h"

#include "daemon/heddled/queue/command.h"

#include <utlist.h>

void order_pass_on_failure(const struct command *command) {
  struct queue *queue = command->queue;
  if (!command->problem.status ||
      (queue->failure.status && queue->failed_epoch == command->order.epoch))
    return;
  problem_clear(&queue->failure);
  problem_copy(&queue->failure, &command->problem);
  queue->failed_epoch = command->order.epoch;
}

void order_inherit_failure(struct command *command) {
  const struct queue *queue = command->queue;
  if (!queue->failure.status || queue->failed_epoch != command->order.epoch)
    return;
  if (queue->failure.status == HD__STATUS__DEPENDENCY_FAILED)
    problem_copy(&command->problem, &queue->failure);
  else
    problem_set(&command->problem, HD__STATUS__DEPENDENCY_FAILED,
                "not run, because an earlier command failed: %.4000s", queue->failure.message);
}

static enum readiness check_wait_list(struct command *command) {
  for (; command->order.after_count;
       command_drop(command->order.after[--command->order.after_count])) {
    const struct command *earlier = command->order.after[command->order.after_count - 1];
    /* The queue's own order sees to one of its own commands, so the pipeline need not drain. */
    if (earlier->state != COMMAND_ENDED && earlier->queue == command->queue &&
        earlier->order.epoch == command->order.epoch)
      continue;
    if (earlier->state != COMMAND_ENDED)
      return NOT_YET;
    if (earlier->problem.status)
      problem_set(&command->problem, HD__STATUS__DEPENDENCY_FAILED,
                  "not run, because an event that it waited for failed: %.4000s",
                  earlier->problem.message);
  }
  return READY;
}

enum readiness order_check(struct command *command) {
  if (command->kind != COMMAND_UNMAP)
    order_inherit_failure(command);
  if (!command->problem.status && check_wait_list(command) == NOT_YET) {
    if (command->kind == COMMAND_LAUNCH)
      command->launch.job->waiting_for = "its wait list";
    return NOT_YET;
  }
  return command->problem.status ? FAILED : READY;
}

/* Marks all that comes before a needed command: on its queue, and through wait lists. Everything
 * that a command waits for is older than it, so repeating this settles. */
static bool spread_need(struct queue *queue) {
  bool changed = false;
  bool needed = false;
  struct command *command = queue->commands ? queue->commands->prev : NULL;
  for (; command; command = command == queue->commands ? NULL : command->prev) {
    needed = command->order.needed |= needed;
    for (size_t i = 0; needed && i < command->order.after_count; i++) {
      changed |= !command->order.after[i]->order.needed;
      command->order.after[i]->order.needed = true;
    }
  }
  return changed;
}

void order_mark_needed(const struct session *session) {
  for (bool changed = true; changed;) {
    changed = false;
    struct queue *queue;
    DL_FOREACH (active_queues, queue)
      changed |= queue->session == session && spread_need(queue);
  }
}

void order_release(struct order *order) {
  while (order->after_count)
    command_drop(order->after[--order->after_count]);
  free(order->after);
  order->after = NULL;
}
