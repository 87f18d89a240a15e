/* Deciding where a command runs, and whether a launch is cut into batches or spread over devices.
 */
#pragma once

#include "daemon/heddled/queue/command.h"

/* READY once the command has a device, and a launch has either its build or a split. */
enum readiness plan_command(struct command *command);

/* Whether an automatic job that has `left_ns` to go on one device should take on the others. */
bool plan_spread_pays(const struct command *command, uint64_t left_ns);
