/* Reads and writes: copies between the program's memory and a buffer's pages, which the library
 * makes itself when the daemon says that their turn has come. */
#pragma once

struct host_copy;

/* Needs no lock. */
void host_copy_run(const struct host_copy *copy);

/* Takes NULL. */
void host_copy_free(struct host_copy *copy);
