/* What the files that answer requests share: the state that lasts as long as the job, the state of
 * the request being answered, and one answer_ function for each kind of request.
 *
 * An answer_ function fills in `request->answer`, with memory from `request->arena`, or sets the
 * context's problem and gives FAILED. */
#pragma once

#include "daemon/worker/expr/bind.h"
#include "daemon/worker/expr/evaluate.h"
#include "daemon/worker/query/queries.h"

/* The most threads of groups that are not active that one request may look at or mark one by one.
 */
#define MAX_IDLE_THREADS (1UL << 30)
/* The most rows that are sorted or grouped, and the most values that one assignment sets. */
#define MAX_RECORDS (1UL << 25)

struct queries {
  struct debuggee *debuggee;
  struct arena arena;
  struct symbols symbols;
  struct ranges marked;    /* no group outside these has ever had a mark */
  uint64_t default_thread; /* of the last question: a diagnostic lists its names */
  struct table *table;     /* the last one, until the threads move or change */
};

/* One request, while it is answered. */
struct request {
  struct queries *queries;
  struct context context; /* its arena is for what the answer does not need */
  struct arena *arena;
  Hd__Inspected *answer;
  bool wants_trees;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): `init` is a list in braces
#define NEW_MESSAGE(arena, type, init) ((type *)must(arena_copy(arena, &(type)init, sizeof(type))))

static inline uint64_t thread_count(const struct symbols *symbols) {
  return symbols->facts->groups * symbols->facts->group_size;
}

/* Takes the groups that have the phase of the first off the front of `groups`. */
struct range next_phase_run(struct debuggee *debuggee, struct range *groups,
                            enum group_phase *phase);

/* Sets a NOT_FOUND problem unless the grid has the thread. */
enum readiness check_thread(struct request *request, uint64_t thread);

/* Makes a batch of the focus's thread alone, and moves the context's place to its stack frame. */
enum readiness focus_on(struct request *request, const Hd__Focus *focus,
                        const struct batch **thread);

/* The indices that a page asks for, but at most `most` of them. `page` may be NULL. */
struct range page_range(const Hd__Page *page, uint64_t most);

/* Sets the answer's note, if any threads were left out for a variable that is out of scope. */
void note_out_of_scope(struct request *request, uint64_t threads);

enum readiness answer_groups(struct request *request, const Hd__Page *page);
enum readiness answer_threads(struct request *request, const Hd__ThreadQuery *query);
enum readiness answer_thread(struct request *request, const Hd__Focus *focus);
enum readiness answer_locals(struct request *request, const Hd__Focus *focus);
enum readiness answer_evaluate(struct request *request, const Hd__Evaluate *evaluate);
enum readiness answer_children(struct request *request, const Hd__Children *children);
enum readiness answer_mark(struct request *request, const Hd__Mark *message);
enum readiness answer_assign(struct request *request, const Hd__Assign *message);
enum readiness answer_paint(struct request *request, const Hd__Paint *paint);

void table_free(struct table *table);
