/* Checking a launch for bugs while it runs. <heddle.h> includes this file, and its rules hold here.
 * docs/guides/checking.md explains each kind of finding.
 *
 * Point a launch's `check` at a heddle_check_options, and read its job's `check` afterwards.
 * Findings are no failure: such a job ends as HEDDLE_JOB_DONE. A kernel that cannot be instrumented
 * fails its job with HEDDLE_BUILD_FAILED.
 */
#include "../heddle.h"

#ifndef HEDDLE_CHECK_H
#define HEDDLE_CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Kinds ----------------------------------------------------------------------------------- */

typedef enum heddle_finding_kind {
  HEDDLE_FINDING_OUT_OF_BOUNDS = 0,
  HEDDLE_FINDING_MISALIGNED = 1,
  HEDDLE_FINDING_ACCESS_MODE = 2,
  HEDDLE_FINDING_DIVIDE_BY_ZERO = 3,
  HEDDLE_FINDING_RACE = 4,
  HEDDLE_FINDING_BARRIER_DIVERGENCE = 5,
  HEDDLE_FINDING_UNINITIALIZED = 6,
  HEDDLE_FINDING_NAN = 7
} heddle_finding_kind;

/* A set of kinds is a mask of these bits. */
#define HEDDLE_KIND_BIT(kind) (UINT32_C(1) << (kind))
#define HEDDLE_KINDS_ALL UINT32_C(0xff)
#define HEDDLE_KINDS_DEFAULT (HEDDLE_KINDS_ALL & ~HEDDLE_KIND_BIT(HEDDLE_FINDING_NAN))

/* A stable, lower-case name such as "out-of-bounds", or "unknown". */
HEDDLE_API const char *heddle_finding_kind_name(heddle_finding_kind kind);

/* The reverse. The message for any other name lists the kinds. */
HEDDLE_API heddle_status heddle_finding_kind_parse(const char *name, heddle_finding_kind *kind);

/* ---- Asking for a check ---------------------------------------------------------------------- */

/* Hides the findings that match all of its parts. A race matches if either of its lines does. */
typedef struct heddle_suppression {
  uint32_t kinds;     /* at least one */
  uint32_t line;      /* default: any */
  const char *kernel; /* a glob; default: any */
  const char *file;   /* a glob, for the path or a tail of it that follows a slash; default: any */
} heddle_suppression;

/* How a kernel is meant to use a buffer. Any other use is a finding. */
typedef enum heddle_buffer_mode {
  HEDDLE_MODE_READ_WRITE = 0,
  HEDDLE_MODE_READ_ONLY = 1,
  HEDDLE_MODE_WRITE_ONLY = 2
} heddle_buffer_mode;

typedef struct heddle_check_options {
  size_t size;
  uint32_t kinds; /* default: HEDDLE_KINDS_DEFAULT */
  /* Those of the kinds checked whose threads fault, so that the job stops for inspection. */
  uint32_t stop_on;
  /* Nonzero: writes of one same value race too. Races must be among the kinds. */
  uint32_t same_value;
  /* Nonzero, in place of `kinds`: find only what would fault a resumable job, an access outside its
   * object, and go on. It needs no shadow memory. */
  uint32_t faults_only;
  const heddle_suppression *suppressions;
  size_t suppression_count;
  /* By argument index. Arguments past the count are HEDDLE_MODE_READ_WRITE, as all but buffers
   * must be. */
  const heddle_buffer_mode *modes;
  size_t mode_count;
  /* Nonzero: accesses that a warp's lockstep orders are no finding. */
  uint64_t assume_lockstep;
} heddle_check_options;

/* ---- Reports --------------------------------------------------------------------------------- */

typedef struct heddle_source_line {
  const char *function;
  const char *file;
  const char *text; /* without its indentation; "" if it is not known */
  uint32_t line;
} heddle_source_line;

/* A thread, and where it was. */
typedef struct heddle_witness {
  uint64_t thread; /* its id, as in <heddle/inspect.h> */
  uint64_t global_id[3];
  uint64_t local_id[3];
  uint64_t group_id[3];
  size_t depth;                           /* at least 1 */
  const heddle_source_line *const *stack; /* innermost first */
} heddle_witness;

/* All that happened on one line, example->stack[0], with one kind and label. A kernel has at most
 * one finding with the label "lockstep", for all of its lines. */
typedef struct heddle_finding {
  heddle_finding_kind kind;
  const char *label;   /* "same-value" or "lockstep" of a race, "input" of a NaN, or "" */
  const char *message; /* "24 threads wrote out[1000..1023], but out has 1000 floats" */
  uint64_t threads;
  const heddle_witness *example;
  const heddle_witness *other; /* of a race, without its callers; NULL if it is not known */
  size_t line_count;
  const heddle_source_line *const *lines; /* of "lockstep": all that rely on it, by file and line */
} heddle_finding;

/* A `// heddle: allow(KIND)` comment in the kernel or in what it calls. */
typedef struct heddle_allowance {
  heddle_finding_kind kind;
  uint32_t line;
  const char *file;
  bool used;
} heddle_allowance;

struct heddle_check_report {
  size_t finding_count;
  const heddle_finding *const *findings; /* by file, line and kind; none suppressed or allowed */
  uint64_t left_out;                     /* findings past the limit on one launch */
  size_t used_suppression_count;
  const uint32_t *used_suppressions; /* positions in the options' `suppressions`, rising */
  size_t allowance_count;
  const heddle_allowance *const *allowances; /* of the kinds that were checked */
  uint64_t shadow_bytes;                     /* the memory that checking the buffers took */
  const char *incomplete;                    /* why findings may have been missed, or "" */
};

#ifdef __cplusplus
}
#endif

#endif
