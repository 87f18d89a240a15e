#include "daemon/heddled/loop/helper.h"

#include "daemon/common/uplink.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"
#include "proto/transport/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uthash.h>
#include <utlist.h>

enum {
  READ_BYTES = 64 * 1024,
  DRAIN_READS = 64, /* more than a pipe or socket holds, but an end to a helper that never stops */
};

/* Somebody who stops a helper to look at it gets this long, while its work waits. */
#define LONGEST_STOP (10 * SECOND)
/* A process that outlives SIGKILL by this long is stuck in the kernel, and runs no more code. */
#define LONGEST_DEATH (10 * SECOND)
#define SEND_RETRY_INTERVAL (10 * MILLISECOND)

/* A descriptor that must arrive no later than the byte at `position`. */
struct attachment {
  uint64_t position;
  int descriptor;
};

/* A descriptor that unsent messages are to carry. */
struct loan {
  int descriptor;
  size_t messages;
  bool to_close;
  UT_hash_handle hh;
};

static struct helper *helpers;
static struct loan *loans;

static struct loan *find_loan(int descriptor) {
  struct loan *loan;
  HASH_FIND_INT(loans, &descriptor, loan);
  return loan;
}

static void borrow(int descriptor) {
  struct loan *loan = find_loan(descriptor);
  if (!loan) {
    loan = xalloc(1, sizeof *loan);
    loan->descriptor = descriptor;
    HASH_ADD_INT(loans, descriptor, loan);
  }
  loan->messages++;
}

static void give_back(int descriptor) {
  struct loan *loan = find_loan(descriptor);
  if (--loan->messages)
    return;
  if (loan->to_close)
    close(descriptor);
  HASH_DEL(loans, loan);
  free(loan);
}

void helpers_close_when_sent(int descriptor) {
  struct loan *loan = find_loan(descriptor);
  if (loan)
    loan->to_close = true;
  else
    descriptor_close(&descriptor);
}

/* Beside the daemon in a build directory, else in its prefix. */
static char *program_path(const char *program) {
  static char *directory;
  if (!directory) {
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
      log_fatal("cannot tell where heddled is installed: %m");
    const char *home = dirname(self);
    AUTO_FREE char *beside = xformat("%s/%s", home, program);
    directory = xformat("%s/%s", home, access(beside, X_OK) == 0 ? "." : HELPERS_FROM_BIN);
  }
  return xformat("%s/%s", directory, program);
}

char *helper_stamp(const char *program) {
  AUTO_FREE char *path = program_path(program);
  struct stat status = {0};
  stat(path, &status);
  return xformat("%lld %lld", (long long)status.st_size, (long long)status.st_mtime);
}

/* Reads once. Returns false if there was nothing; the source is closed at the end of the stream. */
static bool read_some(struct event_source *source, void *room, size_t size, size_t *length) {
  if (source->descriptor < 0)
    return false;
  ssize_t got = read(source->descriptor, room, size);
  if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
    loop_close(source);
  *length = got > 0 ? (size_t)got : 0;
  return got > 0;
}

static bool read_messages(struct helper *helper) {
  static struct arena arena;
  size_t length;
  if (!read_some(&helper->socket, must(bytes_reserve(&helper->inbox, READ_BYTES)), READ_BYTES,
                 &length))
    return false;
  helper->inbox.end += length;

  enum frame_result result;
  void *message;
  while ((result = frame_take(&helper->inbox, helper->class->message_type, &arena, &message)) ==
             FRAME_OK &&
         helper->class->received(helper, message)) {
  }
  arena_reset(&arena);
  if (result == FRAME_INCOMPLETE)
    return true;
  log_line("%s %d broke the protocol", helper->class->program, helper->pid);
  loop_close(&helper->socket);
  helper_kill(helper);
  return false;
}

static void on_socket(struct event_source *source) {
  read_messages(CONTAINER_OF(source, struct helper, socket));
}

static bool read_output(struct helper *helper) {
  uint8_t text[READ_BYTES];
  size_t length;
  if (!read_some(&helper->output, text, sizeof text, &length))
    return false;
  if (helper->class->printed && !helper->class->printed(helper, text, length))
    loop_set_events(&helper->output, 0);
  return true;
}

static void on_output(struct event_source *source) {
  read_output(CONTAINER_OF(source, struct helper, output));
}

void helper_drain_output(struct helper *helper) {
  for (int i = 0; i < DRAIN_READS && read_output(helper); i++) {
  }
}

void helper_resume_output(struct helper *helper) {
  if (helper->output.descriptor >= 0)
    loop_set_events(&helper->output, EPOLLIN);
}

static bool read_errors(struct helper *helper) {
  char text[READ_BYTES];
  size_t length;
  if (!read_some(&helper->errors, text, sizeof text, &length))
    return false;
  size_t room = sizeof helper->stderr_tail - 1;
  size_t old = strlen(helper->stderr_tail);
  size_t added = MIN(length, room);
  size_t kept = MIN(old, room - added);
  memmove(helper->stderr_tail, helper->stderr_tail + old - kept, kept);
  memcpy(helper->stderr_tail + kept, text + length - added, added);
  helper->stderr_tail[kept + added] = '\0';
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  /* A helper's sanitizer report must be seen whole. */
  fwrite(text, 1, length, stderr);
#endif
  return true;
}

static void drain_errors(struct helper *helper) {
  for (int i = 0; i < DRAIN_READS && read_errors(helper); i++) {
  }
}

void helper_forget_stderr_tail(struct helper *helper) {
  drain_errors(helper);
  helper->stderr_tail[0] = '\0';
}

static void on_errors(struct event_source *source) {
  read_errors(CONTAINER_OF(source, struct helper, errors));
}

static bool is_from_systemd(const char *variable) {
  static const char *const prefixes[] = {"NOTIFY_SOCKET=", "WATCHDOG_", "JOURNAL_STREAM="};
  for (size_t i = 0; i < COUNT(prefixes); i++)
    if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
      return true;
  return false;
}

/* Only the daemon speaks for the service. The array is to be freed, but not its strings. */
static char **helper_environment(void) {
  size_t count = 0;
  while (environ[count])
    count++;
  char **kept = xalloc(count + 1, sizeof *kept);
  for (size_t from = 0, to = 0; from < count; from++)
    if (!is_from_systemd(environ[from]))
      kept[to++] = environ[from];
  return kept;
}

/* nng marks accepted sockets close-on-exec late, so everything else is closed here. */
static int spawn(const char **arguments, const int theirs[3], pid_t *pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, theirs[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs[2], STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs[0], UPLINK_DESCRIPTOR);
  posix_spawn_file_actions_addclosefrom_np(&actions, UPLINK_DESCRIPTOR + 1);

  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  AUTO_FREE char **environment = helper_environment();
  int error =
      posix_spawn(pid, arguments[0], &actions, &attributes, (char **)arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool helper_start(struct helper *helper, const struct helper_class *class, const char **arguments) {
  AUTO_FREE char *path = program_path(class->program);
  arguments[0] = path;
  int ends[3][2] = {{-1, -1}, {-1, -1}, {-1, -1}};
  pid_t pid = 0;
  int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends[0]) < 0 ||
                      pipe2(ends[1], O_CLOEXEC) < 0 || pipe2(ends[2], O_CLOEXEC) < 0
                  ? errno
                  : spawn(arguments, (int[]){ends[0][1], ends[1][1], ends[2][1]}, &pid);
  arguments[0] = NULL;

  *helper = (struct helper){.class = class,
                            .pid = pid,
                            .socket = {ends[0][0], on_socket, 0},
                            .output = {ends[1][0], on_output, 0},
                            .errors = {ends[2][0], on_errors, 0}};
  struct event_source *ours[] = {&helper->socket, &helper->output, &helper->errors};
  for (int i = 0; i < 3; i++) {
    descriptor_close(&ends[i][1]);
    if (error) {
      loop_close(ours[i]);
    } else {
      fcntl(ours[i]->descriptor, F_SETFL, O_NONBLOCK);
      loop_set_events(ours[i], EPOLLIN);
    }
  }
  if (!error)
    DL_APPEND(helpers, helper);
  errno = error;
  return !error;
}

void helper_kill(struct helper *helper) {
  if (!helper->killed)
    helper->killed_at = loop_now;
  helper->killed = true;
  kill(-helper->pid, SIGKILL);
}

void helper_send(struct helper *helper, const ProtobufCMessage *message, int descriptor) {
  if (helper->socket.descriptor < 0)
    return;
  struct attachment attachment = {helper->bytes_sent + bytes_length(&helper->outbox), descriptor};
  if (descriptor >= 0) {
    borrow(descriptor);
    must_succeed(bytes_append(&helper->attachments, &attachment, sizeof attachment));
  }
  if (!frame_append(&helper->outbox, message)) {
    log_line("cannot send to %s %d: %m", helper->class->program, helper->pid);
    helper_kill(helper);
  }
}

static size_t attachment_count(const struct helper *helper) {
  return bytes_length(&helper->attachments) / sizeof(struct attachment);
}

static struct attachment *attachment_at(const struct helper *helper, size_t index) {
  return (struct attachment *)bytes_front(&helper->attachments) + index;
}

static void drop_attachment(struct helper *helper) {
  give_back(attachment_at(helper, 0)->descriptor);
  bytes_consume(&helper->attachments, sizeof(struct attachment));
}

static void flush(struct helper *helper) {
  bool full = false;
  while (bytes_length(&helper->outbox)) {
    size_t attached = attachment_count(helper);
    size_t length = attached > 1 ? attachment_at(helper, 1)->position - helper->bytes_sent
                                 : bytes_length(&helper->outbox);
    ssize_t sent = descriptor_send(helper->socket.descriptor, bytes_front(&helper->outbox), length,
                                   attached ? attachment_at(helper, 0)->descriptor : -1, 0);
    if (sent < 0) {
      full = errno == EAGAIN;
      /* The system limits the descriptors that are on their way, and has no event for that. */
      if (errno == ETOOMANYREFS || errno == ENOBUFS || errno == ENOMEM)
        loop_wake_at(loop_now + SEND_RETRY_INTERVAL);
      else if (!full)
        kill(-helper->pid, SIGKILL);
      break;
    }
    if (attached)
      drop_attachment(helper);
    helper->bytes_sent += (size_t)sent;
    bytes_consume(&helper->outbox, (size_t)sent);
  }
  loop_set_events(&helper->socket, full ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

char *helper_describe_signal(int number) {
  const char *name = sigabbrev_np(number);
  return xformat("SIG%s (%s)", name ? name : "?", strsignal(number));
}

char *helper_describe_stderr_tail(const struct helper *helper) {
  const char *words = helper->stderr_tail;
  int length = (int)strlen(words);
  while (length && words[length - 1] == '\n')
    length--;
  return xformat("%s%.*s", length ? "; it last wrote:\n" : "", length, words);
}

char *helper_describe_exit(const struct helper *helper, int wait_status) {
  AUTO_FREE char *words = helper_describe_stderr_tail(helper);
  if (WIFEXITED(wait_status))
    return xformat("exited with status %d%s", WEXITSTATUS(wait_status), words);
  AUTO_FREE char *name = helper_describe_signal(WTERMSIG(wait_status));
  return xformat("was ended by %s%s", name, words);
}

static void handle_exit(struct helper *helper, int wait_status) {
  helper_drain_output(helper);
  drain_errors(helper);
  for (int i = 0; i < DRAIN_READS && read_messages(helper); i++) {
  }
  DL_DELETE(helpers, helper);
  loop_close(&helper->socket);
  loop_close(&helper->output);
  loop_close(&helper->errors);
  while (attachment_count(helper))
    drop_attachment(helper);
  bytes_free(&helper->inbox);
  bytes_free(&helper->outbox);
  bytes_free(&helper->attachments);
  helper->class->exited(helper, wait_status);
}

void helpers_flush(void) {
  struct helper *helper;
  struct helper *next;
  DL_FOREACH_SAFE (helpers, helper, next) {
    if (helper->stopped_at && loop_due(helper->stopped_at + LONGEST_STOP)) {
      helper->stopped_at = 0;
      kill(-helper->pid, SIGCONT);
    }
    if (!helper->killed && helper->socket.descriptor >= 0) {
      flush(helper);
    } else if (helper->killed && loop_due(helper->killed_at + LONGEST_DEATH)) {
      log_line("%s %d was killed, but has not ended", helper->class->program, helper->pid);
      handle_exit(helper, W_EXITCODE(0, SIGKILL));
      loop_again();
    }
  }
}

static void note_stops(void) {
  for (;;) {
    siginfo_t info = {0};
    if (waitid(P_ALL, 0, &info, WSTOPPED | WNOHANG) < 0 || !info.si_pid)
      return;
    struct helper *helper;
    DL_SEARCH_SCALAR(helpers, helper, pid, info.si_pid);
    if (helper)
      helper->stopped_at = loop_now;
  }
}

/* A helper is reaped last, so that its process group's id is its own whenever it is signalled. */
void helpers_reap(void) {
  note_stops();
  for (;;) {
    siginfo_t info = {0};
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || !info.si_pid)
      return;
    struct helper *helper;
    DL_SEARCH_SCALAR(helpers, helper, pid, info.si_pid);
    if (helper) {
      kill(-helper->pid, SIGKILL);
      handle_exit(helper, info.si_code == CLD_EXITED ? W_EXITCODE(info.si_status, 0)
                                                     : W_EXITCODE(0, info.si_status));
    }
    waitpid(info.si_pid, NULL, 0);
  }
}

void helpers_kill_all(void) {
  struct helper *helper;
  DL_FOREACH (helpers, helper)
    helper_kill(helper);
}

bool helpers_running(void) {
  return helpers;
}
