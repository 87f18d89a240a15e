/* What a client of the fault test does: short rounds of work, each of which checks its results. */
#pragma once

#include <heddle.h>

struct client {
  heddle_connection *daemon;
  heddle_queue *queue;
  heddle_queue *spread; /* over all devices */
  heddle_kernel *kernel;
  unsigned random;
  bool sabotaged; /* one item of its kernel now and then gives a wrong result */
  /* Of the latest round. */
  unsigned jobs;
  bool batched;
};

/* A wrong result is printed, and ends the process. A failure is returned. */
typedef heddle_status round_function(struct client *client);

/* Connects and builds. Disconnect even if it fails. */
round_function round_connect;

round_function round_tiny, round_transfer, round_keep, round_open, round_long, round_build;
