#include "prompt/prompt.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command_line.h"
#include "job/interrupt.h"
#include "prompt/editor.h"
#include "proto/base/alloc.h"
#include "support/failure.h"

struct conversation {
  struct prompt *prompt;
  bool interactive;
  enum exit_status status; /* of the first failure */
};

/* On a terminal, a slip is nothing to fail for, but the job's own failure or its loss is. */
static void run_line(struct conversation *conversation, const char *line) {
  struct prompt *prompt = conversation->prompt;
  if (command_run(prompt, line))
    return;
  bool lost = failure_status() == STATUS_NO_DAEMON;
  if (lost)
    prompt->leaving = QUITTING;
  if (conversation->interactive)
    interrupt_forgive();
  if (conversation->interactive && !lost && !prompt->inspection.ended)
    return;
  if (conversation->status == STATUS_OK)
    conversation->status = failure_status();
}

static bool goes_on(const struct conversation *conversation) {
  const struct prompt *prompt = conversation->prompt;
  return prompt->leaving == STAYING && !interrupt_was_taken() && !ferror(stdout) &&
         !(conversation->interactive && prompt->inspection.ended);
}

static bool read_commands(struct conversation *conversation, int signals) {
  struct prompt *prompt = conversation->prompt;
  AUTO(editor_close) struct editor *editor = editor_open(&prompt->inspection, signals);
  while (goes_on(conversation)) {
    AUTO_FREE char *line = NULL;
    if (!editor_read(editor, &line)) {
      if (conversation->interactive && interrupt_forgive())
        continue;
      return false;
    }
    if (!line)
      break;
    bool repeats = conversation->interactive && prompt->repeat && !line[strspn(line, " ")];
    run_line(conversation, repeats ? prompt->repeat : line);
  }
  return true;
}

bool prompt_converse(struct prompt *prompt, const struct invocation *invocation, const char *first,
                     int signals) {
  struct conversation conversation = {prompt, .interactive = isatty(STDIN_FILENO)};
  prompt->inspection.at_prompt = true;
  run_line(&conversation, first);
  if (conversation.status && prompt->inspection.ended)
    prompt->leaving = QUITTING;
  for (size_t i = 0; i < invocation->option_count && goes_on(&conversation); i++)
    if (invocation->options[i].id == 'x')
      run_line(&conversation, invocation->options[i].value);
  bool reads = conversation.interactive || !invocation_has(invocation, 'x');
  if (reads && goes_on(&conversation) && !read_commands(&conversation, signals))
    return false;

  /* The job may have been finished from another shell. */
  AUTO_RESULT const heddle_job_info *job = NULL;
  struct inspection *inspection = &prompt->inspection;
  if (inspection->results && !interrupt_was_taken() &&
      heddle_job_get(inspection->connection, inspection->job, &job) == HEDDLE_OK &&
      job->state == HEDDLE_JOB_DONE)
    run_line(&conversation, "wait");
  if (conversation.status)
    failure_set_reported(conversation.status);
  return conversation.status == STATUS_OK;
}

void prompt_clear(struct prompt *prompt) {
  inspection_clear(&prompt->inspection);
  free(prompt->repeat);
}
