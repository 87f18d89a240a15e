/* Applies a worker's answers about a resumable job to the job: the groups done, the findings, a
 * stop or the end. These are the callbacks of its Begin and its Advances, and their context is its
 * `struct resumable`. A kernel may have damaged the worker, so figures and texts are clamped. */
#pragma once

#include "daemon/heddled/devices/worker.h"

operation_callback progress_of_begin;
operation_callback progress_of_advance;
