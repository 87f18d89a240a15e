/* Answers the inspection requests that need no worker, and so work for any unfinished launch: its
 * kernel, the groups that are running, and its source. The answers point into the arena and the
 * command. */
#pragma once

#include "daemon/heddled/queue/command.h"

void facts_of_kernel(const struct command *command, struct arena *arena, Hd__Inspected *answer);

/* Lists the groups in an ordinary launch's batches under way, or all of them if it is unsplit. */
void facts_of_groups(const struct command *command, const Hd__Page *page, struct arena *arena,
                     Hd__Inspected *answer);

/* `name` is as in a SourceQuery. */
enum readiness facts_of_source(const struct command *command, const char *name, struct arena *arena,
                               Hd__Inspected *answer, struct problem *problem);
