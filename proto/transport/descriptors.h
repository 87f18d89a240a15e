/* Passes file descriptors over Unix sockets, as SCM_RIGHTS messages. That is how a buffer's memfd
 * gets from one process to another. Nothing here raises SIGPIPE. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Like send(), with `descriptor` attached to the first byte unless it is -1. */
ssize_t descriptor_send(int socket, const void *data, size_t size, int descriptor, int flags);

/* Like recv(). `*descriptor` is the close-on-exec descriptor that came along, or -1. A read never
 * runs past a message that carries one; any beyond the first are closed. */
ssize_t descriptor_receive(int socket, void *data, size_t size, int *descriptor, int flags);

/* Closes `*descriptor` unless it is -1, and makes it -1. It leaves errno alone, so it can serve as
 * a cleanup function on the way out from a failure. */
void descriptor_close(int *descriptor);
