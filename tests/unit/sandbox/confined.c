#include "confined.h"

#include "daemon/common/sandbox/landlock.h"
#include "daemon/common/sandbox/syscalls.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_CONFINED = 255 };

static char directory[64];

int enter_test_directory(void **state) {
  (void)state;
  (void)snprintf(directory, sizeof directory, "/tmp/heddle-sandbox-XXXXXX");
  if (!mkdtemp(directory) || chdir(directory) || mkdir("scratch", 0700) || mkdir("outside", 0700))
    return -1;
  int file = creat("outside/file", 0600);
  return file < 0 || write(file, "text", 4) != 4 || close(file) ? -1 : 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

int leave_test_directory(void **state) {
  (void)state;
  return chdir("/") || nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) ? -1 : 0;
}

const char *test_path(const char *name) {
  static char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", directory, name);
  return path;
}

typedef bool confinement(const struct sandbox_policy *policy);

static bool confine_fully(const struct sandbox_policy *policy) {
  return !sandbox_enter(policy);
}

static bool confine_as_old_kernel(const struct sandbox_policy *policy) {
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         landlock_confine(policy, LANDLOCK_ABI_RENAME) &&
         syscall_filters_install(policy, LANDLOCK_ABI_RENAME);
}

static int run_child(confinement *confine, struct sandbox_policy policy, attempt *action) {
  if (!sandbox_available()) {
    print_message("this kernel has no Landlock or no seccomp\n");
    skip();
  }
  policy.scratch = "scratch";
  assert_int_equal(fflush(NULL), 0);
  pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0)
    _exit(!confine || confine(&policy) ? action() : NOT_CONFINED);
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int run_confined(struct sandbox_policy policy, attempt *action) {
  return run_child(confine_fully, policy, action);
}

int run_as_worker(attempt *action) {
  return run_confined((struct sandbox_policy){.role = SANDBOX_WORKER}, action);
}

int run_as_compiler(attempt *action) {
  return run_confined((struct sandbox_policy){.role = SANDBOX_COMPILER}, action);
}

int run_as_worker_on_old_kernel(attempt *action) {
  return run_child(confine_as_old_kernel, (struct sandbox_policy){.role = SANDBOX_WORKER}, action);
}

int run_unconfined(attempt *action) {
  return run_child(NULL, (struct sandbox_policy){0}, action);
}
