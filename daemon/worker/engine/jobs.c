#include "daemon/worker/engine/jobs.h"

#include "daemon/worker/device/operations.h"
#include "daemon/worker/engine/advance.h"
#include "daemon/worker/engine/moves.h"
#include "daemon/worker/engine/stop.h"
#include "daemon/worker/engine/variables.h"
#include "proto/base/alloc.h"
#include "proto/base/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

struct job {
  uint64_t id;
  struct engine *engine;
  bool warned_of_divergence;
  struct job *next;
};

static struct job *jobs;

/* Holds the answer to the order that is being served. */
static struct arena reply_arena;

static uint64_t begin_operation(void) {
  operations_finish();
  arena_reset(&reply_arena);
  return clock_now();
}

static bool find_job(uint64_t id, struct job **found) {
  LL_SEARCH_SCALAR(jobs, *found, id, id);
  return *found || fail_with(HD__STATUS__NOT_FOUND, "the worker has no such job");
}

static bool report(uint64_t started, Hd__Progress *progress, Hd__Answer *answer) {
  Hd__Outcomes results = HD__OUTCOMES__INIT;
  results.progress = progress;
  results.answer = answer;
  return operations_report_results(started, &results) ||
         fail_with(HD__STATUS__LIMIT, "the answer is too large; ask for less at a time");
}

static bool report_progress(const struct engine *engine, uint64_t started, Hd__Progress *progress) {
  progress->active_groups = engine->state.active_groups;
  progress->groups_done =
      engine->groups_to_run - ranges_size(&engine->state.waiting) - engine->state.active_groups;
  progress->max_active_groups = engine->state.window;
  progress->frame_bytes = engine->layout.frame_bytes;
  progress->vector_width = engine->facts.vector_width;
  progress->state_bytes =
      engine->state.window * slots_bytes_each(&engine->slots) + engine->instrument_bytes;
  return report(started, progress, NULL);
}

/* Drops whatever has the old breakpoints built in. See breakpoints.h. */
static void breakpoints_changed(struct engine *engine, bool conditional) {
  engine->launcher.levels_current = false;
  builds_forget(&engine->builds, QUICK_BUILD);
  if (conditional)
    builds_forget(&engine->builds, FULL_BUILD);
}

static bool add_breakpoint(struct engine *engine, const char *text, struct breakpoint **added,
                           char **note) {
  if (!breakpoints_add(&engine->breakpoints, &engine->facts, text, &reply_arena, added, note))
    return false;
  breakpoints_changed(engine, (*added)->tests != NULL);
  return true;
}

static bool delete_breakpoints(struct engine *engine, uint32_t number, uint64_t *count) {
  bool conditional;
  if (!breakpoints_delete(&engine->breakpoints, number, count, &conditional))
    return false;
  if (*count)
    breakpoints_changed(engine, conditional);
  return true;
}

bool jobs_begin(const struct device *device, const struct instrument *const *instruments,
                const Hd__Begin *begin) {
  uint64_t started = begin_operation();
  struct engine *engine;
  if (!engine_create(device, instruments, begin, &engine))
    return false;
  struct job *job = xalloc(1, sizeof *job);
  *job = (struct job){.id = begin->job, .engine = engine, .next = jobs};
  jobs = job;

  const Hd__Resume *resume = begin->resume;
  Hd__Progress progress = HD__PROGRESS__INIT;
  progress.notes = must(arena_array(&reply_arena, resume->n_breakpoints + 1, sizeof(char *)));
  if (*engine->facts.map->note)
    progress.notes[progress.n_notes++] = engine->facts.map->note;
  for (size_t i = 0; i < resume->n_breakpoints; i++) {
    struct breakpoint *added;
    char **note = &progress.notes[progress.n_notes];
    if (!add_breakpoint(engine, resume->breakpoints[i], &added, note))
      return false;
    progress.n_notes += *note != NULL;
  }
  move_begin(engine, resume->stop_at_entry);
  return advance_prepare(engine) && report_progress(engine, started, &progress);
}

static char *divergence_warning(const struct engine *engine) {
  const Hd__Resumable *map = engine->facts.map;
  const Hd__Point *barrier = map->points[engine->state.diverged_at];
  return must(arena_format(&reply_arena,
                           "barrier divergence: some threads of a group reached the barrier at "
                           "%s:%u while others had ended or were at another",
                           map->files[barrier->file], barrier->line));
}

static char *split_warning(const struct engine *engine) {
  return must(arena_format(&reply_arena,
                           "a move has split a warp: thread %" PRIu64 " was held while other lanes "
                           "went on, so code that relies on lockstep may give other results",
                           engine->state.move.left_behind));
}

/* Makes room for the engine's own two notes, and for one from each instrument. */
static char **room_for_notes(const struct engine *engine) {
  size_t count = 2;
  FOR_EACH_HOOK(use, engine, report) {
    count++;
  }
  return must(arena_array(&reply_arena, count, sizeof(char *)));
}

static bool add_results(const struct engine *engine, Hd__Progress *progress) {
  FOR_EACH_HOOK(use, engine, report) {
    if (!use->hooks->report(use->self, &reply_arena, progress))
      return false;
  }
  return true;
}

bool jobs_advance(const Hd__Advance *order) {
  uint64_t started = begin_operation();
  struct job *job;
  if (!find_job(order->job, &job))
    return false;
  struct engine *engine = job->engine;
  uint64_t building_ns = engine->builds.building_ns;
  bool over;
  if (!advance(engine, order->halt, &over))
    return false;

  Hd__Progress progress = HD__PROGRESS__INIT;
  progress.notes = room_for_notes(engine);
  progress.ended = !engine->state.active_groups && !engine->state.waiting.count;
  if (progress.ended && engine->state.first_fault)
    progress.fault = engine->state.first_fault;
  if (over && !progress.ended)
    progress.stop = stop_explain(engine, order->halt, &reply_arena);
  if (engine->state.diverged_at && !job->warned_of_divergence) {
    job->warned_of_divergence = true;
    progress.notes[progress.n_notes++] = divergence_warning(engine);
  }
  if (progress.stop && engine->state.move.left_behind != UINT64_MAX)
    progress.notes[progress.n_notes++] = split_warning(engine);
  if ((progress.stop || progress.ended) && !add_results(engine, &progress))
    return false;
  progress.busy_ns = clock_now() - started - (engine->builds.building_ns - building_ns);
  return report_progress(engine, started, &progress);
}

/* Lists all breakpoints, or just `only` if that is not NULL. */
static void list_breakpoints(struct engine *engine, const struct breakpoint *only,
                             Hd__Inspected *answer) {
  Hd__Breakpoints *list = must(arena_alloc(&reply_arena, sizeof *list));
  hd__breakpoints__init(list);
  struct breakpoint *breakpoint;
  size_t count;
  LL_COUNT(engine->breakpoints.list, breakpoint, count);
  list->items = must(arena_array(&reply_arena, count + 1, sizeof(Hd__Breakpoint *)));
  LL_FOREACH (engine->breakpoints.list, breakpoint)
    if (!only || only == breakpoint)
      list->items[list->n_items++] = &breakpoint->shown;
  answer->body_case = HD__INSPECTED__BODY_BREAKPOINTS;
  answer->breakpoints = list;
}

static bool answer_query(struct engine *engine, const Hd__Inspect *request, Hd__Inspected *answer) {
  struct problem problem = {0};
  engine->any_frozen |= request->body_case == HD__INSPECT__BODY_MARK &&
                        request->mark->action == HD__MARK__ACTION__FREEZE;
  enum readiness answered = queries_answer(engine->queries, request, engine->state.shown_thread,
                                           &reply_arena, answer, &problem);
  if (request->body_case == HD__INSPECT__BODY_ASSIGN)
    host_views_write_back(&engine->views);
  return (answered == READY || fail_with_problem(&problem)) &&
         device_succeeded(engine->views.error, "reach the threads on the device");
}

static bool answer_request(struct engine *engine, const Hd__Inspect *request,
                           Hd__Inspected *answer) {
  struct breakpoint *added = NULL;
  switch (request->body_case) {
  case HD__INSPECT__BODY_ADD_BREAKPOINT:
    if (!add_breakpoint(engine, request->add_breakpoint, &added, &answer->note))
      return false;
    /* fall through */
  case HD__INSPECT__BODY_BREAKPOINTS:
    list_breakpoints(engine, added, answer);
    return true;
  case HD__INSPECT__BODY_DELETE_BREAKPOINT:
    answer->body_case = HD__INSPECTED__BODY_COUNT;
    return delete_breakpoints(engine, request->delete_breakpoint, &answer->count);
  case HD__INSPECT__BODY_MOVE:
    if (!engine->state.stopped)
      return fail_with(HD__STATUS__INVALID, "the job is running");
    return move_start(engine, request->move, &reply_arena, &answer->note) &&
           advance_prepare(engine);
  default:
    if (!engine->state.stopped)
      queries_forget(engine->queries);
    return answer_query(engine, request, answer);
  }
}

bool jobs_ask(const Hd__Ask *ask) {
  uint64_t started = begin_operation();
  struct job *job;
  if (!find_job(ask->inspect->job, &job) || !variables_take(&job->engine->arguments))
    return false;
  struct engine *engine = job->engine;
  size_t arguments = engine->facts.map->n_parameters;
  for (size_t i = 0; i < arguments; i++) {
    engine->arguments.bindings[i].assignable = i < ask->n_assignable && ask->assignable[i];
    engine->arguments.bindings[i].assigned = false;
  }
  Hd__Inspected inspected = HD__INSPECTED__INIT;
  bool was_stopped = engine->state.stopped;
  if (!answer_request(engine, ask->inspect, &inspected)) {
    engine->state.stopped = was_stopped;
    return false;
  }
  Hd__Answer answer = HD__ANSWER__INIT;
  answer.inspected = &inspected;
  answer.assigned = must(arena_array(&reply_arena, arguments + 1, sizeof *answer.assigned));
  for (uint32_t i = 0; i < arguments; i++)
    if (engine->arguments.bindings[i].assigned)
      answer.assigned[answer.n_assigned++] = i;
  return report(started, NULL, &answer);
}

void jobs_end(uint64_t id) {
  struct job *job;
  if (!find_job(id, &job))
    return;
  LL_DELETE(jobs, job);
  engine_free(job->engine);
  free(job);
}
