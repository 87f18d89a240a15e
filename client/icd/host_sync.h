/* Keeps CL_MEM_USE_HOST_PTR memory current on a device that shares the host's memory, with the
 * merges of host_memory.h: a push before each command, and a pull after it. Each merge is enqueued
 * as a visit (heddle_enqueue_visit), a callback that gets the buffer's pages at its place in the
 * queue.
 *
 * A merge reads its whole range, so a run of launches on a large buffer should not pay for two
 * each. The visits stay, but at its turn each may find that it has nothing to do:
 *  - A push, if an earlier push of the range began only after this command was enqueued.
 *  - A pull, if a later pull of the range follows, and the program cannot learn in between that the
 *    command is complete.
 * For this, each queue lists its recent visits as open. Whatever lets the program or another object
 * use the memory between two commands closes them: a wait list, a transfer, a map or clFinish().
 * On an out-of-order queue, every command does.
 *
 * The functions that take a command or a queue need that queue's lock. */
#pragma once

#include "queue.h"

/* How a command uses a range of a memory object. */
enum use {
  USE_READ,
  USE_WRITE,     /* and perhaps read */
  USE_OVERWRITE, /* every byte is written */
  USE_MAP,       /* the program gets its own memory */
  USE_DISCARD,   /* the same, to write every byte */
  USE_REFILLED,  /* the program has written every byte of its own memory, and gives it back */
};

struct command;

/* Whether the object's host memory is kept current when this queue uses it. Otherwise it is a copy,
 * which only maps keep current. Needs no lock. */
bool host_sync_applies(cl_command_queue queue, cl_mem memory);

/* Call it for each range before the command is enqueued. Enqueues the push, if one is needed. */
heddle_status host_sync_before(struct command *command, cl_mem memory, size_t offset, size_t bytes,
                               enum use use);

/* Enqueues the pulls of a command that has been enqueued. `command->pulled` gets the last's event.
 */
heddle_status host_sync_after(struct command *command);

/* Frees what host_sync_before() has noted in the command. */
void host_sync_abandon(struct command *command);

/* Closes the queue's open visits. */
void host_sync_close(cl_command_queue queue);

/* The program can wait for this new event, so the pulls before it must be done while it exists. */
cl_int host_sync_observe(cl_event event);

/* A command of another queue waits for the event, which may be gone by then. Needs no lock. */
void host_sync_pin(cl_event event);

/* The event is being destroyed. Needs no lock. */
void host_sync_forget(cl_event event);
