#include "checking.h"

#include <errno.h>
#include <stdio.h>
#include <sys/un.h>

static struct {
  pthread_mutex_t lock; /* from a piece of news to its answer */
  int socket;           /* -1 if there is nobody to tell */
  heddle_check_options options;
} exec = {.lock = PTHREAD_MUTEX_INITIALIZER, .socket = -1};

/* Takes one packet of `least` to `room` bytes. */
static bool receive(void *packet, size_t least, size_t room) {
  ssize_t received = TEMP_FAILURE_RETRY(recv(exec.socket, packet, room, 0));
  if (received >= 0 && (size_t)received < least)
    errno = ECONNRESET;
  return received >= (ssize_t)least;
}

static bool receive_suppression(heddle_suppression *suppression) {
  struct link_suppression packet = {0};
  if (!receive(&packet, offsetof(struct link_suppression, globs), sizeof packet))
    return false;
  *suppression = (heddle_suppression){packet.kinds, packet.line, strdup(packet.globs),
                                      strdup(packet.globs + strlen(packet.globs) + 1)};
  return suppression->kernel && suppression->file;
}

static bool receive_options(void) {
  struct link_greeting greeting;
  if (!receive(&greeting, sizeof greeting, sizeof greeting))
    return false;
  heddle_suppression *suppressions = calloc(greeting.suppression_count + 1, sizeof *suppressions);
  exec.options = (heddle_check_options){.kinds = greeting.kinds,
                                        .stop_on = greeting.stop_on,
                                        .same_value = greeting.same_value,
                                        .faults_only = greeting.faults_only,
                                        .suppressions = suppressions,
                                        .suppression_count = greeting.suppression_count,
                                        .assume_lockstep = greeting.assume_lockstep};
  for (uint32_t i = 0; i < greeting.suppression_count; i++)
    if (!suppressions || !receive_suppression(&suppressions[i]))
      return false;
  exec.options.size = sizeof exec.options;
  return true;
}

static bool reach(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  size_t length = strnlen(name, sizeof address.sun_path - 1);
  memcpy(address.sun_path + 1, name, length);
  socklen_t bytes = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
  exec.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (exec.socket < 0 ||
      TEMP_FAILURE_RETRY(connect(exec.socket, (struct sockaddr *)&address, bytes)) < 0)
    return false;
  errno = EACCES;
  return link_peer_is_own_user(exec.socket);
}

static void hang_up(void) {
  fprintf(stderr, "heddle: warning: cannot reach 'heddle exec', so no findings are reported: %m\n");
  if (exec.socket >= 0)
    close(exec.socket);
  exec.socket = -1;
}

static void greet(void) {
  const char *name = getenv(LINK_VARIABLE);
  if (name && *name && !(reach(name) && receive_options()))
    hang_up();
}

const heddle_check_options *checking_options(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, greet);
  return exec.options.size ? &exec.options : NULL;
}

heddle_buffer_mode *checking_modes(const struct device_kernel *kernel) {
  heddle_buffer_mode *modes = calloc(kernel->info->argument_count + 1, sizeof *modes);
  for (uint32_t i = 0; modes && i < kernel->info->argument_count; i++) {
    cl_mem memory = kernel->arguments[i].memory;
    cl_mem_flags flags = is_buffer(memory) ? memory->flags : 0;
    if (flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY))
      modes[i] = flags & CL_MEM_READ_ONLY ? HEDDLE_MODE_READ_ONLY : HEDDLE_MODE_WRITE_ONLY;
  }
  return modes;
}

void checking_tell(enum link_happening happening, uint64_t job, uint64_t launch) {
  const struct link_news news = {happening, job, launch};
  char answer;
  pthread_mutex_lock(&exec.lock);
  if (exec.socket >= 0 &&
      (TEMP_FAILURE_RETRY(send(exec.socket, &news, sizeof news, MSG_NOSIGNAL)) < 0 ||
       !receive(&answer, 1, 1)))
    hang_up();
  pthread_mutex_unlock(&exec.lock);
}
