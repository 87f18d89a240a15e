#include "daemon/common/sandbox/connect_broker.h"

#include "proto/base/alloc.h"
#include "proto/messages/rules.h"
#include "proto/transport/descriptors.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A PoCL-Remote server listens on two ports: the one that is configured, and the next. */
enum { DEFAULT_PORT = 10998, PORTS = 2 };

union address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
};

static bool same_host(const union address *a, const union address *b) {
  if (a->any.sa_family != b->any.sa_family)
    return false;
  if (a->any.sa_family == AF_INET)
    return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
  return a->any.sa_family == AF_INET6 && IN6_ARE_ADDR_EQUAL(&a->v6.sin6_addr, &b->v6.sin6_addr);
}

/* Whether `wanted` is an address of the server that `parameters` describes. Its form is
 * HOST[:PORT][/DEVICE], with brackets round an IPv6 address. */
static bool is_server_address(const char *parameters, const union address *wanted) {
  bool bracketed = *parameters == '[';
  size_t length = strcspn(parameters + bracketed, bracketed ? "]" : ":/#");
  AUTO_FREE char *host = xformat("%.*s", (int)length, parameters + bracketed);
  const char *rest = parameters + bracketed + length;
  rest += *rest == ']';
  unsigned long port = *rest == ':' ? strtoul(rest + 1, NULL, 10) : DEFAULT_PORT;
  struct addrinfo *found;
  /* Both families have their port in the same place. */
  if (ntohs(wanted->v4.sin_port) - port >= PORTS ||
      getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
    return false;
  bool named = false;
  for (const struct addrinfo *at = found; at; at = at->ai_next) {
    union address address = {0};
    memcpy(&address, at->ai_addr, at->ai_addrlen <= sizeof address ? at->ai_addrlen : 0);
    named |= same_host(&address, wanted);
  }
  freeaddrinfo(found);
  return named;
}

static bool is_remote_device(const union address *address) {
  for (unsigned i = 0; i < MAX_DEVICES; i++) {
    AUTO_FREE char *variable = xformat("POCL_REMOTE%u_PARAMETERS", i);
    const char *parameters = getenv(variable);
    if (parameters && is_server_address(parameters, address))
      return true;
  }
  return false;
}

/* Carries out a connect() of the worker's, if it is allowed. Returns 0 or an errno value. */
static int connect_for(pid_t worker, int worker_pidfd, const struct seccomp_data *call) {
  union address address = {0};
  size_t length = (socklen_t)call->args[2];
  length = length < sizeof address ? length : sizeof address;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the worker's address
  struct iovec theirs = {(void *)(uintptr_t)call->args[1], length};
  if (process_vm_readv(worker, &(struct iovec){&address, length}, 1, &theirs, 1, 0) < 0 ||
      !is_remote_device(&address))
    return ECONNREFUSED;
  int socket = (int)syscall(SYS_pidfd_getfd, worker_pidfd, (int)call->args[0], 0);
  int error = socket < 0 || connect(socket, &address.any, (socklen_t)length) < 0 ? errno : 0;
  descriptor_close(&socket);
  return error;
}

/* The broker's main loop. It first receives the filter's descriptor over `link`. */
static void serve(pid_t worker, int link) {
  char filler;
  int calls;
  struct seccomp_notif *call;
  struct seccomp_notif_resp *answer;
  if (descriptor_receive(link, &filler, 1, &calls, 0) != 1 || seccomp_notify_alloc(&call, &answer))
    return;
  /* The daemon notices a worker's exit when its sockets close, so keep no copy of them. */
  dup2(calls, STDIN_FILENO);
  close_range(STDIN_FILENO + 1, ~0U, 0);
  int worker_pidfd = (int)syscall(SYS_pidfd_open, worker, 0);
  /* Poll for the worker's exit: Landlock would block a parent-death signal from the sandbox. */
  struct pollfd waits[] = {{STDIN_FILENO, POLLIN, 0}, {worker_pidfd, POLLIN, 0}};
  while (getppid() == worker && poll(waits, 2, -1) > 0 && waits[0].revents == POLLIN &&
         !waits[1].revents) {
    *call = (struct seccomp_notif){0};
    if (seccomp_notify_receive(STDIN_FILENO, call) != 0)
      continue;
    *answer = (struct seccomp_notif_resp){.id = call->id,
                                          .error = -connect_for(worker, worker_pidfd, &call->data)};
    seccomp_notify_respond(STDIN_FILENO, answer);
  }
}

/* Installs the filter that suspends connect(). Returns the descriptor on which it reports the
 * calls, or a negative number. */
static int divert_connects(void) {
  scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ALLOW));
  (void)seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  bool loaded = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(connect), 0) == 0 &&
                seccomp_load(filter) == 0;
  int calls = loaded ? seccomp_notify_fd(filter) : -1;
  seccomp_release(filter);
  return calls;
}

bool connect_broker_start(void) {
  int link[2];
  pid_t worker = getpid();
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link) < 0)
    return false;
  pid_t broker = fork();
  if (broker == 0) {
    close(link[0]);
    serve(worker, link[1]);
    _exit(EXIT_FAILURE);
  }
  prctl(PR_SET_PTRACER, broker); /* only a kernel with Yama knows this, or needs it */
  int calls = broker < 0 ? -1 : divert_connects();
  bool started = calls >= 0 && descriptor_send(link[0], "", 1, calls, 0) == 1;
  descriptor_close(&calls);
  close(link[0]);
  close(link[1]);
  return started;
}
