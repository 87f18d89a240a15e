#include "daemon/heddled/service/lifetime.h"

#include "daemon/heddled/clients/session.h"
#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/loop/helper.h"
#include "daemon/heddled/loop/log.h"
#include "daemon/heddled/queue/quota.h"
#include "daemon/heddled/service/drain.h"
#include "daemon/heddled/service/health.h"
#include "daemon/heddled/service/inherited.h"
#include "daemon/heddled/service/notify.h"
#include "proto/base/alloc.h"
#include "proto/transport/address.h"
#include "proto/transport/descriptors.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sysexits.h>
#include <unistd.h>

/* Beyond the drain, for helpers to die and the cache's writes to end. */
#define WIND_UP_TIME (30 * SECOND)

static enum phase { STARTING, SERVING, DRAINING, ENDING } phase;
static bool start_reported;
static bool reload_failed;
static int exit_status = EXIT_SUCCESS;
static uint64_t started_at;
static uint64_t idle_since;
static uint64_t drain_deadline;

static void end(void) {
  if (phase < DRAINING)
    notify_stopping(WIND_UP_TIME);
  quota_close_admission();
  phase = ENDING;
}

static void begin_drain(void) {
  log_info("shutting down once the jobs have ended, in at most %g s",
           (double)config.drain_ns / SECOND);
  notify_stopping(config.drain_ns + WIND_UP_TIME);
  drain_deadline = loop_now + config.drain_ns;
  quota_close_admission();
  phase = DRAINING;
}

static void reload(void) {
  if (phase >= DRAINING)
    return;
  if (start_reported)
    notify_reloading();
  reload_failed = !config_reload();
  health_recheck();
  if (start_reported)
    notify_ready();
}

static void on_signal(struct event_source *source) {
  struct signalfd_siginfo info;
  while (read(source->descriptor, &info, sizeof info) == sizeof info) {
    if (info.ssi_signo == SIGHUP)
      reload();
    else if (info.ssi_signo == SIGTERM && phase == SERVING)
      begin_drain();
    else if (info.ssi_signo != SIGCHLD)
      end();
  }
  helpers_reap();
}

static void watch_signals(void) {
  static struct event_source source = {.ready = on_signal};
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGHUP);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_SETMASK, &signals, NULL);
  signal(SIGCHLD, SIG_DFL);
  signal(SIGPIPE, SIG_IGN);
  source.descriptor = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
  loop_set_events(&source, EPOLLIN);
}

void lifetime_begin(void) {
  if (config.on_demand && daemon(false, true) < 0)
    log_fatal("cannot go to the background: %m");
  if (config.on_demand)
    inherited_reset();
  /* Every buffer is a descriptor. */
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  umask(S_IRWXG | S_IRWXO);

  loop_init();
  watch_signals();
  notify_init();
  started_at = idle_since = loop_now;
}

static bool log_to_file(int flags) {
  AUTO_FREE char *path = xformat("%s.log", address_path(config.listen[0]));
  int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | flags, S_IRUSR | S_IWUSR);
  bool opened = file >= 0 && dup2(file, STDERR_FILENO) >= 0;
  if (!opened)
    log_error("cannot write to %s: %m", path);
  descriptor_close(&file);
  return opened;
}

void lifetime_reopen_log(void) {
  if (config.on_demand)
    log_to_file(O_APPEND);
}

bool lifetime_gives_way_to(struct session *session, bool can_start_daemon) {
  struct ucred peer;
  if (!config.on_demand ||
      getsockopt(session->side_socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}))
    return false;
  const char *constraint = peer.uid == geteuid() ? inherited_constraint(peer.pid) : NULL;
  if (!constraint)
    return false;
  if (can_start_daemon && session_count() == 1 && !users_holdings()) {
    log_info("making way for a daemon without this one's %s", constraint);
    end();
    return true;
  }
  AUTO_FREE char *text =
      xformat("the daemon runs with the %s of the command that started it\n"
              "it is replaced once it has no other client and holds no job, result or kept buffer",
              constraint);
  session_notify(session, NOTICE_GENERAL, text);
  return false;
}

void lifetime_announce_ready(void) {
  /* The client that started it reads its standard error, and takes the end of that as success. */
  if (config.on_demand && !log_to_file(O_TRUNC))
    log_exit();
  if (config.ready_descriptor >= 0)
    dprintf(config.ready_descriptor, "\n");
  descriptor_close(&config.ready_descriptor);
  /* The client that started it needs a moment to connect, however short `idle_exit` is. */
  idle_since = clock_now() + SECOND / 2;
  phase = SERVING;
}

bool lifetime_draining(void) {
  return phase >= DRAINING;
}

const char *lifetime_why_unready(void) {
  return lifetime_draining() ? "shutting down" : health_failure();
}

/* A daemon with no device counts as started, or it would hold up the machine's boot. */
static void inform_systemd(void) {
  notify_advance();
  const char *status = reload_failed ? "ready, with the old settings: the file is wrong" : "ready";
  notify_status(lifetime_why_unready() ? lifetime_why_unready() : status);
  if (!start_reported && health_known() && !lifetime_draining()) {
    notify_ready();
    start_reported = true;
  }
}

static bool idle_for_too_long(void) {
  if (session_count() || users_holdings()) {
    idle_since = 0;
    return false;
  }
  idle_since = idle_since ? idle_since : loop_now;
  return loop_due(idle_since + config.idle_exit_ns);
}

static bool should_restart(void) {
  return notify_supervised() && health_wants_restart() && !users_holdings() &&
         (!session_count() || health_failure());
}

static bool drain_over(void) {
  if (drain_finished())
    return true;
  if (!loop_due(drain_deadline))
    return false;
  log_line("gave up waiting for jobs and their clients (drain_timeout)");
  return true;
}

bool lifetime_over(void) {
  if ((phase == DRAINING && drain_over()) ||
      (phase == SERVING && config.on_demand && idle_for_too_long()))
    end();
  if (phase < DRAINING && should_restart()) {
    log_info("restarting, to look for devices afresh");
    exit_status = EX_TEMPFAIL;
    end();
  }
  inform_systemd();
  return phase == ENDING;
}

int lifetime_exit_status(void) {
  return exit_status;
}

void lifetime_request_shutdown(bool force, struct problem *problem) {
  const char *holdings = force ? NULL : users_holdings();
  if (holdings)
    problem_set(problem, HD__STATUS__INVALID, "the daemon holds %s, which a shutdown would lose",
                holdings);
  else
    end();
}

uint64_t lifetime_uptime(void) {
  return loop_now - started_at;
}
