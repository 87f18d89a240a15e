/* Compiles a breakpoint's condition to OpenCL C, so that the device evaluates it and stops only the
 * threads for which it holds.
 *
 * The condition is bound once for each point of the breakpoint, since its names may mean different
 * variables there. The engine splices the resulting statements into the kernel. */
#pragma once

#include "daemon/worker/expr/debuggee.h"
#include "proto/base/arena.h"

/* Sets texts[i] to statements that, spliced in at points[i], do `if (...) BREAK(point);`. It is
 * NULL where a variable is out of scope, and it is a problem if all are. A condition that reads out
 * of bounds or divides by zero does not hold.
 *
 * Besides OpenCL's built-ins and Object.held_in, the statements may use these of runtime.cl:
 *   GLOBAL_ID(axis), LOCAL_ID(axis), GROUP_ID(axis), THREAD_ID    ulong
 *   FLAT_LOCAL_ID                                                 uint
 *   PRIVATE(type, offset)             an aligned scalar of the frame
 *   READABLE(object, offset, bytes)   whether that range is within the object
 *   PEEK(type, object, offset)        an aligned scalar of any object, once READABLE has held
 * `object` and `offset` are ulongs, and may be evaluated more than once. The last two cost least
 * when `object` is a literal. */
enum readiness condition_texts(const struct launch_facts *facts, const char *condition,
                               const uint32_t *points, size_t count, struct arena *arena,
                               char **texts, struct problem *problem);
