/* The scheduler's part of a pass, which moves all work forward:
 *
 *   1. Each active queue goes as far as it can. Its runners (queue/runner.h) gather what their
 *      commands need, and those that are ready for a device ask for a turn.
 *   2. Turns are granted (pool/turns.h), and their operations are sent to the workers.
 *   3. Each queue reports its successes, and its time limits are enforced.
 *   4. Builds and the pool of workers are advanced.
 *
 * This folder is the only one that knows more than one runner, so it is where a command changes
 * from one to another. */
#pragma once

void scheduler_advance(void);
