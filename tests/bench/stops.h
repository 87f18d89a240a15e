/* What the rows about resumable jobs share. */
#pragma once

#include "client.h"

/* The number of the first line of `source` that holds `text`. */
uint32_t line_with(const char *source, const char *text);

/* Launches a job with one breakpoint, at a line, and gives its id once it has stopped there.
 * `*done` is its event. */
uint64_t launch_to_line(const struct client *client, heddle_kernel *kernel,
                        heddle_launch_options launch, uint32_t line, heddle_event **done);

/* Moves the threads that pass `where`, or all if it is NULL, and waits for the stop that must
 * follow. Gives the number of threads that the stop counts. */
uint64_t move_and_stop(const struct client *client, uint64_t job, heddle_move move,
                       const char *where);

/* Deletes the job's breakpoints, and lets it finish. */
void run_to_end(const struct client *client, uint64_t job);
