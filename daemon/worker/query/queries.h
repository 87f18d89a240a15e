/* Answers questions about a debuggee's threads, and marks and assigns to them. This is all that the
 * engine sees of the query layer.
 *
 * A request's expressions are parsed and bound (expr/), a scan evaluates them for the selected
 * threads (scan.h), and a consumer of the scan builds the answer, in the caller's arena. What the
 * user got wrong is an INVALID or NOT_FOUND problem, with a caret where an expression is at fault.
 *
 * Requests are answered one at a time. The last table is kept for its later pages, so the engine
 * must call queries_forget() whenever threads run. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "proto/base/arena.h"
#include "proto/inspect.pb-c.h"

/* What is kept from one request to the next. */
struct queries;
struct queries *queries_create(struct debuggee *debuggee);
void queries_free(struct queries *queries);

/* Drops the kept table, because the threads have moved or changed. */
void queries_forget(struct queries *queries);

/* Serves groups, threads, thread, locals, evaluate, children, mark, assign and paint. */
enum readiness queries_answer(struct queries *queries, const Hd__Inspect *message,
                              uint64_t default_thread, struct arena *arena, Hd__Inspected *answer,
                              struct problem *problem);

/* Calls `visit` for each group that has selected threads, in order and on this thread, with one
 * flag for each thread of it. A filter that only tests the group's coordinates, and a list of ids,
 * cost nothing for the threads of other groups. */
typedef void group_visitor(void *context, uint64_t group, const bool *threads);
enum readiness queries_select(struct queries *queries, const Hd__Selection *selection,
                              group_visitor *visit, void *context, struct problem *problem);
