#include "daemon/heddled/clients/trace.h"

#include "proto/base/alloc.h"

#include <stdlib.h>

struct trace *trace_create(void) {
  struct trace *trace = xalloc(1, sizeof *trace);
  trace->references = 1;
  hd__trace__init(&trace->spans);
  return trace;
}

struct trace *trace_retain(struct trace *trace) {
  trace->references++;
  return trace;
}

void trace_drop(struct trace *trace) {
  if (!trace || --trace->references)
    return;
  trace_clear(trace);
  free(trace);
}

void trace_add(struct trace *trace, const Hd__Span *span) {
  Hd__Trace *spans = &trace->spans;
  if (spans->n_items == MAX_SPANS) {
    spans->dropped++;
    return;
  }
  if (!spans->items)
    spans->items = xalloc(MAX_SPANS, sizeof(Hd__Span *));
  spans->items[spans->n_items++] = must(arena_copy(&trace->arena, span, sizeof *span));
}

void trace_clear(struct trace *trace) {
  free(trace->spans.items);
  arena_free(&trace->arena);
  hd__trace__init(&trace->spans);
}
