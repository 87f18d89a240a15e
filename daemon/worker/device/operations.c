#include "daemon/worker/device/operations.h"

#include "daemon/worker/device/memory.h"
#include "proto/base/alloc.h"
#include "proto/base/array.h"
#include "proto/base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Fixed, so that the fault handler never sees it move. */
enum { MAX_PENDING = 1024 };

static struct {
  struct uplink *link;
  const struct device *device;
  struct {
    cl_event first; /* NULL for an untimed operation, whose `last` is the marker after its series */
    cl_event last;
    cl_event computed; /* NULL unless copies follow it */
  } items[MAX_PENDING];
  atomic_size_t count;
  uint64_t since; /* when the oldest was added, or the one before it was reported */
  size_t untimed; /* operations at the end that have no event yet */
  atomic_bool
      partial; /* the operation after these has enqueued a command, and has not been added */
  atomic_bool cache_damaged;
  uint64_t times[2 * MAX_PENDING];
  uint64_t copy_back_ns[MAX_PENDING];
} pending;

/* The main thread holds this at all times, except while it waits for the device. */
static pthread_mutex_t control = PTHREAD_MUTEX_INITIALIZER;

/* Set by the thread that makes the last report. Threads that fault after that wait for the exit. */
static atomic_flag ending = ATOMIC_FLAG_INIT;

static bool send_results(size_t successes, Hd__Outcomes outcomes) {
  outcomes.n_times = 2 * successes;
  outcomes.times = pending.times;
  outcomes.cache_damaged = atomic_exchange(&pending.cache_damaged, false);
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_OUTCOMES;
  message.outcomes = &outcomes;
  return uplink_send(pending.link, &message.base);
}

static void send_outcomes(size_t successes, Hd__Failure *failure) {
  Hd__Outcomes outcomes = HD__OUTCOMES__INIT;
  outcomes.failure = failure;
  send_results(successes, outcomes);
}

static uint64_t device_time(cl_event event, cl_profiling_info what) {
  cl_ulong time = 0;
  clGetEventProfilingInfo(event, what, sizeof time, &time, NULL);
  return time;
}

/* A device has a clock of its own. An operation has ended by now, so the least difference seen
 * lately ties the two together, however late this operation was looked at. */
static uint64_t on_host_clock(uint64_t device_end, uint64_t now) {
  enum { DRIFT = 4096 }; /* the clocks part by less than one in this many */
  static int64_t difference;
  static uint64_t tied_at;
  int64_t seen = (int64_t)(now - device_end);
  difference = tied_at ? MIN(seen, difference + (int64_t)((now - tied_at) / DRIFT)) : seen;
  tied_at = now;
  return device_end + (uint64_t)difference;
}

/* Without a clock on the device, the operations share the time that they have been pending. */
static void estimate_times(size_t count, uint64_t now) {
  for (size_t i = 0; i < count; i++) {
    pending.times[2 * i] = pending.since;
    pending.times[2 * i + 1] = pending.since += (now - pending.since) / (count - i);
  }
}

static void record_times(size_t count) {
  uint64_t now = clock_now();
  if (pending.device->lacks_clock) {
    estimate_times(count, now);
    return;
  }
  for (size_t i = 0; i < count;) {
    size_t end = i + 1;
    while (end < count && pending.items[end].last == pending.items[i].last)
      end++;
    uint64_t ended = device_time(pending.items[i].last, CL_PROFILING_COMMAND_END);
    uint64_t started = i ? MIN(pending.times[2 * i - 1], ended) : ended;
    if (pending.items[i].first)
      started = MIN(device_time(pending.items[i].first, CL_PROFILING_COMMAND_START), ended);
    for (uint64_t each = (ended - started) / (end - i); i < end; i++) {
      pending.times[2 * i] = started;
      pending.times[2 * i + 1] = started += each;
    }
  }
  uint64_t device_now = count ? pending.times[2 * count - 1] : 0;
  now = device_now ? on_host_clock(device_now, now) : now;
  for (size_t i = 0; i < 2 * count; i++)
    pending.times[i] = now - MIN(device_now - MIN(pending.times[i], device_now), now);
}

static Hd__Outcomes copy_back_times(size_t count) {
  Hd__Outcomes outcomes = HD__OUTCOMES__INIT;
  outcomes.copy_back_ns = pending.copy_back_ns;
  for (size_t i = 0; i < count; i++) {
    pending.copy_back_ns[i] = 0;
    if (!pending.items[i].computed)
      continue;
    uint64_t computed = device_time(pending.items[i].computed, CL_PROFILING_COMMAND_END);
    uint64_t copied = device_time(pending.items[i].last, CL_PROFILING_COMMAND_END);
    pending.copy_back_ns[i] = copied - MIN(computed, copied);
    outcomes.n_copy_back_ns = i + 1;
  }
  return outcomes;
}

static cl_int status_of(cl_event event) {
  cl_int status = CL_INVALID_EVENT;
  clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return status;
}

static size_t count_successes(size_t count) {
  size_t successes = 0;
  while (successes < count && status_of(pending.items[successes].last) == CL_COMPLETE)
    successes++;
  return successes;
}

/* Whether an operation has begun, given that an earlier one has not succeeded. */
static bool later_one_has_begun(size_t index, bool previous_has_begun) {
  cl_event previous = pending.items[index - 1].last;
  if (previous_has_begun && previous == pending.items[index].last)
    return true;
  cl_int status = status_of(pending.items[index].first);
  return status == CL_RUNNING || status == CL_COMPLETE || status_of(previous) == CL_COMPLETE;
}

/* Counts the operations from the first that has not succeeded to the last that may have begun. The
 * device goes on with its queue until the process is gone, so call memory_freeze() first: an
 * operation that is then seen not to have begun can never change the host's buffers. */
static uint32_t count_begun(size_t successes, size_t count) {
  size_t end = MIN(successes + 1, count);
  for (size_t i = end; i < count; i++)
    if (later_one_has_begun(i, i == end))
      end = i + 1;
  return (uint32_t)(end - successes) + (end == count && pending.partial);
}

static void begin_last_report(void) {
  while (atomic_flag_test_and_set(&ending))
    pause();
}

/* A driver's thread can crash on an operation before the main thread has recorded that operation.
 * The main thread may never come to wait, so this gives it only a moment. */
static void let_main_thread_catch_up(void) {
  uint64_t until = clock_now() + 200 * MILLISECOND;
  while (gettid() != getpid() && pthread_mutex_trylock(&control) != 0 && clock_now() < until)
    nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
}

static _Noreturn void report_fault(size_t successes, Hd__Failure *failure) {
  failure->kind = HD__FAILURE__KIND__FAULTED;
  failure->status = HD__STATUS__DEVICE_FAILED;
  record_times(successes);
  send_outcomes(successes, failure);
  _exit(EXIT_FAILURE);
}

/* This calls the driver, which is not safe in a handler. A thread that faults in a kernel holds
 * none of its locks, though, and if one faults elsewhere the alarm ends the process, unreported. */
static void on_fault(int signal_number, siginfo_t *info, void *context) {
  (void)context;
  begin_last_report();
  signal(SIGALRM, SIG_DFL);
  alarm(2);
  let_main_thread_catch_up();
  memory_freeze();

  Hd__Failure failure = HD__FAILURE__INIT;
  failure.signal = (uint32_t)signal_number;
  if (signal_number == SIGSEGV)
    failure.memory = memory_guarding(info->si_addr, &failure.offset);
  size_t count = pending.count;
  size_t successes = count_successes(count);
  /* PoCL loads a kernel's code from its cache just before it runs it, and may crash on that. */
  bool preparing = successes < count && !failure.memory &&
                   status_of(pending.items[successes].first) > CL_RUNNING;
  failure.begun = preparing ? 0 : MAX(count_begun(successes, count), 1);
  report_fault(successes, &failure);
}

void operations_watch_for_faults(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  for (size_t i = 0; i < COUNT(faults); i++)
    sigaction(faults[i], &action, NULL);
}

void operations_init(struct uplink *link, const struct device *device) {
  pending.link = link;
  pending.device = device;
  pthread_mutex_lock(&control);
  operations_watch_for_faults();
}

/* Reports the oldest operations, which the driver has been waited for with the result `error`. */
static void retire(size_t count, cl_int error) {
  size_t successes = count_successes(count);
  if (error || successes < count) {
    begin_last_report();
    memory_freeze();
    successes = MIN(successes, count - 1);
    error = error ? error : status_of(pending.items[successes].last);
    Hd__Failure failure = HD__FAILURE__INIT;
    failure.message =
        xformat("the device faulted with %s (%d), which an access out of bounds causes",
                device_error_name(error), error);
    failure.begun = count_begun(successes, pending.count);
    report_fault(successes, &failure);
  }

  record_times(count);
  size_t left = pending.count - count;
  pending.count = 0;
  send_results(count, copy_back_times(count));
  for (size_t i = 0; i < count; i++) {
    if (pending.items[i].computed && pending.items[i].computed != pending.items[i].first)
      clReleaseEvent(pending.items[i].computed);
    if (pending.items[i].first && pending.items[i].first != pending.items[i].last)
      clReleaseEvent(pending.items[i].first);
    if (i + 1 == count || pending.items[i].last != pending.items[i + 1].last)
      clReleaseEvent(pending.items[i].last);
  }
  memmove(pending.items, pending.items + count, left * sizeof *pending.items);
  pending.count = left;
}

/* If there is no marker to be had, the series has no event, and counts as failed. */
void operations_end_untimed_series(void) {
  cl_event marker = NULL;
  if (pending.untimed)
    clEnqueueMarkerWithWaitList(pending.device->queue, 0, NULL, &marker);
  for (; pending.untimed; pending.untimed--)
    pending.items[pending.count - pending.untimed].last = marker;
}

void operations_add_untimed(void) {
  pending.untimed++;
  operations_add(NULL, NULL);
}

void operations_finish(void) {
  if (!pending.count)
    return;
  operations_end_untimed_series();
  pthread_mutex_unlock(&control);
  cl_int error = device_finish(pending.device);
  pthread_mutex_lock(&control);
  (void)fflush(stdout); /* NVIDIA's printf goes through stdio */
  retire(pending.count, error);
}

void operations_add(device_event first, device_event last) {
  operations_add_with_copy_back(first, NULL, last);
}

void operations_add_with_copy_back(device_event first, device_event computed, device_event copied) {
  if (!pending.count && pending.device->lacks_clock)
    pending.since = clock_now();
  pending.items[pending.count].first = first;
  pending.items[pending.count].computed = computed;
  pending.items[pending.count].last = copied;
  pending.count++;
  pending.partial = false;
  if (pending.count == MAX_PENDING)
    operations_finish();
}

bool operations_enqueued(device_error error, const char *action) {
  if (device_succeeded(error, action))
    pending.partial = true;
  if (!error || !pending.partial)
    return !error;
  Hd__Failure failure = last_error_get();
  operations_finish();
  failure.begun = 1;
  report_fault(0, &failure);
}

bool operations_report_results(uint64_t started_ns, const Hd__Outcomes *results) {
  pending.times[0] = started_ns;
  pending.times[1] = clock_now();
  return send_results(1, *results);
}

bool operations_report_done(uint64_t started_ns, Hd__Loaded *loaded) {
  Hd__Outcomes results = HD__OUTCOMES__INIT;
  results.loaded = loaded;
  return operations_report_results(started_ns, &results);
}

void operations_report_failure(Hd__Failure *failure) {
  operations_finish();
  send_outcomes(0, failure);
}

void operations_report_building(bool building) {
  Hd__FromWorker message = HD__FROM_WORKER__INIT;
  message.body_case = HD__FROM_WORKER__BODY_BUILDING;
  message.building = building;
  uplink_send(pending.link, &message.base);
}

void operations_note_damaged_cache(void) {
  pending.cache_damaged = true;
}

void operations_take_over(void) {
  pthread_mutex_lock(&control);
}

void operations_hand_back(void) {
  pthread_mutex_unlock(&control);
}

void operations_report_ended(bool for_good) {
  /* The main thread expects to find something pending when its wait ends, so leave it the last. */
  size_t ended = count_successes(pending.count);
  while (!for_good && ended &&
         pending.items[ended - 1].last == pending.items[pending.count - 1].last)
    ended--;
  if (ended)
    retire(ended, CL_SUCCESS);
}

void operations_quit(void) {
  operations_watch_for_faults();
  begin_last_report();
  memory_freeze();
  size_t successes = count_successes(pending.count);
  Hd__Failure failure = HD__FAILURE__INIT;
  failure.begun = count_begun(successes, pending.count);
  report_fault(successes, &failure);
}
