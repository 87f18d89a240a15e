/* A stdio stream over a descriptor, which remembers why its first write failed and writes nothing
 * after that. A plain FILE keeps only a flag, and errno is long overwritten by the time that anyone
 * looks at the flag. Files and stdout are both written through one. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* It must not move while its stream is open. Closing the stream leaves the descriptor open. */
struct writer {
  int descriptor;
  bool syncs; /* it syncs as it goes, so that the last sync, which no signal can end, is short */
  atomic_bool interruptible; /* a long write fails with EINTR once an ending signal is pending */
  atomic_int error;          /* of the first write that failed, or 0 */
  uint64_t written;
};

FILE *writer_open(struct writer *writer);

/* Makes `stdout` a writer's stream. It has no fileno() from then on: use STDOUT_FILENO. */
void stdout_init(void);

/* STDOUT_FILENO, or -1 if the command started with it closed. */
int stdout_descriptor(void);

/* While this is on, a blocked Ctrl-C cuts the output short, as it must at the prompt. */
void stdout_set_interruptible(bool interruptible);

/* Flushes stdout, and fails with the cause if any write to it has failed. */
bool stdout_finish(void);
