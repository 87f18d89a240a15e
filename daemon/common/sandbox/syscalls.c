#include "daemon/common/sandbox/syscalls.h"

#include "daemon/common/sandbox/landlock.h"
#include "proto/base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Calls are listed by name, since no architecture has all of them. Unknown names are skipped. */
static const char *const ordinary_calls[] = {
    /* Memory. */
    "brk mmap munmap mremap mprotect madvise mincore msync mlock mlock2 munlock membarrier "
    "memfd_create mbind get_mempolicy set_mempolicy",
    /* Descriptors. */
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close "
    "close_range dup dup2 dup3 pipe pipe2 fcntl ioctl flock fsync fdatasync ftruncate fallocate "
    "fadvise64 sendfile copy_file_range",
    /* Paths. */
    "open openat creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir "
    "unlink unlinkat rename renameat renameat2 link linkat umask",
    /* Waiting, and time. */
    "futex futex_waitv poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait "
    "epoll_pwait epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime "
    "timer_create timer_settime timer_gettime timer_delete nanosleep clock_nanosleep pause alarm "
    "setitimer getitimer clock_gettime clock_getres gettimeofday time times restart_syscall",
    /* Threads and children. */
    "clone fork vfork execve execveat exit exit_group wait4 waitid pidfd_open set_tid_address "
    "set_robust_list rseq arch_prctl prctl sched_yield sched_getaffinity sched_setaffinity "
    "sched_getparam sched_getscheduler sched_get_priority_min sched_get_priority_max getcpu "
    "getpriority getrlimit setrlimit prlimit64 getrusage",
    /* Signals. */
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait "
    "sigaltstack signalfd signalfd4 kill tgkill",
    /* Identity. */
    "getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid "
    "getresgid getgroups capget uname sysinfo getrandom",
    /* Sockets that it already has. Without accept, nobody gets through to one that listens. */
    "sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg shutdown getsockopt setsockopt getsockname "
    "getpeername bind listen connect",
};

#ifdef __SANITIZE_ADDRESS__
static const bool checks_for_leaks = true;
#else
static const bool checks_for_leaks = false;
#endif

struct filter {
  scmp_filter_ctx context;
  bool failed;
};

static struct filter filter_open(uint32_t default_action) {
  struct filter filter = {.context = must(seccomp_init(default_action))};
  filter.failed = seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS));
  /* Some kernels slow down filtered processes unless told not to, and CPU kernels would pay. */
  (void)seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_SSB, 1);
  return filter;
}

static bool filter_install(struct filter *filter) {
  bool installed = !filter->failed && seccomp_load(filter->context) == 0;
  seccomp_release(filter->context);
  return installed;
}

static void add_rule(struct filter *filter, uint32_t action, const char *call, unsigned count,
                     const struct scmp_arg_cmp *conditions) {
  int number = seccomp_syscall_resolve_name(call);
  if (number >= 0 && seccomp_rule_add_array(filter->context, action, number, count, conditions))
    filter->failed = true;
}

static struct scmp_arg_cmp bits_are(unsigned argument, uint32_t mask, uint32_t value) {
  return (struct scmp_arg_cmp){argument, SCMP_CMP_MASKED_EQ, mask, value};
}

/* The kernel ignores the upper half of an int's register, so the comparison must as well. */
static struct scmp_arg_cmp is(unsigned argument, uint32_t value) {
  return bits_are(argument, UINT32_MAX, value);
}

static struct scmp_arg_cmp is_not(unsigned argument, uint32_t value) {
  return (struct scmp_arg_cmp){argument, SCMP_CMP_NE, value, 0};
}

static void allow(struct filter *filter, const char *calls) {
  char *copy = xstrdup(calls);
  for (char *rest = copy, *call; (call = strsep(&rest, " "));)
    add_rule(filter, SCMP_ACT_ALLOW, call, 0, NULL);
  free(copy);
}

static void allow_socket(struct filter *filter, const char *call, uint32_t family, uint32_t type,
                         uint32_t protocol) {
  const uint32_t type_mask = ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK);
  const struct scmp_arg_cmp conditions[] = {is(0, family), bits_are(1, type_mask, type),
                                            is(2, protocol)};
  add_rule(filter, SCMP_ACT_ALLOW, call, 3, conditions);
}

/* Datagram sockets are left out, because they can send to an address without connecting. */
static void allow_unix_sockets(struct filter *filter, const char *call) {
  allow_socket(filter, call, AF_UNIX, SOCK_STREAM, 0);
  allow_socket(filter, call, AF_UNIX, SOCK_SEQPACKET, 0);
}

static void allow_sockets(struct filter *filter, const struct sandbox_policy *policy) {
  allow_unix_sockets(filter, "socketpair");
  /* NVIDIA's driver does not start without a Unix socket to listen on. */
  if (policy->role == SANDBOX_WORKER)
    allow_unix_sockets(filter, "socket");
  if (policy->network) {
    allow_socket(filter, "socket", AF_INET, SOCK_STREAM, 0);
    allow_socket(filter, "socket", AF_INET, SOCK_STREAM, IPPROTO_TCP);
    allow_socket(filter, "socket", AF_INET6, SOCK_STREAM, 0);
    allow_socket(filter, "socket", AF_INET6, SOCK_STREAM, IPPROTO_TCP);
  }
}

static bool install_allow_list(const struct sandbox_policy *policy, int abi) {
  struct filter filter = filter_open(SCMP_ACT_ERRNO(ENOSYS));
  for (size_t i = 0; i < sizeof ordinary_calls / sizeof *ordinary_calls; i++)
    allow(&filter, ordinary_calls[i]);
  allow_sockets(&filter, policy);
  if (policy->role == SANDBOX_COMPILER)
    allow(&filter, "setpgid");
  if (abi >= LANDLOCK_ABI_SCOPES)
    allow(&filter, "tkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal");
  /* LeakSanitizer traces its own threads at exit. Landlock keeps that inside the sandbox. */
  if (checks_for_leaks && abi >= LANDLOCK_ABI_FILES)
    allow(&filter, "ptrace");
  return filter_install(&filter);
}

static void refuse_if(struct filter *filter, const char *call, struct scmp_arg_cmp condition) {
  add_rule(filter, SCMP_ACT_ERRNO(EPERM), call, 1, &condition);
}

static void refuse_signals_to_others(struct filter *filter) {
  refuse_if(filter, "kill", is_not(0, (uint32_t)getpid()));
  refuse_if(filter, "tgkill", is_not(0, (uint32_t)getpid()));
  /* A descriptor's owner is sent SIGIO. */
  refuse_if(filter, "fcntl", is(1, F_SETOWN));
  refuse_if(filter, "fcntl", is(1, F_SETOWN_EX));
  refuse_if(filter, "ioctl", is(1, FIOSETOWN));
  refuse_if(filter, "ioctl", is(1, SIOCSPGRP));
}

static bool install_refusals(const struct sandbox_policy *policy, int abi) {
  struct filter filter = filter_open(SCMP_ACT_ALLOW);
  /* Drivers look for optional services, such as NVIDIA's MPS, and expect them to be absent. */
  if (!policy->network)
    add_rule(&filter, SCMP_ACT_ERRNO(ECONNREFUSED), "connect", 0, NULL);
  /* These would connect without the broker. */
  refuse_if(&filter, "sendto", bits_are(3, MSG_FASTOPEN, MSG_FASTOPEN));
  refuse_if(&filter, "sendmsg", bits_are(2, MSG_FASTOPEN, MSG_FASTOPEN));
  refuse_if(&filter, "sendmmsg", bits_are(3, MSG_FASTOPEN, MSG_FASTOPEN));
  refuse_if(&filter, "clone", bits_are(0, CLONE_NEWUSER, CLONE_NEWUSER));
  refuse_if(&filter, "prlimit64", is_not(0, 0));
  /* Standard error may be the user's terminal. */
  refuse_if(&filter, "ioctl", is(1, TIOCSTI));
  refuse_if(&filter, "ioctl", is(1, TIOCLINUX));
  if (abi < LANDLOCK_ABI_TRUNCATE) {
    refuse_if(&filter, "open", bits_are(1, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC));
    refuse_if(&filter, "openat", bits_are(2, O_ACCMODE | O_TRUNC, O_RDONLY | O_TRUNC));
    /* This access mode asks for neither reading nor writing. */
    refuse_if(&filter, "open", bits_are(1, O_ACCMODE | O_TRUNC, O_ACCMODE | O_TRUNC));
    refuse_if(&filter, "openat", bits_are(2, O_ACCMODE | O_TRUNC, O_ACCMODE | O_TRUNC));
  }
  if (abi < LANDLOCK_ABI_SCOPES)
    refuse_signals_to_others(&filter);
  return filter_install(&filter);
}

bool syscall_filters_available(void) {
  /* A kernel that has filters fails with EFAULT, when it tries to read the null program. */
  return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0 && errno == EFAULT;
}

bool syscall_filters_install(const struct sandbox_policy *policy, int abi) {
  /* The allow-list goes last, as it takes seccomp() itself away. */
  bool refusing = install_refusals(policy, abi);
  return install_allow_list(policy, abi) && refusing;
}
