/* What the OpenCL driver and `heddle exec` tell each other about checked launches.
 *
 * The driver passes on only a job's id. `heddle exec` watches that job on its own connection, so
 * what the job finds reaches it however the program ends, and one process merges the findings of
 * all. Both ends come from one build, so nothing here is versioned.
 *
 * Each process connects once, to an abstract SOCK_SEQPACKET socket of its own user, and gets a
 * link_greeting and then each link_suppression. After that it sends link_news, and waits for one
 * byte in answer to each: the daemon soon forgets a job that nobody watches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <unistd.h>

/* Set to 1 by `heddle exec`, whose driver then shows the real platforms in place of its own. */
#define REAL_PLATFORMS_VARIABLE "HEDDLE_REAL_PLATFORMS"

/* Holds the socket's name, without its leading NUL. */
#define LINK_VARIABLE "HEDDLE_EXEC_LINK"

/* Takes a kernel's name and the job's `native_reason`. */
#define NATIVE_RUN_WARNING "heddle: warning: kernel %s runs natively, since %s"

enum { LINK_GLOB_BYTES = 4095 };

/* As in heddle_check_options. */
struct link_greeting {
  uint32_t kinds;
  uint32_t stop_on;
  uint32_t same_value;
  uint32_t faults_only;
  uint32_t suppression_count;
  uint32_t assume_lockstep;
};

/* Only as much of it is sent as is used. */
struct link_suppression {
  uint32_t kinds;
  uint32_t line;
  char globs[LINK_GLOB_BYTES + 2]; /* the kernel's and the file's, each with its NUL */
};

enum link_happening {
  LINK_LAUNCHED,
  LINK_STOPPED,
  LINK_SKIPPED, /* the first launch that --skip-kernel has left out; it has no job or number */
};

struct link_news {
  uint64_t happening;
  uint64_t job;
  uint64_t launch; /* its number in the process */
};

/* An abstract socket has no permissions, so both ends ask this. */
static inline bool link_peer_is_own_user(int socket) {
  struct ucred peer;
  socklen_t bytes = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &bytes) == 0 && peer.uid == geteuid();
}
