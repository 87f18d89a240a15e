/* Decides where a command runs, and whether a launch is cut into batches or spread over devices.
 *
 * The decision rests on what the compiler found out about the kernel, on how long its earlier runs
 * took, and on where its data is. It is made once, when the command is next in its queue, and is
 * written to the command and its `launch.plan`. Planning also starts the builds that the plan
 * needs, and waits for them. docs/internals/scheduling.md gives the rules. */
#pragma once

#include "daemon/heddled/queue/command.h"

/* Returns READY once the command has a device, and a launch has its whole plan and its builds. */
enum readiness plan_command(struct command *command);

/* Plans only as much as a resumable launch needs: its device, and the ordinary build for that.
 * plan_command() can do the rest later, if it runs as an ordinary launch after all. */
enum readiness plan_on_one_device(struct command *command);

/* Whether an automatic job that has `left_ns` to go on one device should take on the others. */
bool plan_spread_pays(const struct command *command, uint64_t left_ns);
