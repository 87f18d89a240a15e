#include "job/launch.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "arguments/arguments.h"
#include "job/follow.h"
#include "job/tuning_result.h"
#include "proto/base/alloc.h"
#include "support/failure.h"
#include "support/quantity.h"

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

/* The library's message cannot name the options that would help. */
static bool refuse_remainder(const uint64_t *extent, const heddle_grid *rounded, bool is_required) {
  uint32_t dimensions = rounded->dimensions;
  uint64_t dividing[3];
  for (uint32_t axis = 0; axis < dimensions; axis++)
    for (dividing[axis] = rounded->local[axis]; extent[axis] % dividing[axis];)
      dividing[axis]--;
  AUTO_FREE char *given = count_list_format(extent, dimensions, ",");
  AUTO_FREE char *local = count_list_format(rounded->local, dimensions, ",");
  AUTO_FREE char *padded = count_list_format(rounded->global, dimensions, ",");
  AUTO_FREE char *smaller = count_list_format(dividing, dimensions, ",");
  if (is_required)
    return REFUSE("--global %s is not a multiple of the kernel's required group size, %s\n"
                  "use --items %s to round up to %s",
                  given, local, given, padded);
  return REFUSE("--global %s is not a multiple of --local %s\n"
                "use --items %s to round up to %s, or --local %s",
                given, local, given, padded, smaller);
}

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
  const heddle_kernel_info *info = NULL;
  return library_ok(heddle_kernel_describe(kernel, &info)) &&
         refuse_remainder(rounded.extent, grid, info->required_group_size[0] != 0);
}

/* Whatever is cheap to check comes before the files are read. */
static bool prepare(struct request *request, const struct session *session,
                    const struct variants *variants, size_t chosen) {
  AUTO(arguments_clear) struct arguments arguments = {0};
  heddle_kernel *kernel = variants->kernels[chosen];
  size_t word_count = 0;
  AUTO_FREE const char **words = variants_words(variants, chosen, request, &word_count);
  heddle_grid grid;
  return arguments_match(&arguments, kernel, words, word_count) &&
         find_grid(request, session, kernel, &grid) && arguments_parse(&arguments, &grid) &&
         resolve_names(request, &arguments) && request_load(request, session, &arguments) &&
         resolve_names(request, &arguments) && results_check(&request->results);
}

bool launch_prepare(struct request *request, struct session *session, heddle_kernel **kernel) {
  struct variants variants;
  size_t chosen = 0;
  bool tuned = false;
  request->build.instrumented =
      request->launch.resumable || request->launch.stop_at_entry || request->launch.check;
  if (!session_add_queue(session, &request->queue) ||
      !variants_build(request, session, &variants) ||
      !tuning_result_take(request, session, &variants, &chosen, &tuned) ||
      (!tuned && !variants_choose(&variants, request, session, &chosen)))
    return false;
  *kernel = variants.kernels[chosen];
  return prepare(request, session, &variants, chosen);
}

bool launch_for_inspection(const struct request *request, struct session *session,
                           heddle_kernel *kernel, uint64_t *job) {
  heddle_launch_options options = request->launch;
  options.tethered = options.resumable = options.detach = true;
  if (getrandom(&options.tag, sizeof options.tag, 0) < 0)
    return FAIL("cannot make a tag for the job: %s", strerror(errno));
  heddle_event *event = NULL;
  AUTO_RESULT const heddle_job_info *info = NULL;
  if (!library_ok(heddle_launch(session->queue, kernel, &options, NULL, &event)) ||
      !library_ok(heddle_event_job(event, &info)))
    return false;
  *job = info->id;
  return session_watch_job(session, *job);
}

void launch_discard(struct session *session, uint64_t job) {
  heddle_event *end = NULL;
  session->muted = true;
  if (heddle_job_cancel(session->connection, job) == HEDDLE_OK &&
      heddle_job_watch(session->connection, job, &end) == HEDDLE_OK)
    heddle_event_wait(end, CANCEL_PATIENCE_SECONDS * SECOND);
  heddle_event_release(end);
}
