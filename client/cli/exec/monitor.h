/* Follows the checked launches of a program's processes, and tells stderr of each new finding. From
 * the start to monitor_stop(), all of it belongs to the link's thread. */
#pragma once

#include "check/summary.h"
#include "exec/link.h"
#include "support/table.h"

/* It must not move once it has started. */
struct monitor {
  heddle_connection *connection;
  struct link link;
  struct check_summary summary;
  struct checked_launch *launches; /* oldest first */
  uint64_t failures;               /* launches that could not be checked */
  char *first_failure;
  json_t *native_kernels; /* those that could not be instrumented, by name */
  bool any_skipped;       /* by --skip-kernel */
};

/* With `faults_only` among the settings, findings are warnings of a line each. */
bool monitor_start(struct monitor *monitor, heddle_connection *connection,
                   struct check_settings *settings);

/* Takes in the launches that are left, as they stand. */
void monitor_stop(struct monitor *monitor);

/* Sums up a check and writes its report. Gives the exit status that it calls for. */
int monitor_conclude(struct monitor *monitor, enum output_format format);

/* The same for `faults_only`: says if faults were skipped, or may have been. */
int monitor_conclude_skipping(const struct monitor *monitor);

/* Only once the connection has gone, since its callbacks point here. */
void monitor_clear(struct monitor *monitor);
