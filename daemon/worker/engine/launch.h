/* One launch of the resumable kernel, which either starts some groups or resumes some.
 *
 * The host's changes go to the device first. The kernel then runs each group until its threads have
 * ended, stopped or run out of fuel, and lists the unfinished groups in a report. Reading that is
 * as a rule the only wait for the device in a launch that starts groups.
 *
 * The launch as a whole has limited fuel too. Once that is burnt, the remaining groups are left
 * untouched, so a launch ends soon however large it is. */
#pragma once

#include "daemon/worker/device/device.h"
#include "daemon/worker/engine/specialise.h"

/* What a job's launches share. */
struct launcher {
  device_buffer work, report;
  device_buffer levels; /* a byte for each point, for the full build; see moves.h */
  bool levels_current;  /* clear it when the breakpoints or the move's targets change */
  uint32_t next_groups; /* how many groups advance.c means to put in the next launch */
};

struct launch {
  enum build_kind build;
  uint32_t count;       /* of groups; each has a place in the launch, from 0 */
  const uint64_t *work; /* a slot and a group for each place; NULL if they count up from these: */
  uint32_t first_slot;
  uint64_t first_group;
  bool fresh; /* the groups have not started */
  bool brief; /* their threads get only a little fuel */
};

/* An entry of the report. */
struct unfinished {
  uint32_t place; /* with REPORT_UNTOUCHED if none of its threads has run */
  uint32_t states;
};

device_error launcher_create(struct engine *engine);

/* Takes one that is all zeros. */
void launcher_free(struct launcher *launcher);

/* Runs the kernel, which is of the launch's kind of build. It lists the unfinished groups in order
 * of place; the list lasts until the next call. */
bool launch_run(struct engine *engine, device_kernel kernel, const struct launch *launch,
                const struct unfinished **unfinished, uint32_t *count);

/* Launches no groups. That makes PoCL generate the kernel's code, which belongs to the build's
 * time. */
bool launch_empty(struct engine *engine, device_kernel kernel);
