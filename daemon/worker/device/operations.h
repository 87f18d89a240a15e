/* Keeps track of the operations that the driver is working on, and reports their outcomes to the
 * daemon. An operation is an order that has an outcome, such as a launch, a transfer or a build;
 * see worker.proto. Each gets exactly one, in the order in which they came.
 *
 * An operation on the device is enqueued and added here with its events, and the worker goes on to
 * the next order without waiting. operations_finish() waits once for all of them, and reports them
 * in one message. An operation that runs on the host, or waits for the device by itself, calls
 * operations_finish() first so that the order is kept, and then reports its own outcome.
 *
 * If a kernel crashes the process or faults on the device, a last report says which operations
 * succeeded, and how many of the rest may have begun. The daemon takes only the outputs of those to
 * be damaged. The process then ends. */
#pragma once

#include "daemon/common/uplink.h"
#include "daemon/worker/device/device.h"

/* Keeps both pointers, and arranges for a crash to be reported as a fault of the operation that is
 * under way. */
void operations_init(struct uplink *link, const struct device *device);

/* Drivers replace signal handlers when they compile, so call this after a build. */
void operations_watch_for_faults(void);

/* Adds an operation that runs from the start of one event to the end of another, which may be the
 * same. Takes over both. */
void operations_add(device_event first, device_event last);

/* Adds a launch that ends with `computed`, which may be `first`, and whose images have been copied
 * back at the end of `copied`. Takes over all three. */
void operations_add_with_copy_back(device_event first, device_event computed, device_event copied);

/* Adds a launch that has no event. A series of these shares the event of one marker, which
 * operations_end_untimed_series() enqueues. Call that before any other kind of operation. */
void operations_add_untimed(void);
void operations_end_untimed_series(void);

/* Takes the result of enqueueing each command of an operation that has several. If the first fails,
 * this returns false, and nothing has changed. A later failure leaves the operation half run, so it
 * is reported as a fault and ends the process. */
bool operations_enqueued(device_error error, const char *action);

/* Waits for the operations that have been added, and reports them. If one has failed, that ends the
 * process: a fault leaves an NVIDIA context, and the whole process, unusable. */
void operations_finish(void);

/* Reports an operation that has run on the host from `started_ns` until now, after
 * operations_finish(). `loaded` may be NULL. False if the report is too large. */
bool operations_report_done(uint64_t started_ns, Hd__Loaded *loaded);

/* The same, with any results: this adds the times to them. */
bool operations_report_results(uint64_t started_ns, const Hd__Outcomes *results);

/* Finishes the earlier operations, and then reports that the current one has failed. */
void operations_report_failure(Hd__Failure *failure);

/* Tells the daemon that the current operation starts or ends a build, which may take long. */
void operations_report_building(bool building);

/* Tells the daemon, with the next outcome, that the driver's cache has a damaged file. */
void operations_note_damaged_cache(void);

/* ---- For rescue.h ---- */

/* Lets another thread take over from the main one. Returns once the main thread is waiting for the
 * device, where it then stays until operations_hand_back(). */
void operations_take_over(void);
void operations_hand_back(void);

/* Reports the operations that have ended, without waiting for the others. `for_good` says that the
 * main thread will not go on. */
void operations_report_ended(bool for_good);

/* Reports which of the unfinished operations may have begun, and ends the process. */
_Noreturn void operations_quit(void);
