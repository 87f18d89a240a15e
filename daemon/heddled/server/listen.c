#include "daemon/heddled/server/listen.h"

#include "daemon/heddled/clients/headroom.h"
#include "daemon/heddled/clients/remote.h"
#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/service/lifetime.h"
#include "proto/base/alloc.h"
#include "proto/messages/rules.h"
#include "proto/transport/address.h"
#include "proto/transport/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#define ACCEPT_PAUSE (50 * MILLISECOND)
#define RECALL_PATIENCE (10 * SECOND)
#define TICKET_LIFE (30 * SECOND)

struct address {
  const char *url;
  bool remote;
  struct sockaddr_un side_address;
  int starting_lock;
  int running_lock;
  int side_listener;
  struct listener *listener;
  struct task accepted;
  struct event_source recalls;
  uint64_t resume_at; /* while it is not accepting; 0 otherwise */
};

/* A side connection whose main one has not said hello. */
struct side_connection {
  int socket;
  uid_t uid;
  uint64_t expires_at;
  bool has_ticket;
  uint8_t ticket[TICKET_BYTES];
  struct side_connection *prev, *next;
};

static struct address addresses[MAX_LISTENERS];
static struct side_connection *unclaimed;
static size_t unclaimed_count;

static int open_lock(const char *url, const char *suffix) {
  AUTO_FREE char *path = xformat("%s%s", address_path(url), suffix);
  return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
}

/* Whether the lock that it holds is still the file that other daemons would find. */
static bool holds_lock(const struct address *address) {
  AUTO_FREE char *path = xformat("%s.lock", address_path(address->url));
  struct stat named;
  struct stat held;
  return lstat(path, &named) == 0 && fstat(address->running_lock, &held) == 0 &&
         named.st_dev == held.st_dev && named.st_ino == held.st_ino;
}

static void require_socket_or_nothing(const char *path) {
  struct stat status;
  if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
    log_fatal("cannot listen at %s: it exists, and is not a socket", path);
}

bool listen_claim(const char **taken_url) {
  bool first = true;
  for (size_t i = 0; i < config.listen_count; i++) {
    struct address *address = &addresses[i];
    *taken_url = address->url = config.listen[i];
    address->starting_lock = address->running_lock = address->side_listener = -1;
    address->recalls.descriptor = -1;
    address->remote = address_is_remote(address->url);
    if (address->remote) {
      remotes_init();
      continue;
    }
    address_of_side_socket(address_path(address->url), &address->side_address);
    require_socket_or_nothing(address_path(address->url));
    require_socket_or_nothing(address->side_address.sun_path);
    if (!address_recall(address_path(address->url), clock_now() + RECALL_PATIENCE))
      return false;
    address->starting_lock = open_lock(address->url, ".start");
    address->running_lock = open_lock(address->url, ".lock");
    if (address->starting_lock < 0 || address->running_lock < 0)
      log_fatal("cannot listen at %s: %m", address->url);
    if (first)
      TEMP_FAILURE_RETRY(flock(address->starting_lock, LOCK_EX));
    first = false;
    if (flock(address->running_lock, LOCK_EX | LOCK_NB) < 0)
      return false;
  }
  return true;
}

static void on_accepted(struct task *task) {
  struct address *address = CONTAINER_OF(task, struct address, accepted);
  if (!session_accept(address->listener, address->remote)) {
    headroom_make();
    address->resume_at = loop_now + ACCEPT_PAUSE;
  } else if (address->remote && remotes_next_accept_at() > loop_now) {
    address->resume_at = remotes_next_accept_at();
  } else {
    listener_start_accept(address->listener);
  }
}

static bool open_side_socket(struct address *address) {
  const char *side_path = address->side_address.sun_path;
  unlink(side_path);
  unlink(address_path(address->url));
  address->side_listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (bind(address->side_listener, (struct sockaddr *)&address->side_address,
           sizeof address->side_address) == 0 &&
      chmod(side_path, (mode_t)config.socket_mode) == 0 &&
      listen(address->side_listener, SOMAXCONN) == 0)
    return true;
  log_error("cannot listen at %s: %m", side_path);
  return false;
}

static bool open_sockets(struct address *address) {
  if (!address->remote && !open_side_socket(address))
    return false;
  address->accepted.run = on_accepted;
  int error =
      listener_open(address->url, (mode_t)config.socket_mode,
                    (struct stream_callback){loop_post, &address->accepted}, &address->listener);
  if (error)
    log_error("cannot listen at %s: %s", address->url, stream_error(error));
  else
    listener_start_accept(address->listener);
  return !error;
}

/* nng removes whatever is at the path, so the caller must hold the lock. */
static void close_sockets(struct address *address) {
  if (address->side_listener >= 0)
    unlink(address->side_address.sun_path);
  descriptor_close(&address->side_listener);
  listener_free(address->listener);
  address->listener = NULL;
  address->resume_at = 0;
  loop_unpost(&address->accepted);
}

static bool lock_again(struct address *address) {
  /* This makes the directory, and refuses one that another user has put there meanwhile. */
  AUTO_FREE char *own = config.at_own_address ? address_of_own_daemon() : NULL;
  int lock = own || !config.at_own_address ? open_lock(address->url, ".lock") : -1;
  if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) < 0) {
    log_line("cannot listen at %s again: %m", address->url);
    descriptor_close(&lock);
    return false;
  }
  close(address->running_lock);
  address->running_lock = lock;
  lifetime_reopen_log();
  return true;
}

static void restore(struct address *address) {
  if (!holds_lock(address) && !lock_again(address))
    return;
  if (access(address_path(address->url), F_OK) == 0 &&
      access(address->side_address.sun_path, F_OK) == 0)
    return;
  close_sockets(address);
  if (open_sockets(address))
    log_info("listening at %s again, since its socket was removed", address->url);
}

static void on_recall(struct event_source *source) {
  headroom_make();
  for (int caller; (caller = accept4(source->descriptor, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
    if (address_peer_is_own(caller))
      restore(CONTAINER_OF(source, struct address, recalls));
    close(caller);
  }
}

/* The source is edge-triggered, or the loop would spin while it has no descriptor to accept with.
 */
static void listen_for_recalls(struct address *address) {
  address->recalls =
      (struct event_source){address_listen_for_recalls(address_path(address->url)), on_recall, 0};
  if (address->recalls.descriptor >= 0)
    loop_set_events(&address->recalls, EPOLLIN | EPOLLET);
}

void listen_start(void) {
  for (struct address *address = addresses; address < addresses + config.listen_count; address++) {
    if (!open_sockets(address))
      log_exit();
    if (!address->remote)
      listen_for_recalls(address);
  }
  for (size_t i = 0; i < config.listen_count; i++)
    descriptor_close(&addresses[i].starting_lock);
}

void listen_stop(void) {
  for (struct address *address = addresses; address < addresses + config.listen_count; address++) {
    loop_close(&address->recalls);
    /* Without the lock, any files at the path are another daemon's. */
    if (address->remote || holds_lock(address))
      close_sockets(address);
    descriptor_close(&address->running_lock);
  }
}

/* Returns its socket. */
static int remove_unclaimed(struct side_connection *side) {
  int socket = side->socket;
  DL_DELETE(unclaimed, side);
  unclaimed_count--;
  free(side);
  return socket;
}

static bool has_hung_up(int socket) {
  return poll(&(struct pollfd){.fd = socket}, 1, 0) > 0;
}

/* Clients that were refused, or that gave up, leave their side connections behind. */
static void close_departed(void) {
  struct side_connection *side;
  struct side_connection *next;
  DL_FOREACH_SAFE (unclaimed, side, next)
    if (has_hung_up(side->socket))
      close(remove_unclaimed(side));
}

static void accept_side_connections(int listener) {
  for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
    if (has_hung_up(socket)) {
      close(socket);
      continue;
    }
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    struct side_connection *side = xalloc(1, sizeof *side);
    *side = (struct side_connection){
        .socket = socket, .uid = peer.uid, .expires_at = loop_now + TICKET_LIFE};
    DL_APPEND(unclaimed, side);
    if (++unclaimed_count > MAX_CONNECTIONS || headroom_is_low())
      return;
  }
}

/* A client sends its ticket before its hello, so the side sockets need not be in the loop. */
int listen_redeem(uid_t uid, const ProtobufCBinaryData *ticket) {
  if (unclaimed && headroom_is_low())
    close_departed();
  for (size_t i = 0; i < config.listen_count; i++)
    if (addresses[i].side_listener >= 0)
      accept_side_connections(addresses[i].side_listener);
  struct side_connection *side;
  DL_FOREACH (unclaimed, side) {
    if (side->uid != uid || ticket->len != TICKET_BYTES)
      continue;
    if (!side->has_ticket)
      side->has_ticket = recv(side->socket, side->ticket, TICKET_BYTES, 0) == TICKET_BYTES;
    if (side->has_ticket && memcmp(side->ticket, ticket->data, TICKET_BYTES) == 0)
      return remove_unclaimed(side);
  }
  return -1;
}

void listen_advance(void) {
  remotes_advance();
  struct side_connection *side;
  struct side_connection *next;
  DL_FOREACH_SAFE (unclaimed, side, next) {
    if (unclaimed_count <= MAX_CONNECTIONS && !loop_due(side->expires_at))
      break;
    close(remove_unclaimed(side));
  }
  for (struct address *address = addresses; address < addresses + config.listen_count; address++) {
    if (address->resume_at && loop_due(address->resume_at)) {
      address->resume_at = 0;
      listener_start_accept(address->listener);
    }
  }
}
