#include "tests/fuzz/daemon/embedded.h"

#include "daemon/heddled/cache/store.h"
#include "daemon/heddled/loop/offload.h"
#include "proto/base/alloc.h"
#include "tests/fuzz/daemon/fake_helpers.h"
#include "tests/fuzz/target.h"

#include <fcntl.h>
#include <poll.h>
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>
#include <unistd.h>
#include <utlist.h>

int heddled_main(int count, char **arguments);
void __real_loop_wait(void);
void __wrap_loop_wait(void);
void __wrap_offload_start(struct offload *offload);
bool __wrap_offload_pending(void);

struct side {
  ucontext_t context;
  const void *stack;
  size_t stack_bytes;
};

static char daemon_stack[256 << 10];
static struct side fuzzer, heddled = {.stack = daemon_stack, .stack_bytes = sizeof daemon_stack};
static char *directory, *url;
static int ready[2];
static struct offload *worked;

static void pass_control(struct side *from, struct side *to) {
  void *frames;
  volatile bool back = false;
  getcontext(&from->context);
  if (!back) {
    back = true;
    __sanitizer_start_switch_fiber(&frames, to->stack, to->stack_bytes);
    setcontext(&to->context);
  }
  __sanitizer_finish_switch_fiber(frames, &to->stack, &to->stack_bytes);
}

void __wrap_offload_start(struct offload *offload) {
  offload->work(offload);
  DL_APPEND(worked, offload);
}

bool __wrap_offload_pending(void) {
  return worked;
}

void __wrap_loop_wait(void) {
  pass_control(&heddled, &fuzzer);
  __real_loop_wait();
  fake_helpers_work();
  while (worked) {
    struct offload *offload = worked;
    DL_DELETE(worked, offload);
    offload->done(offload);
  }
}

static void run_daemon(void) {
  __sanitizer_finish_switch_fiber(NULL, &fuzzer.stack, &fuzzer.stack_bytes);
  char descriptor[16];
  snprintf(descriptor, sizeof descriptor, "%d", ready[1]);
  char *arguments[] = {"heddled",     "--listen", url,          "--config", "/dev/null",
                       "--cache-dir", directory,  "--ready-fd", descriptor, NULL};
  optind = 0;
  heddled_main(COUNT(arguments) - 1, arguments);
  require_failed(__FILE__, __LINE__, "the daemon goes on");
}

void embedded_await(void) {
  pass_control(&fuzzer, &heddled);
}

void embedded_pass(void) {
  loop_again();
  embedded_await();
}

static void remove_directory(void) {
  remove_tree(directory);
}

const char *embedded_start(void) {
  const char *parent = getenv("TMPDIR");
  directory = xformat("%s/heddle-XXXXXX", parent ? parent : "/tmp");
  REQUIRE(mkdtemp(directory) && atexit(remove_directory) == 0 && pipe2(ready, O_CLOEXEC) == 0);
  url = xformat("ipc://%s/heddled.sock", directory);

  getcontext(&heddled.context);
  heddled.context.uc_stack = (stack_t){.ss_sp = daemon_stack, .ss_size = sizeof daemon_stack};
  makecontext(&heddled.context, run_daemon, 0);
  embedded_await();
  while (poll(&(struct pollfd){.fd = ready[0], .events = POLLIN}, 1, 0) < 1)
    embedded_pass();
  return url;
}
