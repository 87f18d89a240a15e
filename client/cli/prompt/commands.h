/* Runs the commands that are typed at the prompt: the verbs that inspect a job, gdb's names for
 * them, and a few of the prompt's own.
 *
 * A verb's line is rewritten to the command line that a shell would have given, and parsed as such.
 * So with job 7, `p a[i] + 1 --thread 3` runs as `heddle print --thread=3 -- 7 'a[i] + 1'`, and a
 * new verb needs no code here. A command may be shortened to any prefix that only it has. */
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
