/* Where daemons listen. A local daemon has a URL of the form ipc:///PATH, and beside that socket a
 * side socket for passing memfds. A remote one has tls+tcp://HOST:PORT. The system service is at
 * SYSTEM_URL, and a user's own daemon is in a directory that only that user can write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/un.h>

#define SYSTEM_URL "ipc:///run/heddle/heddled.sock"
#define TLS_SCHEME "tls+tcp://"

enum { ADDRESS_HOST_BYTES = 256 };

/* Whether the URL has TLS_SCHEME. */
bool address_is_remote(const char *url);

/* The host in tls+tcp://HOST:PORT, without an IPv6 address's brackets. False for any other form. */
bool address_host(const char *url, char host[ADDRESS_HOST_BYTES]);

/* The path in an ipc:// URL, or NULL for any other URL. */
const char *address_path(const char *url);

/* The address of the side socket beside `path`. False if the path is too long. */
bool address_of_side_socket(const char *path, struct sockaddr_un *address);

/* The URL of the user's own daemon, to be freed. Its directory is made if need be. NULL with errno
 * set if that fails, or to EPERM if others could write there and so pose as the daemon. */
char *address_of_own_daemon(void);

/* Logging out removes $XDG_RUNTIME_DIR, and with it the sockets and the lock of a daemon that may
 * still hold jobs. So a daemon also listens at its path in Linux's abstract namespace, where
 * nothing can be removed. A connection there is a *recall*: the daemon makes its files again, and
 * hangs up. Nothing is sent either way, and each end ignores other users, since anybody can use
 * such a name.
 */

/* A listening socket that does not block, or -1. */
int address_listen_for_recalls(const char *path);

/* Whether the process at the other end of a Unix socket is this user's. */
bool address_peer_is_own(int socket);

/* Recalls this user's daemon for that path, if there is one. False if it has not answered by the
 * deadline. */
bool address_recall(const char *path, uint64_t deadline_ns);
