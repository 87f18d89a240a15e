#include "daemon/worker/query/queries.h"

#include "daemon/worker/query/thread_set.h"
#include "proto/base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

struct queries *queries_create(struct debuggee *debuggee) {
  struct queries *queries = xalloc(1, sizeof *queries);
  queries->debuggee = debuggee;
  symbols_init(&queries->symbols, debuggee->facts, &queries->arena);
  return queries;
}

void queries_forget(struct queries *queries) {
  table_free(queries->table);
  queries->table = NULL;
}

void queries_free(struct queries *queries) {
  if (!queries)
    return;
  queries_forget(queries);
  ranges_clear(&queries->marked);
  arena_free(&queries->arena);
  free(queries);
}

struct range next_phase_run(struct debuggee *debuggee, struct range *groups,
                            enum group_phase *phase) {
  uint32_t slot;
  struct range run = {groups->start, groups->start};
  *phase = debuggee->group_phase(debuggee, run.start, &slot);
  do
    run.end = *phase == GROUP_ACTIVE ? run.end + 1 : debuggee->phase_end(debuggee, run.end);
  while (run.end < groups->end && debuggee->group_phase(debuggee, run.end, &slot) == *phase);
  groups->start = run.end = MIN(run.end, groups->end);
  return run;
}

enum readiness check_thread(struct request *request, uint64_t thread) {
  uint64_t threads = thread_count(&request->queries->symbols);
  if (thread < threads)
    return READY;
  return problem_set(request->context.problem, HD__STATUS__NOT_FOUND,
                     "there is no thread %" PRIu64 "; the job's threads are 0 to %" PRIu64, thread,
                     threads - 1);
}

struct range page_range(const Hd__Page *page, uint64_t most) {
  uint64_t first = page ? page->first : 0;
  uint64_t count = page && page->count ? MIN(page->count, most) : most;
  return (struct range){first, first + MIN(count, UINT64_MAX - first)};
}

void note_out_of_scope(struct request *request, uint64_t threads) {
  if (threads)
    request->answer->note =
        must(arena_format(request->arena, "a variable is out of scope in %" PRIu64 " thread%s",
                          threads, threads == 1 ? "" : "s"));
}

static struct place place_of_thread(struct queries *queries, uint64_t thread) {
  uint32_t size = queries->symbols.facts->group_size, slot;
  if (thread >= thread_count(&queries->symbols) ||
      queries->debuggee->group_phase(queries->debuggee, thread / size, &slot) != GROUP_ACTIVE)
    return (struct place){0};
  return place_of_point(&queries->symbols, point_of_word(queries->debuggee->words(
                                               queries->debuggee, slot)[thread % size]));
}

static struct request begin_request(struct queries *queries, struct arena *scratch,
                                    struct problem *problem) {
  struct place place = place_of_thread(queries, queries->default_thread);
  return (struct request){queries,
                          .context = {&queries->symbols, scratch, problem, .place = place}};
}

static enum readiness dispatch(struct request *request, const Hd__Inspect *message) {
  switch (message->body_case) {
  case HD__INSPECT__BODY_GROUPS:
    return answer_groups(request, message->groups);
  case HD__INSPECT__BODY_THREADS:
    return answer_threads(request, message->threads);
  case HD__INSPECT__BODY_THREAD:
    return answer_thread(request, message->thread);
  case HD__INSPECT__BODY_LOCALS:
    return answer_locals(request, message->locals);
  case HD__INSPECT__BODY_EVALUATE:
    return answer_evaluate(request, message->evaluate);
  case HD__INSPECT__BODY_CHILDREN:
    return answer_children(request, message->children);
  case HD__INSPECT__BODY_MARK:
    return answer_mark(request, message->mark);
  case HD__INSPECT__BODY_ASSIGN:
    return answer_assign(request, message->assign);
  case HD__INSPECT__BODY_PAINT:
    return answer_paint(request, message->paint);
  default:
    return problem_set(request->context.problem, HD__STATUS__INVALID,
                       "this is not a question about threads");
  }
}

enum readiness queries_answer(struct queries *queries, const Hd__Inspect *message,
                              uint64_t default_thread, struct arena *arena, Hd__Inspected *answer,
                              struct problem *problem) {
  struct arena scratch = {0};
  queries->default_thread = default_thread;
  struct request request = begin_request(queries, &scratch, problem);
  request.arena = arena;
  request.answer = answer;
  request.wants_trees = message->trees;
  enum readiness result = dispatch(&request, message);
  arena_free(&scratch);
  return result;
}

enum readiness queries_select(struct queries *queries, const Hd__Selection *selection,
                              group_visitor *visit, void *context, struct problem *problem) {
  struct arena scratch = {0};
  struct request request = begin_request(queries, &scratch, problem);
  struct scan scan = {.request = &request};
  struct thread_set set = {0};
  enum readiness result = thread_set_select(&scan, selection, &set);
  if (result == READY)
    thread_set_by_group(&set, queries->symbols.facts->group_size, visit, context);
  thread_set_free(&set);
  arena_free(&scratch);
  return result;
}
