#include "daemon/worker/device/operations.h"

#include "daemon/worker/device/memory.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Fixed, so that the fault handler never sees it move. */
enum { MAX_STEPS = 1024 };

static struct {
  struct uplink *link;
  const struct opencl *cl;
  struct {
    cl_event first; /* NULL for an untimed step, whose `last` is the marker after its row */
    cl_event last;
    cl_event computed; /* NULL unless copies follow it */
  } steps[MAX_STEPS];
  atomic_size_t count;
  size_t untimed;      /* steps at the end that have no event yet */
  atomic_bool partial; /* the step after these has enqueued a command, and has not been added */
  atomic_bool cache_damaged;
  uint64_t times[2 * MAX_STEPS];
  uint64_t copy_back_ns[MAX_STEPS];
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

/* A device has a clock of its own. A step has ended by now, so the least difference seen lately
 * ties the two together, however late this step was looked at. */
static uint64_t on_host_clock(uint64_t device_end, uint64_t now) {
  enum { DRIFT = 4096 }; /* the clocks part by less than one in this many */
  static int64_t difference;
  static uint64_t tied_at;
  int64_t seen = (int64_t)(now - device_end);
  difference = tied_at ? MIN(seen, difference + (int64_t)((now - tied_at) / DRIFT)) : seen;
  tied_at = now;
  return device_end + (uint64_t)difference;
}

static void record_times(size_t count) {
  uint64_t now = clock_now();
  for (size_t i = 0; i < count;) {
    size_t end = i + 1;
    while (end < count && pending.steps[end].last == pending.steps[i].last)
      end++;
    uint64_t ended = device_time(pending.steps[i].last, CL_PROFILING_COMMAND_END);
    uint64_t started = i ? MIN(pending.times[2 * i - 1], ended) : ended;
    if (pending.steps[i].first)
      started = MIN(device_time(pending.steps[i].first, CL_PROFILING_COMMAND_START), ended);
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
    if (!pending.steps[i].computed)
      continue;
    uint64_t computed = device_time(pending.steps[i].computed, CL_PROFILING_COMMAND_END);
    uint64_t copied = device_time(pending.steps[i].last, CL_PROFILING_COMMAND_END);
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
  while (successes < count && status_of(pending.steps[successes].last) == CL_COMPLETE)
    successes++;
  return successes;
}

/* Whether a step has begun, given that an earlier one has not succeeded. */
static bool later_step_has_begun(size_t index, bool previous_has_begun) {
  cl_event previous = pending.steps[index - 1].last;
  if (previous_has_begun && previous == pending.steps[index].last)
    return true;
  cl_int status = status_of(pending.steps[index].first);
  return status == CL_RUNNING || status == CL_COMPLETE || status_of(previous) == CL_COMPLETE;
}

/* Counts the steps from the first that has not succeeded to the last that may have begun. The
 * device goes on with its queue until the process is gone, so call memory_freeze() first: a step
 * that is then seen not to have begun can never change the host's buffers. */
static uint32_t count_begun(size_t successes, size_t count) {
  size_t end = MIN(successes + 1, count);
  for (size_t i = end; i < count; i++)
    if (later_step_has_begun(i, i == end))
      end = i + 1;
  return (uint32_t)(end - successes) + (end == count && pending.partial);
}

static void begin_last_report(void) {
  while (atomic_flag_test_and_set(&ending))
    pause();
}

/* A driver's thread can crash on a step before the main thread has recorded that step. The main
 * thread may never come to wait, so this gives it only a moment. */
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
                   status_of(pending.steps[successes].first) > CL_RUNNING;
  failure.begun = preparing ? 0 : MAX(count_begun(successes, count), 1);
  report_fault(successes, &failure);
}

void steps_watch_for_faults(void) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGABRT};
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
    sigaction(faults[i], &action, NULL);
}

void steps_init(struct uplink *link, const struct opencl *cl) {
  pending.link = link;
  pending.cl = cl;
  pthread_mutex_lock(&control);
  steps_watch_for_faults();
}

/* Reports the oldest steps, which the driver has been waited for with the result `error`. */
static void retire(size_t count, cl_int error) {
  size_t successes = count_successes(count);
  if (error || successes < count) {
    begin_last_report();
    memory_freeze();
    successes = MIN(successes, count - 1);
    error = error ? error : status_of(pending.steps[successes].last);
    Hd__Failure failure = HD__FAILURE__INIT;
    failure.message =
        xformat("the device faulted with %s (%d), which an access out of bounds causes",
                cl_error_name(error), error);
    failure.begun = count_begun(successes, pending.count);
    report_fault(successes, &failure);
  }

  record_times(count);
  size_t left = pending.count - count;
  pending.count = 0;
  send_results(count, copy_back_times(count));
  for (size_t i = 0; i < count; i++) {
    if (pending.steps[i].computed && pending.steps[i].computed != pending.steps[i].first)
      clReleaseEvent(pending.steps[i].computed);
    if (pending.steps[i].first && pending.steps[i].first != pending.steps[i].last)
      clReleaseEvent(pending.steps[i].first);
    if (i + 1 == count || pending.steps[i].last != pending.steps[i + 1].last)
      clReleaseEvent(pending.steps[i].last);
  }
  memmove(pending.steps, pending.steps + count, left * sizeof *pending.steps);
  pending.count = left;
}

/* If there is no marker to be had, the row has no event, and counts as failed. */
void steps_end_untimed_row(void) {
  cl_event marker = NULL;
  if (pending.untimed)
    clEnqueueMarkerWithWaitList(pending.cl->queue, 0, NULL, &marker);
  for (; pending.untimed; pending.untimed--)
    pending.steps[pending.count - pending.untimed].last = marker;
}

void steps_add_untimed(void) {
  pending.untimed++;
  steps_add(NULL, NULL);
}

void steps_finish(void) {
  if (!pending.count)
    return;
  steps_end_untimed_row();
  pthread_mutex_unlock(&control);
  cl_int error = clFinish(pending.cl->queue);
  pthread_mutex_lock(&control);
  (void)fflush(stdout); /* NVIDIA's printf goes through stdio */
  retire(pending.count, error);
}

void steps_add(cl_event first, cl_event last) {
  steps_add_with_copy_back(first, NULL, last);
}

void steps_add_with_copy_back(cl_event first, cl_event computed, cl_event copied) {
  pending.steps[pending.count].first = first;
  pending.steps[pending.count].computed = computed;
  pending.steps[pending.count].last = copied;
  pending.count++;
  pending.partial = false;
  if (pending.count == MAX_STEPS)
    steps_finish();
}

bool steps_enqueued(cl_int error, const char *action) {
  if (cl_succeeded(error, action))
    pending.partial = true;
  if (!error || !pending.partial)
    return !error;
  Hd__Failure failure = refusal_get();
  steps_finish();
  failure.begun = 1;
  report_fault(0, &failure);
}

bool steps_report_results(uint64_t started_ns, const Hd__Outcomes *results) {
  pending.times[0] = started_ns;
  pending.times[1] = clock_now();
  return send_results(1, *results);
}

bool steps_report_done(uint64_t started_ns, Hd__Loaded *loaded) {
  Hd__Outcomes results = HD__OUTCOMES__INIT;
  results.loaded = loaded;
  return steps_report_results(started_ns, &results);
}

void steps_report_failure(Hd__Failure *failure) {
  steps_finish();
  send_outcomes(0, failure);
}

void steps_note_damaged_cache(void) {
  pending.cache_damaged = true;
}

void steps_take_over(void) {
  pthread_mutex_lock(&control);
}

void steps_hand_back(void) {
  pthread_mutex_unlock(&control);
}

void steps_report_ended(bool for_good) {
  /* A main thread that goes on needs a step to report. */
  size_t ended = count_successes(pending.count);
  while (!for_good && ended &&
         pending.steps[ended - 1].last == pending.steps[pending.count - 1].last)
    ended--;
  if (ended)
    retire(ended, CL_SUCCESS);
}

void steps_quit(void) {
  steps_watch_for_faults();
  begin_last_report();
  memory_freeze();
  size_t successes = count_successes(pending.count);
  Hd__Failure failure = HD__FAILURE__INIT;
  failure.begun = count_begun(successes, pending.count);
  report_fault(successes, &failure);
}
