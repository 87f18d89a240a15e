/* heddle-worker holds one OpenCL context on one device, and carries out the daemon's orders. It
 * makes no decisions: what runs when, and which bytes must move, is all settled by the daemon.
 *
 * It enters its sandbox, opens the device, and then reads one order at a time and hands it to the
 * module that serves it. worker.proto describes the orders. */
#include "daemon/common/sandbox/sandbox.h"
#include "daemon/worker/device/discovery.h"
#include "daemon/worker/device/memory.h"
#include "daemon/worker/device/merge.h"
#include "daemon/worker/device/operations.h"
#include "daemon/worker/device/probe.h"
#include "daemon/worker/device/programs.h"
#include "daemon/worker/device/rescue.h"
#include "daemon/worker/device/run.h"
#include "daemon/worker/device/sub_groups.h"
#include "daemon/worker/device/transfer.h"
#include "daemon/worker/engine/jobs.h"
#include "daemon/worker/engine/variables.h"
#include "daemon/worker/instruments/check/checker.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"
#include "proto/base/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

/* Every instrument that a resumable job can ask for. See engine/instrument.h. */
static const struct instrument *const instruments[] = {&checker_instrument, NULL};

/* PoCL puts private arrays that live across a barrier on its threads' stacks, once per work
 * item. */
#define THREAD_STACK_BYTES ((size_t)64 << 20)

/* Devices in one PoCL process share its threads, so a partition is a process on its own cores. */
static void keep_to_cores(const Hd__Start *start) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (size_t i = 0; i < start->n_cores; i++)
    CPU_SET(start->cores[i], &cores);
  sched_setaffinity(0, sizeof cores, &cores);
  AUTO_FREE char *count = xformat("%zu", start->n_cores);
  setenv("POCL_MAX_PTHREAD_COUNT", count, 1);
  setenv("POCL_CPU_MAX_CU_COUNT", count, 1);
  setenv("LP_NUM_THREADS", count, 1); /* llvmpipe's */
  unsetenv("POCL_AFFINITY");
}

static bool prepare_process(const Hd__Start *start) {
  static const char *const directories[] = {"POCL_CACHE_DIR", "CUDA_CACHE_PATH",
                                            "MESA_SHADER_CACHE_DIR", "XDG_CACHE_HOME", "TMPDIR"};
  for (size_t i = 0; i < COUNT(directories); i++)
    setenv(directories[i], start->scratch, 1);
  /* Heddle's own driver may be registered on the machine, and then offers no platform. */
  setenv("HEDDLE_IN_WORKER", "1", 1);
  /* Held until exit: a daemon removes an old directory only when nobody has it locked. */
  int scratch = open(start->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (scratch < 0 || flock(scratch, LOCK_SH) < 0 || fchdir(scratch) < 0)
    return fail_with(HD__STATUS__SYSTEM, "cannot use %s: %m", start->scratch);
  if (start->n_cores)
    keep_to_cores(start);

  /* A core file of a crashed kernel would be gigabytes, and hold up the report. */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);

  const char *gap = sandbox_enter(&(struct sandbox_policy){.role = SANDBOX_WORKER,
                                                           .scratch = start->scratch,
                                                           .extra_readable = start->extra_readable,
                                                           .network = start->network});
  if (gap && start->require_sandbox)
    return fail_with(HD__STATUS__DENIED, "cannot enter the sandbox: %s", gap);
  return true;
}

static bool find_devices(const Hd__Start *start, struct device *device, struct arena *arena,
                         Hd__Ready *ready) {
  if (start->discover) {
    discovery_describe_all(ready, arena);
    return true;
  }
  cl_device_id devices[MAX_DEVICES];
  if (start->device >= discovery_list(devices))
    return fail_with(HD__STATUS__DEVICE_FAILED, "the device is gone");
  if (!discovery_open(devices[start->device], device))
    return false;
  discovery_describe_open(device, ready, arena);
  return true;
}

/* True if there is a device to serve. */
static bool start_up(struct uplink *link, struct device *device) {
  const Hd__Order *order = uplink_receive(link, &hd__order__descriptor);
  if (!order || order->body_case != HD__ORDER__BODY_START)
    return false;
  struct arena arena = {0};
  Hd__Ready ready = HD__READY__INIT;
  bool started =
      prepare_process(order->start) && find_devices(order->start, device, &arena, &ready);
  if (!started)
    ready.failure = last_error_get().message;
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_READY;
  message.ready = &ready;
  uplink_send(link, &message.base);
  arena_free(&arena);
  return started && !order->start->discover;
}

/* Starts an operation, which then reports its own success. */
static bool perform(const struct device *device, const Hd__Order *order) {
  switch (order->body_case) {
  case HD__ORDER__BODY_RUN:
    return run_kernel(device, order->run);
  case HD__ORDER__BODY_UPLOAD:
    return transfer_upload(device, order->upload);
  case HD__ORDER__BODY_DOWNLOAD:
    return transfer_download(device, order->download);
  case HD__ORDER__BODY_COPY:
    return transfer_copy(device, order->copy);
  case HD__ORDER__BODY_FILL:
    return transfer_fill(device, order->fill);
  case HD__ORDER__BODY_LOAD:
    return (order->load->probe ? probe_run : programs_load)(device, order->load);
  case HD__ORDER__BODY_UNLOAD:
    variables_forget(order->unload);
    return programs_unload(order->unload);
  case HD__ORDER__BODY_SUB_GROUPS:
    return sub_groups_ask(device, order->sub_groups);
  case HD__ORDER__BODY_FOLD:
    return merge_fold(device, order->fold);
  case HD__ORDER__BODY_APPLY:
    return merge_apply(order->apply);
  case HD__ORDER__BODY_BEGIN:
    return jobs_begin(device, instruments, order->begin);
  case HD__ORDER__BODY_ADVANCE:
    return jobs_advance(order->advance);
  case HD__ORDER__BODY_ASK:
    return jobs_ask(order->ask);
  case HD__ORDER__BODY_WAIT:
    operations_finish();
    operations_report_done(clock_now(), NULL);
    return true;
  default:
    return fail_with(HD__STATUS__UNSUPPORTED, "the worker does not know this order");
  }
}

/* Once an operation has failed, the rest of its failure group are not run, and repeat its error. */
static void perform_in_failure_group(const struct device *device, const Hd__Order *order) {
  static uint64_t failed_group;
  static Hd__Failure group_error;
  if (order->failure_group && order->failure_group == failed_group) {
    operations_report_failure(&group_error);
    return;
  }
  if (order->body_case != HD__ORDER__BODY_RUN || !order->run->untimed)
    operations_end_untimed_series();
  if (perform(device, order))
    return;
  Hd__Failure error = last_error_get();
  operations_report_failure(&error);
  if (order->failure_group) {
    free(group_error.message);
    failed_group = order->failure_group;
    group_error = error;
    group_error.message = xstrdup(error.message);
  }
}

static void obey(struct uplink *link, const struct device *device, const Hd__Order *order) {
  switch (order->body_case) {
  case HD__ORDER__BODY_ATTACH:
    memory_attach(order->attach, uplink_take_descriptor(link));
    break;
  case HD__ORDER__BODY_DETACH:
    operations_finish();
    memory_detach(order->detach);
    break;
  case HD__ORDER__BODY_END:
    jobs_end(order->end);
    break;
  case HD__ORDER__BODY_UNSET:
    unset_cells_receive(order->unset);
    break;
  case HD__ORDER__BODY_HALT:
    rescue_run();
  case HD__ORDER__BODY_FLUSH:
    operations_finish();
    break;
  default:
    perform_in_failure_group(device, order);
  }
}

/* A driver may call exit in mid-work, as LLVM does on a full disk. Exit handlers would then tear
 * down what other threads still use, and a leak check would bury the reason. */
static void skip_exit_handlers(int status, void *unused) {
  (void)unused;
  _exit(status);
}

int main(void) {
  static struct uplink link;
  static struct device device;
  on_exit(skip_exit_handlers, NULL);
  rescue_block_signals();
  uplink_open(&link);
  if (start_up(&link, &device)) {
    /* Again, since the last one runs first, and the drivers have now added theirs. */
    on_exit(skip_exit_handlers, NULL);
    operations_init(&link, &device);
    rescue_init(&link, &device);
    for (const Hd__Order *order; (order = uplink_receive(&link, &hd__order__descriptor));)
      obey(&link, &device, order);
  }
  /* Drivers' exit handlers can take seconds, and there is nothing to save. */
  _exit(EXIT_SUCCESS);
}
