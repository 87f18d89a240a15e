/* The prompt's commands: the verbs that inspect a job, gdb's names for them, and a few of its own.
 */
#pragma once

#include "inspect/inspection.h"
#include "prompt/words.h"

enum leaving { STAYING, QUITTING, DETACHING, CANCELLING };

struct prompt {
  struct inspection inspection;
  enum output_format format; /* unless a command names another */
  enum leaving leaving;
  char *repeat; /* what an empty line does, or NULL */
};

/* Runs one line. If that fails, it reports the failure and leaves it recorded. */
bool command_run(struct prompt *prompt, const char *line);

/* Adds every command's full name. */
void command_names(struct words *names);

/* The verb that a word names or abbreviates, or NULL. */
const struct verb *command_verb(const char *word);
