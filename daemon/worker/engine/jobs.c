#include "daemon/worker/engine/jobs.h"

#include "daemon/worker/device/operations.h"
#include "daemon/worker/instruments/check/checker.h"
#include "proto/base/clock.h"

#include <utlist.h>

struct job {
  uint64_t id;
  struct machine *machine;
  bool warned_of_divergence;
  struct job *next;
};

static struct job *jobs;

/* Lasts until the next order. */
static struct arena reply_arena;

static uint64_t begin_step(void) {
  steps_finish();
  arena_reset(&reply_arena);
  return clock_now();
}

static bool find_job(uint64_t id, struct job **found) {
  LL_SEARCH_SCALAR(jobs, *found, id, id);
  return *found || refuse(HD__STATUS__NOT_FOUND, "the worker has no such job");
}

static bool report(uint64_t started, Hd__Progress *progress, Hd__Answer *answer) {
  Hd__Outcomes results = HD__OUTCOMES__INIT;
  results.progress = progress;
  results.answer = answer;
  return steps_report_results(started, &results) ||
         refuse(HD__STATUS__LIMIT, "the answer is too large; ask for less at a time");
}

static bool report_progress(const struct machine *machine, uint64_t started,
                            Hd__Progress *progress) {
  progress->active_groups = machine->slots.used;
  progress->groups_done =
      machine->groups_to_run - ranges_size(&machine->waiting) - machine->slots.used;
  progress->max_active_groups = machine->slots.window;
  progress->frame_bytes = machine->facts.map->frame_bytes;
  const struct slots *slots = &machine->slots;
  progress->state_bytes =
      slots->window * slot_bytes(slots) + (machine->checker ? checker_bytes(machine->checker) : 0);
  return report(started, progress, NULL);
}

bool resumable_begin(const struct opencl *cl, const Hd__Begin *begin) {
  uint64_t started = begin_step();
  struct machine *machine;
  if (!machine_create(cl, begin, &machine))
    return false;
  struct job *job = xalloc(1, sizeof *job);
  *job = (struct job){.id = begin->job, .machine = machine, .next = jobs};
  jobs = job;

  const Hd__Resume *resume = begin->resume;
  Hd__Progress progress = HD__PROGRESS__INIT;
  progress.notes = must(arena_array(&reply_arena, resume->n_breakpoints + 1, sizeof(char *)));
  for (size_t i = 0; i < resume->n_breakpoints; i++) {
    Hd__Breakpoint *added;
    char **note = &progress.notes[progress.n_notes];
    if (!breakpoints_add(machine, resume->breakpoints[i], &reply_arena, &added, note))
      return false;
    progress.n_notes += *note != NULL;
  }
  move_begin(machine, resume->stop_at_entry);
  return advance_prepare(machine) && report_progress(machine, started, &progress);
}

static char *divergence_warning(const struct machine *machine) {
  const Hd__Resumable *map = machine->facts.map;
  const Hd__Point *barrier = map->points[machine->diverged_at];
  return must(arena_format(&reply_arena,
                           "barrier divergence: some threads of a group reached the barrier at "
                           "%s:%u while others had ended or were at another",
                           map->files[barrier->file], barrier->line));
}

bool resumable_advance(const Hd__Advance *order) {
  uint64_t started = begin_step();
  struct job *job;
  if (!find_job(order->job, &job))
    return false;
  struct machine *machine = job->machine;
  uint64_t building_ns = machine->building_ns;
  bool over;
  if (!advance(machine, order->halt, &over))
    return false;

  Hd__Progress progress = HD__PROGRESS__INIT;
  char *notes[2];
  progress.notes = notes;
  progress.ended = !machine->slots.used && !machine->waiting.count;
  if (progress.ended && machine->first_fault)
    progress.fault = machine->first_fault;
  if (over && !progress.ended)
    progress.stop = stop_explain(machine, order->halt, &reply_arena);
  if (machine->diverged_at && !job->warned_of_divergence) {
    job->warned_of_divergence = true;
    notes[progress.n_notes++] = divergence_warning(machine);
  }
  if (machine->checker && (progress.stop || progress.ended) &&
      !findings_report(machine, &reply_arena, &progress))
    return false;
  if (machine->checker && progress.ended && !unset_cells_report(machine, &reply_arena, &progress))
    return false;
  progress.busy_ns = clock_now() - started - (machine->building_ns - building_ns);
  return report_progress(machine, started, &progress);
}

/* With `only`, just that one. */
static void list_breakpoints(struct machine *machine, const Hd__Breakpoint *only,
                             Hd__Inspected *answer) {
  Hd__Breakpoints *list = must(arena_alloc(&reply_arena, sizeof *list));
  hd__breakpoints__init(list);
  struct breakpoint *breakpoint;
  size_t count;
  LL_COUNT(machine->breakpoints, breakpoint, count);
  list->items = must(arena_array(&reply_arena, count + 1, sizeof(Hd__Breakpoint *)));
  LL_FOREACH (machine->breakpoints, breakpoint)
    if (!only || only == &breakpoint->shown)
      list->items[list->n_items++] = &breakpoint->shown;
  answer->body_case = HD__INSPECTED__BODY_BREAKPOINTS;
  answer->breakpoints = list;
}

static bool answer_query(struct machine *machine, const Hd__Inspect *request,
                         Hd__Inspected *answer) {
  struct problem problem = {0};
  machine->any_frozen |= request->body_case == HD__INSPECT__BODY_MARK &&
                         request->mark->action == HD__MARK__ACTION__FREEZE;
  enum readiness answered = queries_answer(machine->queries, request, machine->shown_thread,
                                           &reply_arena, answer, &problem);
  if (request->body_case == HD__INSPECT__BODY_ASSIGN)
    mirrors_write_back(&machine->mirrors);
  return (answered == READY || refuse_for(&problem)) &&
         cl_succeeded(machine->mirrors.error, "reach the threads on the device");
}

static bool answer_request(struct machine *machine, const Hd__Inspect *request,
                           Hd__Inspected *answer) {
  Hd__Breakpoint *added = NULL;
  switch (request->body_case) {
  case HD__INSPECT__BODY_ADD_BREAKPOINT:
    if (!breakpoints_add(machine, request->add_breakpoint, &reply_arena, &added, &answer->note))
      return false;
    /* fall through */
  case HD__INSPECT__BODY_BREAKPOINTS:
    list_breakpoints(machine, added, answer);
    return true;
  case HD__INSPECT__BODY_DELETE_BREAKPOINT:
    answer->body_case = HD__INSPECTED__BODY_COUNT;
    return breakpoints_delete(machine, request->delete_breakpoint, &answer->count);
  case HD__INSPECT__BODY_MOVE:
    if (!machine->stopped)
      return refuse(HD__STATUS__INVALID, "the job is running");
    return move_start(machine, request->move, &reply_arena, &answer->note) &&
           advance_prepare(machine);
  default:
    if (!machine->stopped)
      queries_forget(machine->queries);
    return answer_query(machine, request, answer);
  }
}

bool resumable_ask(const Hd__Ask *ask) {
  uint64_t started = begin_step();
  struct job *job;
  if (!find_job(ask->inspect->job, &job))
    return false;
  struct machine *machine = job->machine;
  size_t arguments = machine->facts.map->n_parameters;
  for (size_t i = 0; i < arguments; i++) {
    machine->bindings[i].assignable = i < ask->n_assignable && ask->assignable[i];
    machine->bindings[i].assigned = false;
  }
  Hd__Inspected inspected = HD__INSPECTED__INIT;
  bool was_stopped = machine->stopped;
  if (!answer_request(machine, ask->inspect, &inspected)) {
    machine->stopped = was_stopped;
    return false;
  }
  Hd__Answer answer = HD__ANSWER__INIT;
  answer.inspected = &inspected;
  answer.assigned = must(arena_array(&reply_arena, arguments + 1, sizeof *answer.assigned));
  for (uint32_t i = 0; i < arguments; i++)
    if (machine->bindings[i].assigned)
      answer.assigned[answer.n_assigned++] = i;
  return report(started, NULL, &answer);
}

void resumable_end(uint64_t id) {
  struct job *job;
  if (!find_job(id, &job))
    return;
  LL_DELETE(jobs, job);
  machine_free(job->machine);
  free(job);
}
