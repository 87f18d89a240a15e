/* The kernels and kernel headers that are built into the library, from kernels/. A build uses one
 * when no file has its name, and sends it to the daemon as an ordinary source. Nothing here needs
 * the lock. */
#pragma once

/* The made-up directory that they are sent in, and that messages show. */
#define BUNDLED_DIRECTORY "<bundled>"

/* These give the text, or NULL: for "saxpy", and for "heddle/tensor.h". */
const char *bundled_kernel(const char *name);
const char *bundled_header(const char *name);

/* Adds a line that names the kernels to the message just set. */
void bundled_list_kernels(void);
