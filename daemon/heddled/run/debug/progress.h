/* What a worker's reports on a resumable job mean for the job. The context is its resumable part.
 */
#pragma once

#include "daemon/heddled/devices/worker.h"

operation_callback progress_of_begin;
operation_callback progress_of_advance;
