/* The daemon's side of one worker process, which holds an OpenCL context for one user on one
 * device.
 *
 * The daemon sends it orders (worker.proto). An order that gets an answer is an *operation*: a
 * kernel's run, a transfer or a program's loading, for example. The worker does them in order, and
 * reports their outcomes in groups, at each flush. This module keeps the unanswered ones in a
 * queue, and matches the outcomes to them.
 *
 * Every operation's callback runs exactly once, in order, even if the worker dies. The outcome then
 * tells as well as is known whether the operation had begun, from which the caller decides whether
 * to repeat it or to count its outputs as damaged. */
#pragma once

#include "daemon/common/ranges.h"
#include "daemon/common/worker.pb-c.h"
#include "daemon/heddled/clients/trace.h"
#include "daemon/heddled/devices/device.h"
#include "daemon/heddled/loop/helper.h"

#define WORKER_PROGRAM "heddle-worker"
#define WORKER_START_LIMIT (120 * SECOND)

/* How often something is tried whose worker is lost. The second try has a new drivers' directory if
 * the old one is in doubt. A worker that is killed twice over is probably killed for its memory. */
enum { MAX_TRIES = 3 };

/* Initialises an order, as in ORDER(RUN, run, &run). */
#define ORDER(CASE, field, value)                                                                  \
  {                                                                                                \
    .base = PROTOBUF_C_MESSAGE_INIT(&hd__order__descriptor), .body_case = HD__ORDER__BODY_##CASE,  \
    .field = (value)                                                                               \
  }

enum outcome_kind {
  OPERATION_DONE,
  OPERATION_REFUSED,  /* it failed, and changed nothing */
  OPERATION_CONFLICT, /* a fold found bytes that two devices had changed differently */
  /* With these, the worker has died: */
  OPERATION_FAULTED,   /* because of this operation, which may have half run */
  OPERATION_UNSTARTED, /* before this operation began */
  OPERATION_LOST,      /* for some other reason; any part of this operation may have run */
};

struct outcome {
  enum outcome_kind kind;
  struct worker *worker;
  Hd__Status status;
  const char *message;
  uint64_t started_ns;
  uint64_t ended_ns;
  uint64_t copy_back_ns; /* the part of that time that went to copying images back */
  const Hd__Loaded *loaded;
  const Hd__Progress *progress;
  const Hd__Answer *answer;
  const Hd__SubGroupAnswer *sub_groups;
  bool blameless; /* the worker was killed from outside, so the operation may work elsewhere */
  uint64_t fault_memory; /* whose guard pages were hit, or 0 */
  int64_t fault_offset;
};

static inline bool outcome_may_have_run(const struct outcome *outcome) {
  return outcome->kind == OPERATION_FAULTED || outcome->kind == OPERATION_LOST;
}

typedef void operation_callback(void *context, const struct outcome *outcome);

enum program_state { PROGRAM_ABSENT, PROGRAM_LOADING, PROGRAM_LOADED };

/* Where the text that a kernel prints goes. */
struct output_sink {
  void (*write)(struct output_sink *sink, const uint8_t *text, size_t length);
  /* Whether its reader is behind. The worker's output is then left unread, so the kernel waits. */
  bool (*congested)(const struct output_sink *sink);
};

/* How a worker tells the layers above of what happens outside its operations. */
struct worker_callbacks {
  /* Takes a `halted` or a `saved`. Returns false if the message was not expected. */
  bool (*rescue_message)(struct worker *worker, const Hd__FromWorker *message);
  /* The process has died. Its unfinished operations fail next. */
  void (*died)(struct worker *worker);
  /* They have failed. The worker is freed after this call, so nothing may still point to it. */
  void (*gone)(struct worker *worker, const char *cause);
};

struct worker {
  struct helper helper;
  const struct worker_callbacks *callbacks;
  struct device *device;
  struct user *user;
  uint64_t serial;
  char *driver_directory;
  char *identity;
  bool ready;
  bool dead;
  char *end_reason; /* why it was killed, or could not start */
  bool past_limit;  /* that was for an operation's time or memory, so another try is no use */
  bool building;    /* its oldest operation has the driver building a resumable form */
  Hd__Failure *fault;
  bool polling; /* it has yet to answer the poll of `polled_at` */
  uint64_t polled_at;
  struct rescue *rescue; /* NULL unless it is being ended that way */
  struct arena arena;

  struct bytes operations;
  size_t unflushed;      /* how many of the last operations have no flush after them */
  size_t kernels;        /* how many of the operations are Runs */
  uint64_t allowance_ns; /* the sum over the operations; see deadline.h */
  uint64_t answered_at;  /* since when the oldest has been waited for, or 0 if not yet known */
  uint64_t overdue_at;   /* when that operation was found to be late, or 0 */
  uint64_t next_memory;
  struct replica *replicas;
  uint64_t copy_bytes; /* in its device copies of buffers */
  struct loaded_program *programs;
  bool had_variables;         /* a program with program-scope variables has run in it */
  struct output_sink *output; /* NULL unless a kernel that prints is under way */

  /* These belong to pool/pool.c. */
  struct worker_slot *slot;
  uint64_t since; /* when it was started, assigned or freed */
  bool draining;  /* its owner must give it up */
  bool writing_back;
  unsigned pins;            /* how many jobs have state in it; see `struct pin` */
  unsigned indefinite_pins; /* how many of those may stop, and so keep it for any time */

  /* These belong to pool/turns.c. Its unfinished turns are all of one queue, and form one failure
   * group. */
  struct turn *turns;
  const struct queue_view *queue;
  uint64_t failure_group;
  uint64_t contended_pass; /* when another queue last found it taken */

  struct worker *prev, *next;
};

/* Sends a new process its first order: to open that device, or to list them all if it is NULL. */
void worker_send_start(struct helper *helper, const struct device *device, const char *scratch);

/* Returns NULL, with the problem set, if there is no process to be had. */
struct worker *worker_start(struct device *device, struct user *user,
                            const struct worker_callbacks *callbacks, struct problem *problem);

/* Sends an operation. `done` is called with its outcome, and may be NULL. */
void worker_send(struct worker *worker, const Hd__Order *order, operation_callback *done,
                 void *context);

/* Records the last operation in the tag's trace, when it succeeds. */
void worker_trace(struct worker *worker, struct trace_tag tag, Hd__Span__Kind kind,
                  struct range range);

/* Asks for the outcomes of the operations so far. The end of each pass does this too. */
void worker_flush(struct worker *worker);
size_t worker_operation_count(const struct worker *worker);
bool worker_has_operations(const struct worker *worker);

/* Whether the oldest operation has the context, and is having a resumable form built. */
bool worker_builds_for(const struct worker *worker, const void *context);

/* Whether the oldest operation builds or loads a program. */
bool worker_is_loading(const struct worker *worker);

/* Returns how long the oldest operation may take: NO_LIMIT or more if it has no limit, or if there
 * is none. */
uint64_t worker_operation_limit_ns(const struct worker *worker);

/* Whether it has been killed or is being rescued, and so takes no more work. */
static inline bool worker_is_ending(const struct worker *worker) {
  return worker->helper.killed || worker->rescue;
}

static inline bool worker_output_congested(const struct worker *worker) {
  return worker->output && worker->output->congested(worker->output);
}

/* Has the worker map the memfd, and returns the number by which later orders name that memory. */
uint64_t worker_attach(struct worker *worker, int memfd, uint64_t bytes, bool in_place);
void worker_detach(struct worker *worker, uint64_t memory);

enum program_state worker_program(const struct worker *worker, uint64_t id);
void worker_set_program(struct worker *worker, uint64_t id, enum program_state state);

/* Whether it should not be given to another owner: its driver or the driver's files have changed,
 * or it has loaded many programs, which PoCL never unloads. Or it has had program-scope variables,
 * which PoCL 3.1 keeps with the code, where the next program of the same text would find them. */
bool worker_worn_out(const struct worker *worker);

/* Records why the daemon is ending the worker, unless a reason is known. `reason` completes "the
 * worker was stopped because". */
void worker_set_end_reason(struct worker *worker, const char *reason);
void worker_kill(struct worker *worker, const char *reason);
void workers_kill_all(const char *reason);
