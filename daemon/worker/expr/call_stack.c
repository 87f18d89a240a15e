#include "daemon/worker/expr/call_stack.h"

#include <string.h>

/* A function comes before those that it calls, so the walk ends whatever the frame holds. */
uint32_t call_into(struct debuggee *debuggee, uint32_t slot, uint32_t item, uint32_t function) {
  const Hd__Resumable *map = debuggee->facts->map;
  for (uint32_t caller = 0;;) {
    struct frame_column column =
        debuggee->frame_column(debuggee, slot, map->functions[caller]->call_at);
    uint32_t call;
    memcpy(&call, column.base + item * column.stride, sizeof call);
    if (call >= map->n_points || map->points[call]->function != caller ||
        map->points[call]->callee <= caller)
      return 0;
    caller = map->points[call]->callee;
    if (caller == function)
      return call;
  }
}

uint32_t call_depth(struct debuggee *debuggee, uint32_t slot, uint32_t item, uint32_t point) {
  const Hd__Point *at = debuggee->facts->map->points[point];
  uint32_t depth = at->depth;
  for (; at->function; depth += at->depth)
    at = debuggee->facts->map->points[call_into(debuggee, slot, item, at->function)];
  return depth;
}
