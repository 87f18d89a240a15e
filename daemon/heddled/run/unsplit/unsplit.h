/* Commands that go to one worker as one operation: copies, fills, prefetches, and launches that are
 * not cut. They are pipelined: the next may be sent before this one has ended. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* READY once its worker has the program, and the data is at hand. The command is planned. */
enum readiness unsplit_prepare(struct command *command);

/* In the pass in which it was prepared. */
void unsplit_send(struct command *command, struct turn *turn);
