/* Lets a worker connect to the remote devices, and to nothing else.
 *
 * A filter cannot see the address in a connect(), so the call is handed to a process outside the
 * sandbox. That checks its own copy of the address and connects the worker's socket itself, which
 * leaves the worker nothing to change in between. It ends with the worker. */
#pragma once

#include <stdbool.h>

/* Needs no_new_privs. The addresses are those of PoCL's POCL_REMOTEn_PARAMETERS. */
bool gate_open(void);
