/* Where daemons listen. */
#pragma once

#include <stdbool.h>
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
