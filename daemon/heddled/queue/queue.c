#include "daemon/heddled/queue/queue.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/queue/command.h"

#include <utlist.h>

struct queue *active_queues;

void queue_drop(struct queue *queue) {
  if (!queue || --queue->references)
    return;
  problem_clear(&queue->failure);
  session_drop(queue->session);
  free(queue);
}

void queue_append(struct queue *queue, struct command *command) {
  command->queue = queue;
  queue->session->pending_commands++;
  DL_APPEND(queue->commands, command);
  queue->view.oldest = &queue->commands->uses;
  if (!queue->unsent)
    queue->unsent = command;
  if (!queue->active) {
    queue->active = true;
    queue->references++;
    DL_APPEND(active_queues, queue);
  }
}

void queue_retire(struct queue *queue) {
  struct command *command = queue->commands;
  order_pass_on_failure(command);
  if (queue->unsent == command)
    queue->unsent = command->next;
  DL_DELETE(queue->commands, command);
  queue->view.oldest = queue->commands ? &queue->commands->uses : NULL;
  queue->session->pending_commands--;
  command_drop(command);
}

void queue_settle(struct queue *queue) {
  if (queue->unreported) {
    Hd__Completion completion = HD__COMPLETION__INIT;
    completion.queue = queue->id;
    Hd__Reply reply = REPLY(queue->unreported, COMPLETION, completion, &completion);
    session_send(queue->session, &reply);
    queue->unreported = 0;
  }
  if (queue->commands) {
    command_report_start(queue->commands);
    return;
  }
  queue->active = false;
  DL_DELETE(active_queues, queue);
  queue_drop(queue);
}
