/* The testbed is where the tuner's candidates run. It is a second connection to the same daemon,
 * with a replica of each of the caller's buffers. Its worker sees none of the originals, so a
 * candidate may write out of bounds, crash or be killed, and the caller loses nothing.
 *
 * Every run must start from the same contents, so the testbed tracks which replicas a kernel may
 * have written, and restores those. It also keeps the reference's output, to compare the others
 * with. These functions take the locks that they need. */
#pragma once

#include "client/lib/tune/compare.h"

/* All zeros is closed. */
struct testbed {
  heddle_queue *caller;
  heddle_connection *connection;
  heddle_queue *queue;
  const heddle_device_info *device;
  struct replica *replicas;
  size_t count;
  bool loaded; /* what no kernel should write holds its first contents */
};

/* The caller's buffers stay mapped for reading until it is closed, even after a failure. */
heddle_status testbed_open(struct testbed *testbed, heddle_queue *queue,
                           const heddle_variants *variants);
void testbed_close(struct testbed *testbed);

/* Gives a kernel of the testbed's the arguments of the variant at `position`. */
heddle_status testbed_bind(struct testbed *testbed, heddle_kernel *kernel,
                           const heddle_variants *variants, size_t position);

/* Restores the contents that `kernel` may read. If its output is to be `checked`, restores all. */
heddle_status testbed_restore(struct testbed *testbed, const heddle_kernel *kernel, bool checked);

/* Has everything restored next time, after a run that went wrong and so may have written
 * anywhere. */
void testbed_distrust(struct testbed *testbed);

/* Takes what the last run left as the reference's output. */
heddle_status testbed_adopt(struct testbed *testbed);

/* HEDDLE_INVALID says where the last run's output differs from the reference's. */
heddle_status testbed_compare(struct testbed *testbed, struct tolerance tolerance);
