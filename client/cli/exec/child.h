/* Runs the program of `heddle exec` in the foreground, as if the shell had started it. Signals are
 * passed on to it, and the command can then end in the way that the program did. */
#pragma once

#include <stdbool.h>

struct child_ending {
  int status;       /* as a shell gives it: 128 + N after signal N */
  bool interrupted; /* it died of Ctrl-C */
};

/* Runs `command`, which ends with NULL, and waits for it. Signals sent to this process go to the
 * program from now on. Not finding the program is a failure with status 127, and not being able to
 * run it one with 126. */
bool child_run(char *const *command, struct child_ending *ending);

/* Ends this process in the way that the program ended. */
_Noreturn void child_exit_as(struct child_ending ending);
