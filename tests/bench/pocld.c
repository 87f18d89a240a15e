#include "pocld.h"

#include "fatal.h"
#include "measure.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOST "127.0.0.1"

/* The namespace is empty, so any port is free. A client needs this one and the next. */
enum { PORT = 11000, START_SECONDS = 20 };

struct path pocld_prefix(void) {
  const char *prefix = getenv("HEDDLE_POCL_REMOTE");
  const char *cache = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  if (prefix && *prefix)
    return path_join(prefix, ".");
  if (cache && *cache)
    return path_join(cache, "heddle-pocl-remote");
  return path_join(home ? home : "", ".cache/heddle-pocl-remote");
}

static struct path in_prefix(const char *name) {
  const struct path prefix = pocld_prefix();
  return path_join(prefix.text, name);
}

bool pocld_installed(void) {
  const struct path program = in_prefix("bin/pocld");
  return access(program.text, X_OK) == 0;
}

static bool enter_private_network(void) {
  if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
    return false;
  int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (control < 0)
    return false;
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
  bool up = ioctl(control, SIOCSIFFLAGS, &loopback) == 0;
  close(control);
  return up;
}

/* It reads the kernel's table, since the server would take a trial connection for a client. */
static bool listening(int port) {
  FILE *table = fopen("/proc/self/net/tcp", "re");
  if (!table)
    fatal("/proc/self/net/tcp: %m");
  char wanted[32], line[256];
  snprintf(wanted, sizeof wanted, ":%04X 00000000:0000 0A", port);
  bool found = false;
  while (!found && fgets(line, sizeof line, table))
    found = strstr(line, wanted) != NULL;
  fclose(table);
  return found;
}

static _Noreturn void become_server(const char *directory) {
  const struct path program = in_prefix("bin/pocld");
  const struct path log = path_join(directory, "pocld.log");
  char port[16];
  snprintf(port, sizeof port, "%d", PORT);
  setenv("POCL_DEVICES", "cpu", 1);
  int output = open(log.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && output >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
      dup2(output, STDERR_FILENO) >= 0 && close(STDIN_FILENO) == 0 &&
      open("/dev/null", O_RDONLY) == STDIN_FILENO)
    execl(program.text, program.text, "-a", HOST, "-p", port, NULL);
  _exit(127);
}

bool pocld_start_isolated(const char *directory) {
  if (!enter_private_network())
    return false;
  const struct path vendors = in_prefix("etc/OpenCL/vendors");
  const struct path cache = path_join(directory, "pocld-cache");
  unsetenv("OCL_ICD_FILENAMES");
  setenv("OCL_ICD_VENDORS", vendors.text, 1);
  setenv("POCL_CACHE_DIR", cache.text, 1);
  pid_t server = fork();
  if (server < 0)
    fatal("fork: %m");
  if (server == 0)
    become_server(directory);
  double deadline = now() + START_SECONDS;
  while (!listening(PORT) || !listening(PORT + 1)) {
    if (now() > deadline || waitpid(server, NULL, WNOHANG) != 0)
      fatal("pocld did not start");
    pause_for(0.01);
  }
  char address[32];
  snprintf(address, sizeof address, HOST ":%d/0", PORT);
  setenv("POCL_DEVICES", "remote", 1);
  setenv("POCL_REMOTE0_PARAMETERS", address, 1);
  return true;
}
