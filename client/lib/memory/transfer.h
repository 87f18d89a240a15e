/* Reads and writes: copies between the program's memory and a buffer's pages, which the library
 * makes itself when the daemon says that their turn has come. A visit runs the
 * program's callback in place of the copy. */
#pragma once

struct host_copy;

/* Needs no lock. */
void host_copy_run(const struct host_copy *copy);
