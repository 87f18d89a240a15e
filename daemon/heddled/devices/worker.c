#include "daemon/heddled/devices/worker.h"

#include "daemon/heddled/clients/user.h"
#include "daemon/heddled/config/config.h"
#include "daemon/heddled/devices/deadline.h"
#include "daemon/heddled/loop/log.h"
#include "proto/base/alloc.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <uthash.h>
#include <utlist.h>

enum { MAX_PROGRAMS = 256 };

struct loaded_program {
  uint64_t id;
  enum program_state state;
  UT_hash_handle hh;
};

struct traced {
  struct trace *trace;
  Hd__Span span;
};

struct operation {
  operation_callback *done;
  void *context;
  struct traced *traced;
  Hd__Order__BodyCase kind;
  uint64_t limit_ns;
  uint64_t allowance_ns;
};

size_t worker_operation_count(const struct worker *worker) {
  return bytes_length(&worker->operations) / sizeof(struct operation);
}

static struct operation *operation_at(const struct worker *worker, size_t index) {
  return (struct operation *)bytes_front(&worker->operations) + index;
}

bool worker_has_operations(const struct worker *worker) {
  return worker_operation_count(worker);
}

bool worker_builds_for(const struct worker *worker, const void *context) {
  return worker->building && operation_at(worker, 0)->context == context;
}

bool worker_is_loading(const struct worker *worker) {
  return worker_has_operations(worker) && operation_at(worker, 0)->kind == HD__ORDER__BODY_LOAD;
}

uint64_t worker_operation_limit_ns(const struct worker *worker) {
  return worker_has_operations(worker) ? operation_at(worker, 0)->limit_ns + worker->allowance_ns
                                       : NO_LIMIT;
}

/* Operations are answered together at a flush, so those that share one with a kernel can have no
 * limit. A flush before the kernel keeps their limits, but would leave a busy device idle for a
 * moment. */
static void make_way_for_kernel(struct worker *worker) {
  if (!worker->kernels++)
    worker_flush(worker);
  size_t count = worker_operation_count(worker);
  size_t first = count - MIN(worker->unflushed, count);
  for (size_t i = count; i > first && operation_at(worker, i - 1)->kind != HD__ORDER__BODY_RUN; i--)
    operation_at(worker, i - 1)->limit_ns = NO_LIMIT;
}

void worker_send(struct worker *worker, const Hd__Order *order, operation_callback *done,
                 void *context) {
  if (order->body_case == HD__ORDER__BODY_RUN)
    make_way_for_kernel(worker);
  if (!worker_has_operations(worker))
    worker->answered_at = 0;
  struct operation operation = {.done = done,
                                .context = context,
                                .kind = order->body_case,
                                .limit_ns = deadline_limit_ns(worker->user, order),
                                .allowance_ns = deadline_allowance_ns(order)};
  must_succeed(bytes_append(&worker->operations, &operation, sizeof operation));
  helper_send(&worker->helper, &order->base, -1);
  worker->allowance_ns += operation.allowance_ns;
  worker->unflushed++;
}

void worker_trace(struct worker *worker, struct trace_tag tag, Hd__Span__Kind kind,
                  struct range range) {
  if (!tag.trace)
    return;
  struct traced *traced = xalloc(1, sizeof *traced);
  traced->trace = trace_retain(tag.trace);
  hd__span__init(&traced->span);
  traced->span.kind = kind;
  traced->span.device = worker->device->id;
  traced->span.job = tag.job;
  traced->span.first = range.start;
  traced->span.count = range_size(range);
  operation_at(worker, worker_operation_count(worker) - 1)->traced = traced;
}

void worker_flush(struct worker *worker) {
  static Hd__Empty empty = HD__EMPTY__INIT;
  Hd__Order order = ORDER(FLUSH, flush, &empty);
  if (worker->unflushed)
    helper_send(&worker->helper, &order.base, -1);
  worker->unflushed = 0;
}

uint64_t worker_attach(struct worker *worker, int memfd, uint64_t bytes, bool in_place) {
  Hd__Attach attach = HD__ATTACH__INIT;
  attach.memory = worker->next_memory++;
  attach.bytes = bytes;
  attach.in_place = in_place;
  Hd__Order order = ORDER(ATTACH, attach, &attach);
  helper_send(&worker->helper, &order.base, memfd);
  return attach.memory;
}

void worker_detach(struct worker *worker, uint64_t memory) {
  Hd__Order order = ORDER(DETACH, detach, memory);
  helper_send(&worker->helper, &order.base, -1);
}

static struct loaded_program *find_program(const struct worker *worker, uint64_t id) {
  struct loaded_program *program;
  HASH_FIND(hh, worker->programs, &id, sizeof id, program);
  return program;
}

enum program_state worker_program(const struct worker *worker, uint64_t id) {
  const struct loaded_program *program = find_program(worker, id);
  return program ? program->state : PROGRAM_ABSENT;
}

void worker_set_program(struct worker *worker, uint64_t id, enum program_state state) {
  struct loaded_program *program = find_program(worker, id);
  if (!program) {
    program = must(arena_alloc(&worker->arena, sizeof *program));
    program->id = id;
    HASH_ADD(hh, worker->programs, id, sizeof id, program);
  }
  program->state = state;
}

bool worker_worn_out(const struct worker *worker) {
  return HASH_COUNT(worker->programs) >= MAX_PROGRAMS || worker->had_variables ||
         strcmp(worker->driver_directory, worker->user->cache.driver_directory) != 0 ||
         (worker->ready && strcmp(worker->identity, worker->device->identity) != 0);
}

void worker_set_end_reason(struct worker *worker, const char *reason) {
  if (!worker->end_reason)
    worker->end_reason =
        must(arena_format(&worker->arena, "the worker was stopped because %s", reason));
}

void worker_kill(struct worker *worker, const char *reason) {
  worker_set_end_reason(worker, reason);
  helper_kill(&worker->helper);
}

void workers_kill_all(const char *reason) {
  for (uint32_t id = 0; id < device_count; id++) {
    struct worker *worker;
    DL_FOREACH (devices[id].workers, worker)
      worker_kill(worker, reason);
  }
}

/* Gives later workers a new drivers' directory, unless this one's has been replaced already. */
static void distrust_driver_files(struct worker *worker) {
  struct cache *cache = &worker->user->cache;
  if (strcmp(worker->driver_directory, cache->driver_directory) == 0)
    cache_distrust_driver(cache);
}

static void finish_operation(struct worker *worker, struct outcome outcome) {
  struct operation operation;
  memcpy(&operation, bytes_front(&worker->operations), sizeof operation);
  bytes_consume(&worker->operations, sizeof operation);
  worker->kernels -= operation.kind == HD__ORDER__BODY_RUN;
  worker->allowance_ns -= operation.allowance_ns;
  worker->answered_at = 0;
  worker->polling = worker->building = false;
  if (operation.traced) {
    operation.traced->span.started_ns = outcome.started_ns;
    operation.traced->span.ended_ns = outcome.ended_ns;
    if (outcome.kind == OPERATION_DONE)
      trace_add(operation.traced->trace, &operation.traced->span);
    trace_drop(operation.traced->trace);
    free(operation.traced);
  }
  outcome.worker = worker;
  if (operation.done)
    operation.done(operation.context, &outcome);
}

static bool take_outcomes(struct worker *worker, const Hd__Outcomes *outcomes) {
  const Hd__Failure *failure = outcomes->failure;
  size_t successes = outcomes->n_times / 2;
  bool fault = failure && failure->kind == HD__FAILURE__KIND__FAULTED;
  if (worker->fault || successes + (failure && !fault) > worker_operation_count(worker))
    return false;
  if (worker->output)
    helper_drain_output(&worker->helper);

  if (outcomes->cache_damaged)
    distrust_driver_files(worker);
  if (outcomes->loaded || (failure && !fault))
    helper_forget_stderr_tail(&worker->helper);

  uint64_t now = clock_now();
  for (size_t i = 0; i < successes; i++) {
    uint64_t ended = MIN(outcomes->times[2 * i + 1], now);
    uint64_t started = MIN(MAX(outcomes->times[2 * i], worker->since), ended);
    uint64_t copy_back_ns = i < outcomes->n_copy_back_ns ? outcomes->copy_back_ns[i] : 0;
    bool last = i + 1 == successes;
    if (!(last && outcomes->loaded))
      device_note_busy(worker->device, started, ended);
    finish_operation(worker, (struct outcome){.kind = OPERATION_DONE,
                                              .started_ns = started,
                                              .ended_ns = ended,
                                              .copy_back_ns = MIN(copy_back_ns, ended - started),
                                              .loaded = last ? outcomes->loaded : NULL,
                                              .progress = last ? outcomes->progress : NULL,
                                              .answer = last ? outcomes->answer : NULL,
                                              .sub_groups = last ? outcomes->sub_groups : NULL});
  }
  if (fault) {
    /* Its other threads may still be writing, so the rest waits until it is gone. */
    worker->fault = must(arena_clone(&worker->arena, &failure->base));
    helper_kill(&worker->helper);
  } else if (failure) {
    bool conflict = failure->kind == HD__FAILURE__KIND__CONFLICT;
    bool sound = failure->status > HD__STATUS__OK && failure->status < HD__STATUS__PENDING;
    finish_operation(worker,
                     (struct outcome){.kind = conflict ? OPERATION_CONFLICT : OPERATION_REFUSED,
                                      .status = sound ? failure->status : HD__STATUS__DEVICE_FAILED,
                                      .message = failure->message});
  }
  return true;
}

static void take_ready(struct worker *worker, const Hd__Ready *ready) {
  if (ready->n_devices == 1 && device_confirm(worker->device, ready->devices[0])) {
    worker->identity = must(arena_string(&worker->arena, worker->device->identity));
    worker->ready = true;
    device_set_failure(worker->device, NULL);
  } else {
    const char *failure = *ready->failure ? ready->failure : DEVICES_CHANGED;
    device_set_failure(worker->device, failure);
    worker->device->worker_deaths++;
    worker_kill(worker, failure);
  }
}

static bool received(struct helper *helper, void *any) {
  struct worker *worker = CONTAINER_OF(helper, struct worker, helper);
  const Hd__FromWorker *message = any;
  if (message->body_case == HD__FROM_WORKER__BODY_OUTCOMES)
    return take_outcomes(worker, message->outcomes);
  if (message->body_case == HD__FROM_WORKER__BODY_HALTED ||
      message->body_case == HD__FROM_WORKER__BODY_SAVED)
    return worker->callbacks->rescue_message(worker, message);
  if (message->body_case == HD__FROM_WORKER__BODY_POLLED) {
    worker->polling = false;
    return true;
  }
  if (message->body_case == HD__FROM_WORKER__BODY_BUILDING) {
    worker->building = message->building && worker_has_operations(worker);
    return true;
  }
  if (message->body_case != HD__FROM_WORKER__BODY_READY || worker->ready)
    return false;
  take_ready(worker, message->ready);
  return true;
}

static bool printed(struct helper *helper, const uint8_t *text, size_t length) {
  struct worker *worker = CONTAINER_OF(helper, struct worker, helper);
  if (worker->output)
    worker->output->write(worker->output, text, length);
  return !worker_output_congested(worker);
}

static char *describe_death(const struct worker *worker, int wait_status) {
  const Hd__Failure *fault = worker->fault;
  if (fault && fault->signal) {
    AUTO_FREE char *name = helper_describe_signal((int)fault->signal);
    AUTO_FREE char *words = helper_describe_stderr_tail(&worker->helper);
    return xformat("it crashed with %s%s", name, fault->signal == SIGABRT ? words : "");
  }
  if (fault && (*fault->message || !worker->end_reason))
    return xstrdup(fault->message);
  if (worker->end_reason)
    return xstrdup(worker->end_reason);
  /* The worker reports any other segmentation fault itself, but for that it needs a stack. */
  if (worker->turns && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGSEGV)
    return xstrdup("it crashed with SIGSEGV, most likely because its private arrays are too large "
                   "for the stack; make them smaller, or use smaller groups");
  AUTO_FREE char *how = helper_describe_exit(&worker->helper, wait_status);
  return xformat("the worker for device %u %s", worker->device->id, how);
}

/* Whether a damaged file of the driver's may be what ended the worker. The other usual cause is an
 * ordinary kernel's bad access, which says nothing about those files. */
static bool may_have_choked_on_cache(const struct worker *worker, int wait_status) {
  const Hd__Failure *fault = worker->fault;
  int signal_number = fault                      ? (int)fault->signal
                      : WIFSIGNALED(wait_status) ? WTERMSIG(wait_status)
                                                 : 0;
  if (signal_number == SIGKILL || signal_number == SIGTERM || (fault && !signal_number))
    return false;
  bool in_kernel = worker_operation_count(worker) &&
                   operation_at(worker, 0)->kind == HD__ORDER__BODY_RUN && (!fault || fault->begun);
  return !in_kernel || signal_number != SIGSEGV;
}

static void note_death(struct worker *worker, const char *message, int wait_status) {
  struct log_subject subject = {worker->user->uid, worker->device->id, worker->helper.pid};
  log_entry(LOG_WARNING, &subject, "worker %d of user %u ended: %s", subject.worker, subject.user,
            message);
  worker->device->worker_deaths++;
  if (!may_have_choked_on_cache(worker, wait_status))
    return;
  distrust_driver_files(worker);
  for (const struct loaded_program *program = worker->programs; program; program = program->hh.next)
    cache_suspect_binary(&worker->user->cache, program->id);
}

static void fail_operations(struct worker *worker, const char *message, int wait_status) {
  int signal_number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
  const Hd__Failure *fault = worker->fault;
  bool by_daemon = worker->helper.killed || worker->end_reason;
  struct outcome outcome = {.status = HD__STATUS__DEVICE_FAILED,
                            .message = message,
                            .blameless = !by_daemon &&
                                         (signal_number == SIGKILL || signal_number == SIGTERM),
                            .fault_memory = fault ? fault->memory : 0,
                            .fault_offset = fault ? fault->offset : 0};
  size_t begun = fault ? fault->begun : worker_operation_count(worker);
  /* A process that ends by itself does so in the operation under way, and a lone operation must be
   * that. */
  bool culprit_known =
      fault || (!by_daemon && !outcome.blameless && worker_operation_count(worker) == 1);
  for (size_t i = 0; worker_operation_count(worker); i++) {
    outcome.kind = i >= begun                ? OPERATION_UNSTARTED
                   : i == 0 && culprit_known ? OPERATION_FAULTED
                                             : OPERATION_LOST;
    finish_operation(worker, outcome);
    outcome.fault_memory = 0;
  }
}

static void exited(struct helper *helper, int wait_status) {
  struct worker *worker = CONTAINER_OF(helper, struct worker, helper);
  AUTO_FREE char *message = describe_death(worker, wait_status);
  worker->dead = true;
  if (!worker->end_reason)
    note_death(worker, message, wait_status);
  if (!worker->ready && (!worker->end_reason || loop_now >= worker->since + WORKER_START_LIMIT))
    device_set_failure(worker->device, message);

  worker->callbacks->died(worker);
  fail_operations(worker, message, wait_status);
  worker->callbacks->gone(worker, message);
  if (worker_worn_out(worker))
    cache_trim(&worker->user->cache);

  DL_DELETE(worker->device->workers, worker);
  worker->device->worker_count--;
  HASH_CLEAR(hh, worker->programs);
  bytes_free(&worker->operations);
  arena_free(&worker->arena);
  free(worker);
}

void worker_send_start(struct helper *helper, const struct device *device, const char *scratch) {
  Hd__Start start = HD__START__INIT;
  start.scratch = (char *)scratch;
  start.require_sandbox = config_shared();
  start.network = config.remote_devices;
  if (config.readable)
    start.extra_readable = config.readable;
  start.discover = !device;
  if (device) {
    start.device = device->discovery_index;
    start.n_cores = device->core_count;
    start.cores = device->cores;
  }
  Hd__Order order = ORDER(START, start, &start);
  helper_send(helper, &order.base, -1);
}

struct worker *worker_start(struct device *device, struct user *user,
                            const struct worker_callbacks *callbacks, struct problem *problem) {
  static const struct helper_class class = {WORKER_PROGRAM, &hd__from_worker__descriptor, received,
                                            printed, exited};
  static uint64_t last_serial;
  if (!cache_refresh(&user->cache)) {
    problem_set(problem, HD__STATUS__SYSTEM, "cannot write to the cache in %s: %m",
                user->cache.directory);
    return NULL;
  }
  struct worker *worker = xalloc(1, sizeof *worker);
  if (!helper_start(&worker->helper, &class, (const char *[]){NULL, NULL})) {
    problem_set(problem, HD__STATUS__SYSTEM, "cannot start " WORKER_PROGRAM ": %m");
    free(worker);
    return NULL;
  }
  worker->callbacks = callbacks;
  worker->device = device;
  worker->user = user;
  worker->serial = ++last_serial;
  worker->since = loop_now;
  worker->next_memory = HD__WORD__FIRST_MEMORY;
  worker->driver_directory = must(arena_string(&worker->arena, user->cache.driver_directory));
  DL_APPEND(device->workers, worker);
  device->worker_count++;
  device->worker_starts++;
  worker_send_start(&worker->helper, device, worker->driver_directory);
  return worker;
}
