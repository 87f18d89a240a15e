#include <inttypes.h>
#include <string.h>

#include "arguments/arguments.h"
#include "job/follow.h"
#include "job/report.h"
#include "job/request.h"
#include "job/trace.h"
#include "support/alloc.h"
#include "support/document.h"
#include "support/failure.h"
#include "support/quantity.h"
#include "support/text.h"

static void write_log(const char *log) {
  size_t length = strlen(log);
  text_write_block(stderr, log, length);
  if (length > 0 && log[length - 1] != '\n')
    fputc('\n', stderr);
}

static bool report_failed_build(const struct request *request) {
  write_log(heddle_error());
  if (request->results.format == OUTPUT_JSON) {
    AUTO_JSON json_t *document = must(json_pack("{ss ss so}", "state", "failed", "cause",
                                                heddle_status_name(HEDDLE_BUILD_FAILED), "error",
                                                document_text(heddle_error())));
    document_print(document);
  }
  return FAIL("%s did not build", request->build.path);
}

static bool build(const struct request *request, const struct session *session,
                  heddle_kernel **kernel) {
  heddle_program *program = NULL;
  const heddle_program_info *info = NULL;
  heddle_status built = heddle_program_build(session->connection, &request->build, &program);
  if (built == HEDDLE_BUILD_FAILED)
    return report_failed_build(request);
  if (!library_ok(built) || !library_ok(heddle_program_describe(program, &info)))
    return false;
  write_log(info->log);
  return library_ok(heddle_kernel_create(program, request->kernel, kernel));
}

/* Finds the buffers that options name, and gives the results those that exist by now. */
static bool resolve_names(struct request *request, const struct arguments *arguments) {
  const struct argument *argument = NULL;
  for (size_t i = 0; i < request->launch.keep_count; i++)
    if (!arguments_find_buffer(arguments, request->keep[i].argument, &argument))
      return FAILED_IN("--keep");
  for (size_t i = 0; i < request->results.count; i++) {
    struct result *result = &request->results.items[i];
    if (!arguments_find_buffer(arguments, result->name, &argument))
      return FAILED_IN("%s", result->printed ? "--print" : "--out");
    result->buffer = argument->buffer;
  }
  return true;
}

/* The library's message cannot name the option that would help. */
static bool find_grid(const struct request *request, const struct session *session,
                      heddle_kernel *kernel, heddle_grid *grid) {
  if (!request->extent_option)
    return REFUSE("the grid's size is missing: give --global, --items or --groups");
  if (library_ok(heddle_launch_grid(session->queue, kernel, &request->launch, grid)))
    return true;
  heddle_launch_options rounded = request->launch;
  rounded.unit = HEDDLE_EXTENT_ITEMS;
  if (request->launch.unit != HEDDLE_EXTENT_EXACT ||
      heddle_launch_grid(session->queue, kernel, &rounded, grid) != HEDDLE_OK)
    return false;
  AUTO_FREE char *extent = count_list_format(rounded.extent, grid->dimensions, ",");
  return FAILED_WITH_HINT("to round up, give --items %s in place of --global", extent);
}

/* Whatever is cheap to check comes before the files are read. */
static bool prepare(struct request *request, const struct session *session, heddle_kernel *kernel) {
  AUTO(arguments_clear) struct arguments arguments = {0};
  heddle_grid grid;
  return arguments_match(&arguments, kernel, request->arguments, request->argument_count) &&
         find_grid(request, session, kernel, &grid) && arguments_parse(&arguments, &grid) &&
         resolve_names(request, &arguments) && arguments_load(&arguments, session, request->seed) &&
         resolve_names(request, &arguments) && results_check(&request->results);
}

static bool print_detached(heddle_event *event, enum output_format format) {
  AUTO_RESULT const heddle_job_info *job = NULL;
  if (!library_ok(heddle_event_job(event, &job)))
    return false;
  AUTO_JSON json_t *document = job_document(job);
  if (format == OUTPUT_JSON)
    document_print(document);
  else
    printf("%" PRIu64 "\n", job->id);
  return true;
}

static bool follow(struct request *request, struct session *session, heddle_event *event) {
  const heddle_devices *devices = &request->queue.devices;
  struct followed_job job = {session, event, .cancel_on_interrupt = true,
                             .split_was_asked =
                                 devices->placement == HEDDLE_PLACE_ALL || devices->count > 1};
  bool succeeded = follow_report(&job, follow_wait(&job), &request->results);
  if (!request->trace.path || heddle_event_poll(event) == HEDDLE_CANCELLED)
    return succeeded;
  /* A failed job's timeline is worth having too, but its failure is the one to report. */
  enum exit_status status = failure_status();
  AUTO_FREE char *message = xstrdup(failure_message());
  bool traced = trace_write(session->connection, &request->trace);
  if (!succeeded)
    failure_set(status, "%s", message);
  return succeeded && traced;
}

static bool run(const struct invocation *invocation) {
  AUTO(request_clear) struct request request = {0};
  AUTO(session_close) struct session session = {0};
  if (!request_parse(invocation, &request))
    return false;
  unsigned flags = (request.launch.detach ? 0U : SESSION_KERNEL_OUTPUT) |
                   (request.trace.path ? SESSION_TRACE : 0U);
  heddle_kernel *kernel = NULL;
  heddle_event *event = NULL;
  if (!session_open(&session, invocation, flags) || !session_add_queue(&session, &request.queue) ||
      !build(&request, &session, &kernel) || !prepare(&request, &session, kernel) ||
      !library_ok(heddle_launch(session.queue, kernel, &request.launch, NULL, &event)))
    return false;
  return request.launch.detach ? print_detached(event, invocation->format)
                               : follow(&request, &session, event);
}

const struct verb run_verb = {
    .name = "run",
    .summary = "Build a kernel and run it",
    .usage = "FILE KERNEL --global X[,Y[,Z]] [OPTION]... NAME=VALUE...",
    .help = "The grid (sizes are decimal, x first; 1024x768 means 1024,768):\n"
            "  --global SIZE       exactly this many work items\n"
            "  --items SIZE        at least this many, rounded up to whole groups\n"
            "  --groups SIZE       this many work groups\n"
            "  --local SIZE        the size of a group (default: one that suits the device)\n"
            "  --offset SIZE       the first global id\n"
            "\nBuilding:\n"
            "  -D NAME[=VALUE]     define a macro (-U NAME removes one)\n"
            "  -I DIR              look for headers there\n"
            "  --cl-option=OPTION  pass an option such as -cl-mad-enable to the compiler\n"
            "\nRunning:\n"
            "  --device DEVICES    auto (default), all, or ids such as 0,2\n"
            "  --timeout TIME      fail after 500ms, 5s, 2m, ...\n"
            "  --priority LEVEL    low, normal or high, among your own jobs\n"
            "  --seed N            for random: buffers (default: 0)\n"
            "  --detach            print the job's id and return; see 'heddle wait'\n"
            "  --trace FILE        write a timeline of the devices, for Perfetto\n"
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
            "  tmp=local:256  'tmp=local:2*$local'          local memory, in elements\n"
            "  o=image:640x480:rgba8  s=sampler:linear,clamp        a new image; a sampler\n"
            "\nExample:\n"
            "  heddle run saxpy.cl saxpy --global 8 a=2 x=iota:8 y=fill:8:1 --print y\n",
    .short_options = REQUEST_SHORT_OPTIONS,
    .options = request_options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .prints_table = true,
    .run = run,
};
