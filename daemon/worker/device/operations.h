/* Steps that have been handed to the driver, and the reporting of outcomes, in order. */
#pragma once

#include "daemon/common/uplink.h"
#include "daemon/worker/device/discovery.h"

/* Keeps both pointers, and arranges for a crash to be reported as a fault of the step under way. */
void steps_init(struct uplink *link, const struct opencl *cl);

/* Drivers replace signal handlers when they compile, so call this after a build. */
void steps_watch_for_faults(void);

/* Comes before each step that is not an untimed launch. */
void steps_end_untimed_row(void);

/* A step that runs from the start of one event to the end of another, which may be the same. Takes
 * over both. */
void steps_add(cl_event first, cl_event last);

/* A launch that ends with `computed`, which may be `first`, and whose images have been copied back
 * at the end of `copied`. Takes over all three. */
void steps_add_with_copy_back(cl_event first, cl_event computed, cl_event copied);

void steps_add_untimed(void);

/* Takes the result of enqueueing each command of a step that has several. If the first fails, the
 * step is refused. A later failure leaves the step half run, so it is a fault and ends the process.
 */
bool steps_enqueued(cl_int error, const char *action);

/* Waits for the steps added, and reports them. If one failed, that ends the process: a fault leaves
 * an NVIDIA context, and the whole process, unusable. */
void steps_finish(void);

/* Reports a step that ran on the host from `started_ns` until now, after steps_finish(). `loaded`
 * may be NULL. False if the report is too large. */
bool steps_report_done(uint64_t started_ns, Hd__Loaded *loaded);

/* The same, with whatever `results` has beside times. */
bool steps_report_results(uint64_t started_ns, const Hd__Outcomes *results);

void steps_report_failure(Hd__Failure *failure);

/* Tells the daemon, with the next outcome, that the driver's cache has a damaged file. */
void steps_note_damaged_cache(void);

/* Lets another thread take over from the main one. Returns once the main thread is waiting for the
 * device, where it then stays until steps_hand_back(). */
void steps_take_over(void);
void steps_hand_back(void);

/* Reports the steps that have ended, without waiting for the others. `for_good` says that
 * the main thread will not go on. */
void steps_report_ended(bool for_good);

/* Reports which of the unfinished steps may have begun, and ends the process. */
_Noreturn void steps_quit(void);
