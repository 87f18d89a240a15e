/* Sets threads going. A move is one `continue`, `step`, `next`, `finish` or `until`, from the
 * request to the next stop. This module decides which threads take part and how far they go, and
 * advance.h then runs them.
 *
 * One comparison in the kernel serves every kind of move. Each point has a level, each thread has
 * one in its word, and a thread stops at a point whose level is no higher than its own. With d for
 * the depth of calls, which is 1 in the kernel itself:
 *
 *   point                         level      thread                level
 *   a breakpoint                  0          continue, until       1
 *   the target of an `until`      1          finish                2d - 1
 *   a statement                   2d         next                  2d
 *   just after a call returns     2d + 1     step                  the highest
 *
 * So a `next` at depth 2 gives the thread level 4. It passes the statements of any function that it
 * calls (6) and the return from that (5), and stops at its own next statement (4), or on returning
 * to the kernel (3).
 *
 * Within a kept function, depths count from that function, and its caller lowers the thread's level
 * to match.
 *
 * A thread that is frozen or not selected is held: it keeps its place while its group runs. */
#pragma once

#include "daemon/worker/engine/engine.h"

/* Starts the first move of a job, which selects all threads. */
void move_begin(struct engine *engine, bool stop_at_entry);

/* Starts a move of a stopped job. `*note` is set, in the arena, if the place of an `until` has
 * moved. */
bool move_start(struct engine *engine, const Hd__Move *request, struct arena *arena, char **note);

/* Admits as many of the move's startable groups as fit the window. None may be admitted yet. */
bool move_admit(struct engine *engine);

static inline bool move_is_step(const struct move *move) {
  return move->kind != HD__MOVE__KIND__CONTINUE && move->kind != HD__MOVE__KIND__UNTIL;
}
