/* Steps that have been handed to the driver, and the reporting of outcomes, in order. */
#pragma once

#include "daemon/base/uplink.h"
#include "daemon/worker/opencl.h"

/* Keeps both pointers, and arranges for a crash to be reported as a fault of the step under way. */
void steps_init(struct uplink *link, const struct opencl *cl);

/* Drivers replace signal handlers when they compile, so call this after a build. */
void steps_watch_for_faults(void);

/* Comes before each step. Steps that overlap never run beside ones that do not. */
void steps_prepare(bool overlap, bool untimed);

/* Where the step goes. Those that overlap take the two queues in turn: NVIDIA's out-of-order queue
 * runs one kernel at a time. */
cl_command_queue steps_queue(void);

/* A step that runs from the start of one event to the end of another, which may be the same. Takes
 * over both. */
void steps_add(cl_event first, cl_event last);

/* A launch that ends with `computed`, which may be `first`, and whose images have been copied back
 * at the end of `copied`. Takes over all three. */
void steps_add_with_copy_back(cl_event first, cl_event computed, cl_event copied);

void steps_add_untimed(void);

/* cl_succeeded() for a step of several commands. Once `first` has been enqueued, a refusal would
 * deny that anything ran, so an error is a fault and ends the process. */
bool steps_may_go_on(cl_int error, cl_event first, const char *action);

/* Waits for the steps added, and reports them. If one failed, that ends the process: a fault leaves
 * an NVIDIA context, and the whole process, unusable. */
void steps_finish(void);

/* Reports a step that ran on the host from `started_ns` until now, after steps_finish(). `loaded`
 * may be NULL. False if the report is too large. */
bool steps_report_done(uint64_t started_ns, Hd__Loaded *loaded);

/* The same, with whatever `results` has beside times. */
bool steps_report_results(uint64_t started_ns, const Hd__Outcomes *results);

void steps_report_failure(Hd__Failure *failure);
