/* Finding the devices, through a worker that lives just for that: the daemon never loads a driver.
 */
#pragma once

#include "daemon/loop/problem.h"

/* Turns the loop until the devices have been created, or that has failed. */
void survey_run(const char *scratch, struct problem *problem);
