/* The verb run. It parses a request (job/request.h), prepares the kernel (job/launch.h), launches
 * it, and follows the job to its end and its results (job/follow.h). A job that stops instead is
 * left in the daemon, for other commands to inspect and finish (job/job_record.h). */
#include <inttypes.h>

#include "job/follow.h"
#include "job/interrupt.h"
#include "job/job_record.h"
#include "job/launch.h"
#include "job/report.h"
#include "job/stop.h"
#include "job/trace.h"
#include "proto/base/alloc.h"
#include "support/document.h"
#include "support/failure.h"

static bool print_detached(heddle_event *event, enum output_format format) {
  AUTO_RESULT const heddle_job_info *job = NULL;
  if (!library_ok(heddle_event_job(event, &job)))
    return false;
  if (!job->detached) /* the daemon refused it */
    return library_ok(heddle_event_wait(event, HEDDLE_FOREVER));
  AUTO_JSON json_t *document = job_document(job);
  if (format == OUTPUT_JSON)
    document_print(document);
  else
    printf("%" PRIu64 "\n", job->id);
  return true;
}

static bool report(struct request *request, struct followed_job *job, bool waited) {
  const heddle_devices *devices = &request->queue.devices;
  job->split_was_asked = devices->placement == HEDDLE_PLACE_ALL || devices->count > 1;
  bool succeeded = follow_report(job, waited, &request->results);
  if (succeeded && job->state == HEDDLE_JOB_STOPPED) {
    stop_explain_results(job->id, &request->results, true);
    if (request->results.format != OUTPUT_JSON)
      stop_suggest_commands(job->id);
  }
  if (!request->trace.path || job->state == HEDDLE_JOB_CANCELLED)
    return succeeded;
  /* A failed job's timeline is worth having too, but its failure is the one to report. */
  enum exit_status status = failure_status();
  AUTO_FREE char *message = xstrdup(failure_message());
  bool traced = trace_write(job->session->connection, &request->trace);
  if (!succeeded)
    failure_set(status, "%s", message);
  return succeeded && traced;
}

/* The job stays only if it stops. */
static bool run_resumable(struct request *request, struct session *session, heddle_kernel *kernel) {
  struct followed_job job = {session, .on_interrupt = INTERRUPT_CANCELS};
  int signals = -1;
  if (!interrupt_hold(&signals))
    return false;
  bool launched = launch_for_inspection(request, session, kernel, &job.id);
  job.event = session->job_watch;
  bool waited = launched && follow_wait(&job);
  AUTO_RESULT const heddle_job_info *info = NULL;
  bool stays = waited && heddle_event_job(job.event, &info) == HEDDLE_OK && info->stop;
  if (stays)
    waited = stays = job_record_leave(session, job.id, &request->results, NULL);
  if (launched && !stays)
    launch_discard(session, job.id);
  interrupt_release(signals);
  return launched && report(request, &job, waited);
}

static bool run(const struct invocation *invocation) {
  AUTO(request_clear) struct request request = {0};
  AUTO(session_close) struct session session = {0};
  if (!request_parse(invocation, &request))
    return false;
  unsigned flags = (request.launch.detach ? 0U : SESSION_KERNEL_OUTPUT) |
                   (request.trace.path ? SESSION_TRACE : 0U);
  heddle_kernel *kernel = NULL;
  if (!session_open(&session, invocation, flags) || !launch_prepare(&request, &session, &kernel))
    return false;
  if (request.launch.resumable && !request.launch.detach)
    return run_resumable(&request, &session, kernel);

  struct followed_job job = {&session, .on_interrupt = INTERRUPT_CANCELS};
  if (!library_ok(heddle_launch(session.queue, kernel, &request.launch, NULL, &job.event)))
    return false;
  return request.launch.detach ? print_detached(job.event, invocation->format)
                               : report(&request, &job, follow_wait(&job));
}

const struct verb run_verb = {
    .name = "run",
    .summary = "Build a kernel and run it",
    .usage = "FILE KERNEL --global X[,Y[,Z]] [OPTION]... NAME=VALUE...",
    .help = "KERNEL may list variants, as a,b,other.cl:c. The first whose required group size\n"
            "divides the grid runs, or else the one that pads it least.\n"
            "\nThe grid (sizes are decimal, x first; 1024x768 means 1024,768):\n"
            "  --global SIZE       exactly this many work items\n"
            "  --items SIZE        at least this many, rounded up to whole groups\n"
            "  --groups SIZE       this many work groups\n"
            "  --local SIZE        the size of a group (default: a tuned one, or one that suits)\n"
            "  --untuned           pass over what 'heddle tune' stored\n"
            "  --offset SIZE       the first global id\n"
            "\nBuilding:\n"
            "  -D NAME[=VALUE]     define a macro (-U NAME removes one)\n"
            "  -I DIR              look for headers there\n"
            "  --cl-option=OPTION  pass an option such as -cl-mad-enable to the compiler\n"
            "  --headers DIR       read headers only from a capture's include directory\n"
            "  --link FILE         compile this too, with the options that follow, and link it\n"
            "  --link-option=OPTION  pass an option such as -cl-finite-math-only to the linker\n"
            "\nRunning:\n"
            "  --device DEVICES    auto (default), all, or ids such as 0,2\n"
            "  --timeout TIME      fail after 500ms, 5s, 2m, ...\n"
            "  --priority LEVEL    low, normal or high, among your own jobs\n"
            "  --seed N            for random: buffers (default: 0)\n"
            "  --detach            print the job's id and return; see 'heddle wait'\n"
            "  --trace FILE        write a timeline of the devices, for Perfetto\n"
            "\nInspecting (it returns when the job stops, and the job stays):\n"
            "  --break PLACE       stop at '[FILE:]LINE [if EXPR]' or a function; may be repeated\n"
            "  --resumable         stop only at a fault, the timeout or 'heddle pause'\n"
            "  --active-groups N   keep at most this many groups in flight\n"
            "  --vector-width N    on a CPU, move the threads in lockstep, in warps of N\n"
            "\nResults (each may be repeated):\n"
            "  --out NAME=FILE     write a buffer as .npy, .csv, .tsv, .txt, .png or .bin\n"
            "  --print NAME        print a buffer\n"
            "  --keep NAME=LABEL   leave a buffer in the daemon\n"
            "\nValues:\n"
            "  n=1000  v=1,2,3,4  p='{w: 640, gain: 0.5}'   a scalar, a vector, a struct\n"
            "  x=@in.npy                                    a .npy, .csv, .tsv, .txt, .png or .bin "
            "file\n"
            "  y=zeros:1024  iota:64x64  random:1000  fill:1000:7   a made buffer\n"
            "  x=buf:LABEL                                  a buffer left by --keep\n"
            "  y=same:x  y=slice:128+64:same:x              x again; 64 of its bytes, from 128\n"
            "  tmp=local:256  'tmp=local:2*$local'          local memory, in elements\n"
            "  o=image:640x480:rgba8  s=sampler:linear,clamp        a new image; a sampler\n"
            "  t=@in.npy  t=tensor:1x4x4x3+16:buf:LABEL     a tensor; with a shape and offset\n"
            "\nText files that can be read in two ways:\n"
            "  --table NAME=WORD[,WORD]...   heading or no-heading; index or no-index;\n"
            "                      decimal-comma or decimal-point; empty-as-nan or skip-empty\n"
            "\nFILE may be the name of a bundled kernel, and KERNEL may then be left out:\n"
            "  heddle run saxpy --global 8 n=8 a=2 x=iota:8 y=fill:8:1 --print y\n",
    .short_options = REQUEST_SHORT_OPTIONS,
    .options = request_options,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};
