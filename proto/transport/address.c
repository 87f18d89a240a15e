#include "proto/transport/address.h"

#include "proto/base/clock.h"
#include "proto/messages/rules.h"
#include "proto/transport/descriptors.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define IPC_SCHEME "ipc://"

bool address_is_remote(const char *url) {
  return strncmp(url, TLS_SCHEME, strlen(TLS_SCHEME)) == 0;
}

bool address_host(const char *url, char host[ADDRESS_HOST_BYTES]) {
  if (!address_is_remote(url))
    return false;
  const char *start = url + strlen(TLS_SCHEME);
  bool bracketed = *start == '[';
  start += bracketed;
  size_t length = strcspn(start, bracketed ? "]@/?#" : ":@/?#");
  const char *separator = bracketed ? "]:" : ":";
  if (!length || length >= ADDRESS_HOST_BYTES ||
      strncmp(start + length, separator, strlen(separator)) != 0)
    return false;
  const char *port = start + length + strlen(separator);
  unsigned long number = strtoul(port, NULL, 10);
  if (port[strspn(port, "0123456789")] || !number || number > UINT16_MAX)
    return false;
  snprintf(host, ADDRESS_HOST_BYTES, "%.*s", (int)length, start);
  return true;
}

const char *address_path(const char *url) {
  size_t length = strlen(IPC_SCHEME);
  return strncmp(url, IPC_SCHEME, length) == 0 && url[length] ? url + length : NULL;
}

bool address_of_side_socket(const char *path, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  int length = snprintf(address->sun_path, sizeof address->sun_path, "%s" SIDE_SOCKET_SUFFIX, path);
  return (size_t)length < sizeof address->sun_path;
}

char *address_of_own_daemon(void) {
  char directory[PATH_MAX];
  const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
  if (runtime && *runtime == '/')
    snprintf(directory, sizeof directory, "%s/heddle", runtime);
  else
    snprintf(directory, sizeof directory, "/tmp/heddle-%u", geteuid());

  struct stat status;
  if ((mkdir(directory, S_IRWXU) < 0 && errno != EEXIST) || lstat(directory, &status) < 0)
    return NULL;
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      status.st_mode & (S_IWGRP | S_IWOTH)) {
    errno = EPERM;
    return NULL;
  }
  char *url;
  return asprintf(&url, IPC_SCHEME "%s/heddled.sock", directory) < 0 ? NULL : url;
}

/* An abstract name starts with a zero byte. Gives the address's length. */
static socklen_t recall_address(const char *path, struct sockaddr_un *address) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  size_t length = strnlen(path, sizeof address->sun_path - 1);
  memcpy(address->sun_path + 1, path, length);
  return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int address_listen_for_recalls(const char *path) {
  struct sockaddr_un address;
  socklen_t length = recall_address(path, &address);
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (bind(listener, (struct sockaddr *)&address, length) < 0 || listen(listener, SOMAXCONN) < 0)
    descriptor_close(&listener);
  return listener;
}

bool address_peer_is_own(int socket) {
  struct ucred peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
         peer.uid == geteuid();
}

bool address_recall(const char *path, uint64_t deadline_ns) {
  struct sockaddr_un address;
  socklen_t length = recall_address(path, &address);
  struct pollfd daemon = {socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), POLLIN,
                          0};
  bool awaited = connect(daemon.fd, (struct sockaddr *)&address, length) == 0 &&
                 address_peer_is_own(daemon.fd);
  for (uint64_t now; awaited && (now = clock_now()) < deadline_ns;) {
    struct timespec left = clock_timespec(deadline_ns - now);
    awaited = ppoll(&daemon, 1, &left, NULL) <= 0;
  }
  descriptor_close(&daemon.fd);
  return !awaited;
}
