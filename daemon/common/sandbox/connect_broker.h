/* Lets a worker connect to the servers of the remote devices, and to nothing else.
 *
 * A seccomp filter sees only a call's registers, so it cannot check the address that connect()
 * points to. Instead the filter suspends the call and notifies the broker, a small child process
 * that stays outside the sandbox. The broker copies the address from the worker's memory and checks
 * the copy. If it is allowed, the broker duplicates the worker's socket and connects it itself.
 * Letting the worker's own call go on would be unsafe, since another of its threads could change
 * the address after the check.
 *
 * Any other address gives ECONNREFUSED. The broker exits when the worker does. */
#pragma once

#include <stdbool.h>

/* Forks the broker, and sends this process's later connect() calls to it. The allowed addresses are
 * those in PoCL's POCL_REMOTEn_PARAMETERS variables. no_new_privs must be set already. Returns
 * false if the kernel refuses. */
bool connect_broker_start(void);
