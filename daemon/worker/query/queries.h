/* Answering questions about a debuggee's threads. Answers live in the arena. What the user got
 * wrong is an INVALID or NOT_FOUND problem, with a caret where an expression is to blame. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "proto/base/arena.h"
#include "proto/inspect.pb-c.h"

/* What is kept between the pages of one answer. */
struct queries;
struct queries *queries_create(struct debuggee *debuggee);
void queries_free(struct queries *queries);

/* The threads have moved. */
void queries_forget(struct queries *queries);

/* Serves groups, threads, thread, locals, evaluate, mark, assign and paint. */
enum readiness queries_answer(struct queries *queries, const Hd__Inspect *request,
                              uint64_t default_thread, struct arena *arena, Hd__Inspected *answer,
                              struct problem *problem);

/* Calls `chosen` for each group that has selected threads, in order and on this thread, with one
 * flag for each thread of it. A filter that only tests the group's coordinates, and a list of ids,
 * cost nothing for the threads of other groups. */
typedef void group_chosen(void *context, uint64_t group, const bool *threads);
enum readiness queries_select(struct queries *queries, const Hd__Selection *selection,
                              group_chosen *chosen, void *context, struct problem *problem);
