/* Every bundled kernel, run through Heddle in a row's own way, beside plain OpenCL or Oclgrind. */
#pragma once

#include "bundled.h"
#include "report.h"
#include "rows.h"

/* A job on the device that is being measured. */
struct bundled_job open_on_bench(const struct bench *bench, const struct bundled *bundled);

/* A contender's sample, whose context is a bundled_job. */
typedef double job_sample(void *job);

/* These check the results, and report each kernel and then `means`, whose figures they fill in. */
void compare_with_native(const struct bench *bench, job_sample *sample, struct result means);
/* `command` is "oclgrind" and its options, and ends with NULL. */
void compare_with_oclgrind(const struct bench *bench, job_sample *sample,
                           const char *const *command, struct result means);
