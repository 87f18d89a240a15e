/* Answers requests to flag and freeze threads. The marks of a large grid are mostly memory that has
 * never been touched, so the groups that have had any are remembered, and no others are read or
 * cleared. */
#include "daemon/worker/query/thread_set.h"

#include <inttypes.h>
#include <sys/param.h>

/* Groups are remembered in blocks of about so many threads, which keeps the list short. */
enum { BLOCK_THREADS = 1 << 14 };

static void set_marks(struct queries *queries, struct range threads, uint8_t mark) {
  const struct launch_facts *facts = queries->symbols.facts;
  uint8_t *marks = queries->debuggee->marks(queries->debuggee);
  for (uint64_t id = threads.start; id < threads.end; id++)
    marks[id] |= mark;
  uint64_t block = howmany(BLOCK_THREADS, facts->group_size);
  struct range groups = {
      threads.start / facts->group_size / block * block,
      MIN(howmany(threads.end, facts->group_size * block) * block, facts->groups)};
  if (!ranges_cover(&queries->marked, groups))
    ranges_add(&queries->marked, groups);
}

static void clear_marks(struct queries *queries, struct range threads, uint8_t mark) {
  uint32_t size = queries->symbols.facts->group_size;
  uint8_t *marks = queries->debuggee->marks(queries->debuggee);
  struct range rest = {threads.start / size, howmany(threads.end, size)}, groups;
  while (ranges_next_piece(&queries->marked, &rest, &groups))
    for (uint64_t id = MAX(threads.start, groups.start * size);
         id < MIN(threads.end, groups.end * size); id++)
      marks[id] &= (uint8_t)~mark;
}

enum readiness answer_mark(struct request *request, const Hd__Mark *message) {
  Hd__Mark__Action action = message->action;
  if (action > HD__MARK__ACTION__THAW)
    return problem_set(request->context.problem, HD__STATUS__INVALID,
                       "there is no such way to mark threads");
  bool sets = action == HD__MARK__ACTION__FLAG || action == HD__MARK__ACTION__FREEZE;
  uint8_t mark = action >= HD__MARK__ACTION__FREEZE ? MARK_FROZEN : MARK_FLAGGED;

  struct scan scan = {.request = request};
  struct thread_set set = {0};
  enum readiness result = thread_set_select(&scan, message->selection, &set);
  if (result == READY && sets && scan.threads > MAX_IDLE_THREADS)
    result = problem_set(request->context.problem, HD__STATUS__LIMIT,
                         "this selects %" PRIu64
                         " threads, and at most %lu can be marked at once; narrow the filter",
                         scan.threads, MAX_IDLE_THREADS);
  struct range run;
  for (struct thread_set_cursor cursor = {.set = &set};
       result == READY && thread_set_next(&cursor, &run);)
    (sets ? set_marks : clear_marks)(request->queries, run, mark);
  thread_set_free(&set);
  AWAIT(result);

  queries_forget(request->queries);
  note_out_of_scope(request, scan.out_of_scope);
  request->answer->body_case = HD__INSPECTED__BODY_COUNT;
  request->answer->count = scan.threads;
  return READY;
}
